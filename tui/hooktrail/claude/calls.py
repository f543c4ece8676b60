"""What a tool call's input means. Hooks import this, so it stays light."""

import json
import os

PATH_KEYS = ("file_path", "notebook_path", "path")
SPAWNING_TOOLS = ("Agent", "Task")

_MAIN_KEYS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description", "skill", "path")
_FILE_KEYS = ("file_path", "notebook_path")
_MCP_FILE_KEYS = (*PATH_KEYS, "paths", "file", "files", "filename", "filePath", "relative_path")
_BODY_KEYS = ("content", "body", "text", "new_string", "old_string", "prompt", "plan", "data")
_UNJUDGED_KEYS = frozenset((*_BODY_KEYS, "description", "edits", "new_source", "todos", "questions"))


def tool_label(tool: str) -> str:
    """An MCP tool as its server and name."""
    return " › ".join(tool.split("__", 2)[1:]) if tool.startswith("mcp__") else tool


def relative(path: str, project: str) -> str:
    return path[len(project) + 1 :] if project and path.startswith(project + "/") else path


def home_of(cwd: str) -> str:
    """The home folder of whoever ran the session, which may have been on another machine."""
    own = os.path.expanduser("~")
    parts = cwd.split("/")
    return "/".join(parts[:3]) if cwd.startswith(("/home/", "/Users/")) and not cwd.startswith(own) else own


def expand(path: str, cwd: str) -> str:
    """The path as the client hands it to hooks."""
    if path == "~" or path.startswith("~/"):
        path = home_of(cwd) + path[1:]
    return os.path.normpath(path if path.startswith("/") else os.path.join(cwd, path))


def files_of(tool: str, arguments: dict[str, object], cwd: str, project: str) -> list[str]:
    """The files that the call names, relative to the project where they lie in it."""
    files = []
    for key in _MCP_FILE_KEYS if tool.startswith("mcp__") else _FILE_KEYS:
        if value := arguments.get(key):
            for path in value[:50] if isinstance(value, list) else (value,):
                if isinstance(path, str) and len(path) < 4096 and "://" not in path:
                    files.append(relative(expand(path, cwd), project))
    return files


def without_bodies(arguments: dict[str, object]) -> dict[str, object]:
    """The part of a call's input that permission rules look at."""
    return {key: value for key, value in arguments.items() if key not in _UNJUDGED_KEYS}


def gist(arguments: dict[str, object], files: list[str]) -> str:
    """The call's command or path, or else its short arguments. Never a file's body."""
    for key in _MAIN_KEYS:
        value = arguments.get(key)
        if value and isinstance(value, str):
            return files[0] if files and key in PATH_KEYS else value
    return " ".join(
        f"{key}={'…' if key in _BODY_KEYS or isinstance(value, list | dict) else _short(value)}"
        for key, value in list(arguments.items())[:8]
    )


def _short(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 100 else "…"
