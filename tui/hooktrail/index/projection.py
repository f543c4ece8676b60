"""A ledger row as an entry. It is SQL, so that a million rows need not pass through Python."""

from hooktrail.claude.hook_output import GATE_EVENTS
from hooktrail.text import SUMMARY_CHARS
from hooktrail.trail.entry import Entry

COLUMNS = ", ".join(Entry.__struct_fields__)

_HAS_DETAIL = "detail_json != '{}' AND json_valid(detail_json)"
_STOPS_CALL = f"action = 'block' AND event IN {GATE_EVENTS}"


def _field(name: str, kind: str = "text") -> str:
    """A field of the detail, if it has the type that we expect. The detail is other writers' text."""
    path = f"detail_json, '$.{name}'"
    return f"CASE WHEN {_HAS_DETAIL} AND json_type({path}) = '{kind}' THEN json_extract({path}) END"


_WORDS = f"coalesce({_field('summary')}, message, {_field('rationale')}, '')"
_DERIVED = {
    "summary": f"trim(replace(substr({_WORDS}, 1, {SUMMARY_CHARS}), char(10), ' '))",
    "attribution": f"CASE WHEN {_field('tool_use_id')} IS NULL THEN 'none' ELSE 'exact' END",
    "outcome": f"CASE WHEN {_STOPS_CALL} THEN 'blocked' END",
    "blocked_by": f"CASE WHEN {_STOPS_CALL} THEN 'hook' END",
    "refs_json": f"""CASE WHEN {_field("entity_refs", "array")} != '[]' THEN
        (SELECT json_group_array(value) FROM json_each(detail_json, '$.entity_refs') WHERE type = 'text') END""",
    "duration_ms": f"min(max({_field('duration_ms', 'integer')}, 0), {2**40})",
    **{name: _field(name) for name in ("tool_use_id", "hook_status", "command", "agent_id", "parent_id", "rationale")},
    **dict.fromkeys(("anchor", "key", "allowed_by", "made_in"), "NULL"),
}


def _select(own: dict[str, str], plain: str) -> str:
    columns = _DERIVED | own
    return "SELECT " + ", ".join(
        f"{columns.get(name) or plain.format(name)} AS {name}" for name in Entry.__struct_fields__
    )


# SQLite lets another writer put a blob or a real in any column. `session_id` is left bare so that its index is used.
FROM_LEDGER = _select(
    {"seq": "id", "row_id": "id", "ts_ms": "CAST(ts_ms AS INTEGER)", "session_id": "session_id"}, "CAST({} AS TEXT)"
)

# The index's copy of a row, as it was before it was attributed.
UNATTRIBUTED = _select({}, "{}")
