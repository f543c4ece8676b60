"""The two uses of sed that the client knows to be safe: printing numbered lines, and one simple substitution."""

import re

from hooktrail.claude.permissions.wrappers import Words

_PRINTS_LINES = re.compile(r"\s*(?:\d+(?:,\d+)?)?p\s*")
_SUBSTITUTES = re.compile(r"s/[^/]*/[^/]*/[gpimIM]*[1-9]?[gpimIM]*")
# Anything that might be read as a second command, or as one that writes or runs something.
_DOUBTFUL = re.compile(r"[^\x01-\x7f]|[{}\n;#]|[/\d$]!|\d\s*~\s*\d|,\s*[+-]|s\\|\\[|#%@]|/[^/]*\s+[wWeE]")
_PRINT_OPTIONS = re.compile(r"-[nErz]+|--quiet|--silent|--regexp-extended|--posix")
_SUBSTITUTE_OPTIONS = re.compile(r"-[Er]+|--regexp-extended|--posix")
_IN_PLACE_OPTIONS = re.compile(r"-[Eri]+|--regexp-extended|--posix|--in-place")


def _split(arguments: Words) -> tuple[list[str], str, list[str]]:
    """The options, the script and the files."""
    options = [word for word in arguments if word.startswith("-")]
    script, *files = [word for word in arguments if not word.startswith("-")] or [""]
    return options, script, files


def _is_simple_substitution(script: str) -> bool:
    if re.search(r"y[^\\\n]", script) and re.search(r"[wWeE]", script):  # it might hold a `y` command
        return False
    return bool(_SUBSTITUTES.fullmatch(script.strip())) and not _DOUBTFUL.search(script)


def only_reads(arguments: Words) -> bool:
    options, script, files = _split(arguments)
    if all(map(_PRINTS_LINES.fullmatch, script.split(";"))):
        is_quiet = any(re.match(r"-\w*n|--quiet|--silent", option) for option in options)
        return is_quiet and all(map(_PRINT_OPTIONS.fullmatch, options))
    return not files and all(map(_SUBSTITUTE_OPTIONS.fullmatch, options)) and _is_simple_substitution(script)


def only_edits(arguments: Words) -> bool:
    options, script, _ = _split(arguments)
    return all(map(_IN_PLACE_OPTIONS.fullmatch, options)) and _is_simple_substitution(script)
