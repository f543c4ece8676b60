"""Hook commands as settings spell them: their names and their scripts."""

import os
import shlex
from functools import lru_cache

_RUNNERS = {"bash", "sh", "zsh", "dash", "node", "deno", "bun", "ruby", "perl", "php", "tsx"}
_LAUNCHERS = {"env", "exec", "uv", "uvx", "npx", "bunx", "pipx", "poetry", "pnpm", "run", "nice", "command"}
_TAKES_A_VALUE = {"--from", "--with", "--python", "--project", "--directory", "--package", "-p"}
_SCRIPT_ENDINGS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".bash", ".cmd")


def words_of(command: str) -> list[str]:
    try:
        return shlex.split(command[:4096])
    except ValueError:
        return command[:4096].split()


@lru_cache(maxsize=1024)
def _leading_words(command: str) -> tuple[str, ...]:
    """The launchers and interpreters that start the command, then the program or script that they run."""
    words, leading = iter(words_of(command)), []
    for word in words:
        name = os.path.basename(word)
        if word in _TAKES_A_VALUE:
            next(words, None)
        elif word == "cd":
            next((after for after in words if after == "&&" or after.endswith(";")), None)
        elif word in ("-c", "-e"):  # the code is inline
            break
        elif not (word.startswith("-") or (word.partition("=")[0].isidentifier() and "=" in word)):
            leading.append(word.rstrip(";"))
            if not (name in _RUNNERS or name in _LAUNCHERS or name.rstrip("0123456789.") == "python"):
                break
    return tuple(leading)


def program_of(command: str) -> str:
    """The script or program that does the work, as written."""
    return (_leading_words(command) or ("",))[-1]


def short_name(command: str) -> str:
    return os.path.basename(program_of(command))[:60] or "hook"


def without_project_variable(text: str) -> str:
    """For reading: a path in the project is clear without the variable that leads it."""
    for spelling in (
        '"$CLAUDE_PROJECT_DIR"/',
        '"${CLAUDE_PROJECT_DIR}"/',
        "${CLAUDE_PROJECT_DIR}/",
        "$CLAUDE_PROJECT_DIR/",
    ):
        text = text.replace(spelling, "")
    return text


def _filled(word: str, variables: dict[str, str]) -> str:
    for name, value in variables.items():
        if value:
            word = word.replace("${" + name + "}", value).replace("$" + name, value)
    return os.path.expanduser(word)


def needs(command: str, project: str, plugin_root: str = "") -> list[tuple[str, bool]]:
    """What must exist for the command to start, and whether each must be executable. A bare name is on the PATH.

    Whatever only the shell could work out is left off.
    """
    variables = {"CLAUDE_PROJECT_DIR": project, "CLAUDE_PLUGIN_ROOT": plugin_root, "HOME": os.path.expanduser("~")}
    words, found = _leading_words(command), []
    for at, word in enumerate(words):
        word = _filled(word, variables)
        is_script = at == len(words) - 1 and ("/" in word or word.endswith(_SCRIPT_ENDINGS))
        if any(mark in word for mark in "$`*?(){}<>|&;[!@") or not (at == 0 or is_script):
            continue
        if at == 0 and "/" not in word:
            found.append((word, True))
        elif word.startswith("/") or (project and not {"cd", "--directory"} & set(words_of(command))):
            found.append((os.path.normpath(os.path.join(project, word)), at == 0))
    return found


def script_of(command: str, project: str, plugin_root: str = "") -> str:
    """The path of the hook's own file, where the command names one."""
    name = os.path.basename(program_of(command))
    paths = [path for path, _ in needs(command, project, plugin_root) if "/" in path and path.endswith(name)]
    return paths[-1] if paths else ""
