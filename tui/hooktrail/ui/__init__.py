"""The terminal UI: one folder a view, shared widgets, one stylesheet."""
