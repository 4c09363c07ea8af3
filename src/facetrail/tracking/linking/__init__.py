"""Lasting identities: which tracklets show the same person."""
