"""Train the networks that read the eyes and the action units."""
