"""Track faces through recorded video: 68 landmarks, head pose and a lasting identity."""
