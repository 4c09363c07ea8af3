"""The steps that find, follow and link faces. `pipeline.py` puts them in order."""
