"""Tells a worktree's repository from its path alone, for one that is gone or on another machine."""

import re

# Where the client, its desktop app and common habit put them.
_LAYOUTS = (
    r"(.+)/\.claude/worktrees/",
    r"(.+/\.claude-worktrees/[^/]+)/",
    r"(.+)/\.worktrees/",
    r"(.*/[^/.][^/]*)[-._]worktrees/",
)


def repository_by_layout(project: str) -> str:
    """A path that ends in the repository's name, or else empty."""
    if "worktrees/" not in project:
        return ""
    for layout in _LAYOUTS:
        if found := re.match(layout, project):
            return found[1]
    return ""
