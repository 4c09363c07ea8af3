"""Silva et al., "Follow that nose": face quality, and a tracker that needs no landmarks."""
