"""A quicker digest, for the reader, which needs every call's. It is apart because hooks cannot import msgspec."""

from hashlib import sha256

import msgspec

from hooktrail.ledger.digest import digest_or_none

_LARGEST_EXACT = 2**53 - 1
_sorted_json = msgspec.json.Encoder(order="sorted").encode


def _is_flat(arguments: object) -> bool:
    """Whether sorted JSON is already the canonical form, as it is for most calls."""
    if not isinstance(arguments, dict):
        return False
    for key, value in arguments.items():
        is_simple = isinstance(value, str) or (isinstance(value, int) and abs(value) <= _LARGEST_EXACT)
        if not (is_simple and key.isascii()):
            return False
    return True


def quick_digest(tool_name: str, tool_input: object) -> bytes:
    """What `digest_or_none` spells in hex. Empty for an input that has no digest."""
    if not _is_flat(tool_input):
        return bytes.fromhex(digest_or_none(tool_name, tool_input) or "")
    try:
        return sha256(_sorted_json({"input": tool_input, "tool": tool_name})).digest()
    except UnicodeEncodeError:
        return b""
