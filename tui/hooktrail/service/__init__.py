"""Every question that the UI, the commands, reports and MCP ask. It alone sees that the index is fresh enough."""
