"""A transcript as the rest of hooktrail sees it, whichever client wrote it."""

from hashlib import blake2b
from typing import Any, Literal

from msgspec import Struct

Kind = Literal["prompt", "brief", "reply", "call", "compaction", "notice", "hook", "orphan"]
MAX_RUNS = 200  # for one event


def key_of(name: str) -> int:
    """A 56-bit number for a call's id or a line's uuid. Entry ids and the index are built on it."""
    return int.from_bytes(blake2b(name.encode(), digest_size=7).digest())


class Place(Struct, array_like=True, gc=False, frozen=True, order=True):
    """Where a record is: a short name for its file, its byte offset there, and its line's uuid."""

    file: str
    offset: int
    uuid: str


class Run(Struct, array_like=True, gc=False):
    """What the transcript kept of one hook's run. Old clients give no command."""

    id: str
    place: Place
    ts_ms: int
    event: str
    action: str
    message: str = ""
    command: str = ""
    status: str | None = None  # also `cancelled`, which is a time-out only if the call went on
    duration_ms: int | None = None
    context: str = ""
    rewrite: str = ""  # the gist of the input that the hook put in the call's place
    rewrite_digest: str | None = None
    grants: bool = False
    is_echo: bool = False  # the line may only repeat what another record of this run says


class Result(Struct, array_like=True, gc=False):
    place: Place
    ts_ms: int
    outcome: str
    by: str | None = None  # who blocked the call, or who allowed it
    message: str = ""
    command: str = ""  # of the hook that blocked it
    is_unmarked: bool = False  # an error that does not say whether the tool or a hook gave it
    is_unhooked: bool = False  # refused before any hook could run
    agent: str = ""  # that the call started


class Event(Struct, array_like=True, gc=False):
    """A prompt, reply or call, with its result and the hooks that ran for it.

    A `brief` is a subagent's prompt; a `hook` is an occasion known only from its hooks; an `orphan` holds records
    whose call or reply has not been read.
    """

    id: str
    kind: Kind
    place: Place
    ts_ms: int
    agent: str | None = None
    text: str = ""
    tool: str | None = None
    digest: str | None = None
    expanded_digest: str | None = None  # of the input as hooks get it, where that differs
    files: tuple[str, ...] = ()
    brief: int = 0  # the key of the prompt that a call gave its subagent, or that a subagent got
    occasion: str = ""  # the hook event that this one sets off
    subject: str = ""  # what a matcher is compared with, where that is not the tool
    is_copy: bool = False  # the line says that another session made it
    started_ms: int | None = None
    result: Result | None = None
    runs: tuple[Run, ...] = ()
    cwd: str = ""  # where that is not the project
    mode: str = ""  # the permission mode, where the transcript records it
    short_input: bytes = b""  # a call's input without its bodies, as JSON; empty where even that is long

    @property
    def last_ms(self) -> int:
        """The time of the event's latest record."""
        last = max(self.ts_ms, self.result.ts_ms) if self.result else self.ts_ms
        return max(last, *(run.ts_ms for run in self.runs)) if self.runs else last

    @property
    def places(self) -> list[Place]:
        places = {self.place, *(run.place for run in self.runs), *([self.result.place] if self.result else [])}
        return sorted(places)


def combine(old: Event, new: Event) -> Event:
    """Joins two partial views of one event. Where a record repeats, the first wins, in whatever order they are read."""
    first, second = sorted((old, new), key=lambda event: (event.kind == "orphan", event.place))
    if second.result and not (first.result and first.result.place <= second.result.place):
        first.result = second.result
    if second.runs:
        runs: dict[str, Run] = {}
        for run in sorted(first.runs + second.runs, key=lambda run: run.place):
            runs.setdefault(run.id, run)
        first.runs = tuple(runs.values())[:MAX_RUNS]
    first.started_ms = first.started_ms or second.started_ms
    return first


class Body(Struct, frozen=True):
    """`raw` can hold a blocked prompt, so only the detail pane may show it."""

    text: str = ""
    input: dict[str, Any] = {}
    output: str = ""
    raw: tuple[dict[str, Any], ...] = ()
