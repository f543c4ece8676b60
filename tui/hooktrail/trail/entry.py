"""The entry: one row type for every view, for `--json` and for the library."""

from typing import Any

import msgspec
from msgspec import Struct

from hooktrail.claude.hook_output import GATE_EVENTS
from hooktrail.times import iso

TRANSCRIPT, OURS, PERMISSION, TRACE = "claude-code", "hooktrail", "permission", "Trace"
OUTCOMES = ("ran", "failed", "blocked", "interrupted", "pending")
DECIDERS = ("hook", "rule", "user", "approval", "classifier", "mode")
FAULTS = ("crashed", "timed_out")
GRADES = ("exact", "strong", "likely", "none")

PUBLIC_FIELDS = """id ts_ms session_id source kind source_file event action tool_name tool_digest
    event_uuid message detail
    summary tool_use_id attribution outcome blocked_by allowed_by hook_status duration_ms agent_id parent_id rationale
    entity_refs""".split()  # noqa: SIM905


def id_for_key(key: int) -> str:
    return f"decision:t{key:014x}"


class Entry(Struct, gc=False):
    """A ledger row, a verdict read from a transcript, or both. The fields are the index's columns, in order."""

    ts_ms: int
    seq: int  # orders the entries of one millisecond
    session_id: str
    source: str
    kind: str
    source_file: str
    event: str
    action: str
    summary: str
    attribution: str
    detail_json: str = "{}"
    anchor: int | None = None  # the key of the transcript event that it is attached to
    key: int | None = None  # of the transcript's record, which a merged ledger row keeps
    tool_name: str | None = None
    tool_digest: str | None = None
    event_uuid: str | None = None
    tool_use_id: str | None = None
    outcome: str | None = None
    refs_json: str | None = None
    message: str | None = None
    row_id: int | None = None  # in the ledger
    blocked_by: str | None = None
    allowed_by: str | None = None
    hook_status: str | None = None
    duration_ms: int | None = None
    command: str | None = None  # of the hook
    agent_id: str | None = None
    parent_id: str | None = None
    rationale: str | None = None
    made_in: str | None = None  # the session that made the call, where this one holds a fork's copy

    @property
    def id(self) -> str:
        return id_for_key(self.key or 0) if self.row_id is None else f"decision:d{self.row_id}"

    @property
    def position(self) -> tuple[int, int]:
        return self.ts_ms, self.seq

    @property
    def detail(self) -> dict[str, Any]:
        if self.detail_json == "{}":
            return {}
        from hooktrail.claude.lines import mended
        from hooktrail.ledger.records import detail_from

        detail: dict[str, Any] = mended(detail_from(self.detail_json))
        return detail

    @property
    def entity_refs(self) -> list[str]:
        return msgspec.json.decode(self.refs_json.encode(errors="replace"), type=list[str]) if self.refs_json else []

    @property
    def created_at(self) -> str:
        return iso(self.ts_ms)

    @property
    def input(self) -> str | None:
        """A trace's input, as JSON text."""
        return self._json_text("input")

    @property
    def output(self) -> str | None:
        """A trace's output, as JSON text."""
        return self._json_text("output")

    def _json_text(self, field: str) -> str | None:
        value = self.detail.get(field)
        return None if value is None else msgspec.json.format(msgspec.json.encode(value), indent=0).decode()

    @property
    def is_problem(self) -> bool:
        return self.action == "block" or self.hook_status in FAULTS

    @property
    def has_run(self) -> bool:
        """Whether its call ran, well or not."""
        return self.outcome in ("ran", "failed")

    @property
    def is_permission(self) -> bool:
        """Whether this is the client's own verdict on a call, and not a hook's."""
        return self.kind == PERMISSION and self.row_id is None

    @property
    def says_something(self) -> bool:
        """False for the allow that stands in where nothing spoke about a call."""
        return self.kind != PERMISSION or self.action != "allow"

    @property
    def stops_call(self) -> bool:
        """Whether this is a verdict against a call that has yet to run."""
        return self.action == "block" and self.event in GATE_EVENTS

    def as_dict(self) -> dict[str, Any]:
        """The public fields, as `--json` prints them."""
        return {name: getattr(self, name) for name in PUBLIC_FIELDS}
