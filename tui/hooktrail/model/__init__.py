"""The types that cross layers. Hooks import a few of its modules, so this file imports nothing."""
