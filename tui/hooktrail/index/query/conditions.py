"""A filter's terms as SQL. Values are only ever bound, never spliced in."""

from collections.abc import Callable

from hooktrail.index.query.filter import TEXT, Filter, Term, has_key
from hooktrail.index.schema import IS_PROBLEM

Sql = tuple[str, list[object]]

COLUMNS = {
    "action": "action",
    "outcome": "outcome",
    "by": "coalesce(blocked_by, allowed_by)",
    "tool": "tool_name",
    "kind": "kind",
    "event": "event",
    "status": "hook_status",
    "source": "source",
    "attribution": "attribution",
}
_STATES = {
    "problem": IS_PROBLEM,
    "plain": "action = 'allow' AND coalesce(outcome, '') NOT IN ('pending', 'interrupted')",
}
_LIKE = str.maketrans({"\\": "\\\\", "%": "\\%", "_": "\\_", "*": "%", "?": "_"})


def glob_match(column: str, pattern: str) -> Sql:
    """Only `*` and `?` are special, and case is ignored. LIKE is faster, but folds ASCII letters alone."""
    if pattern.isascii():
        if "*" not in pattern and "?" not in pattern:
            return f"{column} = ? COLLATE NOCASE", [pattern]
        return f"{column} LIKE ? ESCAPE '\\'", [pattern.translate(_LIKE)]
    cases = ({case for case in (mark, mark.lower(), mark.upper()) if len(case) == 1} for mark in pattern)
    classes = (f"[{''.join(case)}]" if len(case) > 1 or "[" in case else "".join(case) for case in cases)
    return f"{column} GLOB ?", ["".join(classes)]


def joined(operator: str, parts: list[Sql]) -> Sql:
    return f"({f' {operator} '.join(sql for sql, _ in parts) or 1})", [value for _, bound in parts for value in bound]


def _value(key: str, value: str) -> Sql:
    if key in COLUMNS:
        return glob_match(COLUMNS[key], value)
    if key == TEXT:
        return joined("OR", [glob_match(column, f"*{value}*") for column in ("summary", "message", "rationale")])
    if key in ("session", "project"):
        patterns = (
            [("id", value + "*")] if key == "session" else [("project", p + value.rstrip("/")) for p in ("", "*/")]
        )
        sql, bound = joined("OR", [glob_match(*pattern) for pattern in patterns])
        return f"session_id IN (SELECT id FROM sessions WHERE {sql})", bound
    if key == "agent":
        return glob_match("agent_id", value)
    if key == "is":
        return f"({_STATES[value]})", []
    return f"+ts_ms {'>=' if key == 'since' else '<='} ?", [int(value)]


def where(terms: Filter, chain: Callable[[Term], Sql], is_one_session: bool = False) -> Sql:
    """`chain` gives the condition for an entity. A fork's copies are listed only where a session is asked for."""
    parts: list[Sql] = [] if is_one_session or has_key(terms, "session") else [("made_in IS NULL", [])]
    for term in sorted(terms, key=lambda term: term.key == TEXT):
        sql, bound = chain(term) if term.key == "entity" else joined("OR", [_value(term.key, v) for v in term.values])
        parts.append((f"NOT coalesce({sql}, 0)" if term.is_negated else sql, bound))
    return joined("AND", parts)
