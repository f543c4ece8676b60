"""The Chain view: sessions, prompts, calls and decisions as a tree."""
