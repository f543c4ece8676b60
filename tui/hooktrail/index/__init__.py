"""The cache of entries, the tailing that feeds it, the filter language, and queries."""
