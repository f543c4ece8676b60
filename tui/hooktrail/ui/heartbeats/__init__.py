"""The Heartbeats view: whether each session's hooks are running, and the findings."""
