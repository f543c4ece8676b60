"""Commands that parse well, but that the client will not let a prefix or a wildcard allow."""

import re

from hooktrail.claude.permissions import lists
from hooktrail.claude.permissions.script import UNKNOWN, Command
from hooktrail.claude.permissions.wrappers import Words

_UNCHECKED = lists.words("programs", "unchecked")
_FIND_ACTIONS = lists.words("find", "actions")
_KEYWORDS = ("do", "done", "then", "else", "elif", "fi", "esac", "in")
_COMMENT_IN_QUOTES = re.compile(r"\n[ \t]*#")
_ENVIRONMENT_FILE = re.compile(r"/proc/.*/environ")
_AWK_RUNS_COMMANDS = re.compile(r'\bsystem\s*\(|\|&|(?<!\|)\|\s*(?:"|getline)|@(?:load|include)')
_JQ_LOADS_CODE = re.compile(r"-[fL]$|--(?:from-file|rawfile|slurpfile|library-path)\b")


def find_hazard(command: Command, words: Words) -> str:
    """What the hazard is; empty where there is none. `words` are the command's, without its wrappers."""
    if not words:
        return ""
    name, arguments = words[0], words[1:]
    if name in _UNCHECKED:
        return f"`{name}`, which can run other commands"
    if not name or UNKNOWN in name or name.startswith("-") or name in _KEYWORDS:
        return "an unclear program name"
    if name == "env" and any(word.startswith(("-S", "-C", "--")) for word in arguments[:1]):
        return "an option of `env`"
    if name == "find":
        if action := next((word for word in arguments if word in _FIND_ACTIONS), ""):
            return f"`find {action}`"
        if command.has_wildcard:
            return "a wildcard outside quotes, which could give `find` an action"
    if name in ("awk", "gawk") and any(_AWK_RUNS_COMMANDS.search(word) for word in arguments):
        return "an awk program that runs commands"
    if name == "jq" and any(_JQ_LOADS_CODE.match(word) for word in arguments):
        return "an option that makes `jq` load a file"
    joined = " ".join(arguments)
    if _ENVIRONMENT_FILE.search(joined):
        return "a process's environment"
    if "\n" in joined and any(_COMMENT_IN_QUOTES.search(word) for word in arguments):
        return "a line that starts with # inside quotes"
    return ""
