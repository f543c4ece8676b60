"""Claude Code's transcripts, settings and hook protocol. All knowledge of client versions is here."""
