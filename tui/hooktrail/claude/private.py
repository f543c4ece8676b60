"""The parts of a call that are never stored: files' bodies, prompts and here-documents. Hooks import this."""

from hooktrail.claude.calls import gist, without_bodies


def _texts_in(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def bodies_in(arguments: dict[str, object]) -> list[str]:
    """A command's later lines count as a body, since they may be a here-document."""
    plain = without_bodies(arguments)
    found = _texts_in([value for key, value in arguments.items() if key not in plain and key != "description"])
    command = arguments.get("command")
    if isinstance(command, str):
        found.append(command.strip().partition("\n")[2])
    return found


def first_line(arguments: dict[str, object], files: list[str]) -> str:
    """Of the call's command or path."""
    line, has_more, _ = gist(arguments, files).strip().partition("\n")
    return f"{line} …" if has_more else line
