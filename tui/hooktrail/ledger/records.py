"""The ledger's two kinds of row."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from hooktrail.errors import InputError
from hooktrail.text import well_formed
from hooktrail.values import detail_from

Action = Literal["allow", "block", "warn", "nudge", "note"]
ACTIONS: tuple[str, ...] = get_args(Action)

_encode = json.JSONEncoder(allow_nan=False).encode


@dataclass(frozen=True, slots=True)
class Decision:
    """What one hook or rule decided about one event."""

    ts_ms: int
    session_id: str
    source: str
    kind: str
    source_file: str
    event: str
    action: Action
    tool_name: str | None = None
    tool_digest: str | None = None
    event_uuid: str | None = None
    message: str | None = None
    detail: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Heartbeat:
    """How often a dispatcher was entered for one event of one session."""

    session_id: str
    event: str
    first_ts_ms: int
    last_ts_ms: int
    count: int


def decision_from(row: Sequence[Any]) -> Decision:
    """From a row's id and columns."""
    return Decision(*row[1:12], detail_from(row[12]))  # type: ignore[call-arg]


def columns_of(d: Decision) -> tuple[object, ...]:
    if d.action not in ACTIONS:
        raise InputError(f"action is {d.action!r}; it must be one of {', '.join(ACTIONS)}")
    if not isinstance(d.ts_ms, int) or abs(d.ts_ms) >= 2**63:
        raise InputError(f"ts_ms is {d.ts_ms!r}; it must be an integer, in milliseconds")
    try:
        detail = _encode(dict(d.detail)) if d.detail else "{}"
    except (TypeError, ValueError) as error:
        raise InputError(f"detail is not a JSON object: {error}") from error
    message = d.message and well_formed(d.message)
    named = (d.ts_ms, d.session_id, d.source, d.kind, d.source_file, d.event, d.action)
    return (*named, d.tool_name, d.tool_digest, d.event_uuid, message, detail)
