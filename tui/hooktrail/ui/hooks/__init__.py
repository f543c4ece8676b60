"""The Hooks view: figures for each hook, rule and permission prompt."""
