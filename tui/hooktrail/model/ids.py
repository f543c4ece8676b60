"""An entry's id, as people type it."""

import re
from typing import NamedTuple

KEY_DIGITS = 14
_ID = re.compile(r"(?:decision:)?(?:d?([0-9]{1,18})|t([0-9a-f]{1,14}))")


class TypedId(NamedTuple):
    row_id: int | None  # for a ledger row
    key_prefix: str | None  # for a transcript's record


def parse_id(typed: str) -> TypedId | None:
    parts = _ID.fullmatch(typed.strip().lower())
    if parts is None:
        return None
    return TypedId(int(parts[1]) if parts[1] else None, parts[2])


def is_entry_id(typed: str) -> bool:
    return parse_id(typed) is not None
