"""What users change in a result. Edits are kept as a list, and replayed over what was tracked."""
