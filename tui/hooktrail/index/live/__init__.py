"""Keeps the index current while someone watches."""
