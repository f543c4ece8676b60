"""Pure logic: attribution, merging, chains, health and audits. Nothing here reads a file, SQL or the clock."""
