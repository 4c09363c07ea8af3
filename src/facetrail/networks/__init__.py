"""The inference engine, and the networks and weights that it runs."""
