"""The Stream view: sessions, their calls as they arrive, and one call in full."""
