"""Fills the index from the ledger and the transcripts."""
