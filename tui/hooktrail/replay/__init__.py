"""Runs a hook on payloads, as the client would."""
