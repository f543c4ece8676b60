"""A bundled story that plays live, through the real writers and readers."""
