"""What runs inside a hook, and its installer. The first part imports almost nothing, and never gets in the way."""
