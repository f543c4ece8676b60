"""Says things in words and styled lines, the same for the screen, the command line and reports."""
