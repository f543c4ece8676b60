"""A call as a person reads it: a highlighted command, a diff for an edit."""

import json
from difflib import unified_diff
from typing import Any

from hooktrail.claude.calls import tool_label
from hooktrail.present.lines import Line, excerpt, flat, paragraph
from hooktrail.text import visible
from hooktrail.values import as_list, as_object

_TOKEN_STYLES = {"Comment": "dim", "Keyword": "blue", "String": "green", "Number": "cyan", "Builtin": "cyan"}
_TOKEN_STYLES |= {"Variable": "magenta", "Tag": "blue", "Operator": "yellow", "Punctuation": "yellow"}
_DIFF_STYLES = {"+": "green", "-": "red"}


def _command(command: str) -> list[Line]:
    from pygments.lexers.shell import BashLexer

    kept, rest = excerpt(command, max_chars=4000)
    lines: list[Line] = [[("$ ", "dim")]]
    for token, text in BashLexer(ensurenl=False).get_tokens(visible(kept)):
        style = next((_TOKEN_STYLES[part] for part in reversed(token) if part in _TOKEN_STYLES), "")
        first, *more = text.split("\n")
        lines[-1].append((first, style or ("cyan" if first.startswith("-") else "bold" * (len(lines[-1]) == 1))))
        lines += [[("  ", ""), (piece, style)] for piece in more]
    return lines + rest


def _diff(old: object, new: object) -> list[Line]:
    (before, cut_before), (after, cut_after) = excerpt(str(old or "")), excerpt(str(new or ""))
    changes = list(unified_diff(before.split("\n") if before else [], after.split("\n") if after else [], lineterm=""))[
        3:
    ]
    lines = [[("⋮", "dim")] if line[0] == "@" else [(line, _DIFF_STYLES.get(line[0], "dim"))] for line in changes]
    return lines + (cut_after or cut_before)


def as_json(value: object, max_chars: int = 4000, style: str = "") -> list[Line]:
    return paragraph(json.dumps(value, indent=2, ensure_ascii=False), style, max_chars=max_chars)


def call_lines(tool: str, arguments: dict[str, Any], files: tuple[str, ...]) -> list[Line]:
    rest = arguments | ({"file_path": files[0]} if files and "file_path" in arguments else {})
    if tool == "Bash" and isinstance(rest.get("command"), str):
        lines = _command(rest.pop("command"))
    else:
        lines = [[(flat(tool_label(tool)) + " ", "bold"), (flat(str(rest.pop("file_path", ""))), "")]]
    if "new_string" in rest:
        lines += _diff(rest.pop("old_string", ""), rest.pop("new_string"))
    elif tool == "Write":
        lines += _diff("", rest.pop("content", ""))
    elif tool == "MultiEdit":
        for edit in map(as_object, as_list(rest.pop("edits", None))[:20]):
            lines += [*_diff(edit.get("old_string"), edit.get("new_string")), []]
    for name, value in list(rest.items())[:30]:
        if value is not False:
            first, *more = (paragraph(value, max_lines=30) if isinstance(value, str) else as_json(value)) or [[]]
            lines += [[(f"{flat(name)}: ", "dim"), *first], *more]
    return lines
