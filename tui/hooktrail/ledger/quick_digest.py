"""The digest of a call, for the reader, which takes one of every call. Hooks cannot afford to import msgspec."""

from hashlib import sha256

import msgspec

from hooktrail.ledger.digest import digest_or_none

_LARGEST_EXACT = 2**53 - 1
_sorted_json = msgspec.json.Encoder(order="sorted").encode


def quick_digest(tool_name: str, tool_input: object) -> str | None:
    """The same as `digest_or_none`. For a flat input, as most are, sorted JSON is already the canonical form."""
    if not isinstance(tool_input, dict):
        return digest_or_none(tool_name, tool_input)
    for key, value in tool_input.items():
        is_flat = isinstance(value, str) or (isinstance(value, int) and abs(value) <= _LARGEST_EXACT)
        if not (is_flat and key.isascii()):
            return digest_or_none(tool_name, tool_input)
    try:
        return sha256(_sorted_json({"input": tool_input, "tool": tool_name})).hexdigest()
    except UnicodeEncodeError:
        return None
