"""Reads the full records behind an event, when it is shown."""

import json
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from hooktrail.claude.events import Event, Place
from hooktrail.claude.hook_output import as_object, as_text
from hooktrail.claude.lines import mended, records_in, text_of
from hooktrail.claude.settings import as_list
from hooktrail.claude.tail import MAX_LINE_BYTES


class Body(Struct, frozen=True):
    """`raw` can hold a blocked prompt, so only the detail pane may show it."""

    text: str = ""
    input: dict[str, Any] = {}
    output: str = ""
    raw: tuple[dict[str, Any], ...] = ()


def _record(paths: Mapping[str, str], place: Place) -> dict[str, Any]:
    """Empty where the file has gone or changed since it was indexed."""
    try:
        with open(paths[place.file], "rb") as file:
            file.seek(place.offset)
            records, _ = records_in(file.readline(MAX_LINE_BYTES))
    except (OSError, KeyError):
        return {}
    own = (record for record in records if (as_text(record.get("uuid")) or place.uuid) == place.uuid)
    return as_object(mended(next(own, {})))


def _block(record: dict[str, Any], key: str, call_id: str) -> dict[str, object]:
    blocks = map(as_object, as_list(as_object(record.get("message")).get("content")))
    return next((block for block in blocks if block.get(key) == call_id), {})


def body_of(event: Event, paths: Mapping[str, str]) -> Body:
    """`paths` gives the path of each file that a place can name."""
    records = {place: _record(paths, place) for place in event.places}
    own, raw = records[event.place], tuple(filter(None, records.values()))
    if event.kind != "call":
        is_spoken = event.kind != "hook"
        return Body(is_spoken and text_of(as_object(own.get("message")).get("content")) or event.text, raw=raw)
    result = _block(records[event.result.place], "tool_use_id", event.id) if event.result else {}
    return Body(event.text, as_object(_block(own, "id", event.id).get("input")), text_of(result.get("content")), raw)


def holds(body: Body, word: str) -> bool:
    """Whether the event's text, input or output holds the case-folded word."""
    inputs = (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in body.input.values())
    return any(word in text.casefold() for text in (body.text, body.output, *inputs))
