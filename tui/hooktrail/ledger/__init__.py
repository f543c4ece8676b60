"""The shared decisions ledger: its schema, its writers and its plain lookups."""
