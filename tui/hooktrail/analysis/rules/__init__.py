"""Judges past calls by permission rules: their use and flaws, suggestions, and what a change would do."""
