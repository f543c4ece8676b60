"""Pure logic: entries, attribution, chains and health. Nothing here knows SQLite or the screen."""
