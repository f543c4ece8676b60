"""A hook's identity. Hooks import this, so it stays light."""

from collections import namedtuple
from enum import StrEnum, auto


class HookType(StrEnum):
    """The types of hook that a transcript can show. Settings can name others, so `HookId.type` is plain text."""

    COMMAND = auto()
    PROMPT = auto()
    AGENT = auto()
    HTTP = auto()


TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple

    class HookId(NamedTuple):
        """A hook's whole definition."""

        type: str  # `command`, `prompt`, `agent`, `http` and so on
        definition: str  # its command, prompt or URL
else:
    HookId = namedtuple("HookId", ["type", "definition"])  # importing `typing` would slow every hook down
