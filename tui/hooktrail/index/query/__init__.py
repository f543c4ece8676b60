"""Reads the index: the filter language, and what each view and command asks."""
