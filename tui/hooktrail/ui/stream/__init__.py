"""The Stream view: sessions, their entries as they arrive, and one entry in full."""
