"""Recognises a hook that tried to block, in an answer that the client did not take as a block.

A hook that only talks must never be caught here, so every test asks for a clear sign of the attempt.
"""

import json
import re

from hooktrail.claude.answer_schema import (
    EVENT_NAME,
    PERMISSION_DECISION_EVENTS,
    SPECIFIC,
    blocking_answer,
    can_block,
    invalid_field,
    json_object,
    spelled,
)
from hooktrail.claude.hook_events import PERMISSION_REQUEST
from hooktrail.model.verdict import Mistake

SEARCHED_CHARS = 20_000
MAX_CANDIDATES = 20  # places in one output at which JSON might start

_REFUSALS = ("deny", "denied", "block", "blocked", "reject", "rejected")
_DECIDING_KEY = re.compile(r"deci[sc]|permis|behaviou?r|verdict|^action$", re.IGNORECASE)
_REFUSING_FLAGS = {"block": True, "deny": True, "allow": False, "approve": False}
_REASON_KEY = re.compile(r"reason|message", re.IGNORECASE)
_HOLDER_KEY = re.compile(r"hook|specific|^decision$", re.IGNORECASE)
_LOOSE_REFUSAL = re.compile(r"""(?:decision|behavior)\\?["']?\s*:\s*\\?["']?(?:deny|block)\b""", re.IGNORECASE)
_LOOSE_REASON = re.compile(r"""(?:reason|message)["']?\s*:\s*["'](.*?)["']\s*,?\s*[,}]""", re.IGNORECASE)
_REFUSING_WORDS = re.compile(
    r"(?<![\w/.-])(?:blocked|blocking|refusing to|forbidden|prohibited|not allowed|disallowed|denied)(?![\w/-])"
    r"|^\W*(?:block|deny)\b",
    re.IGNORECASE,
)
_SYSTEM_REFUSAL = re.compile(r"(?:permission|access) (?:is )?denied|\b40[13]\b|\bEACCES\b", re.IGNORECASE)


class Attempt:
    """A try at blocking: what was wrong with it, and the answer that would have worked."""

    def __init__(self, event: str, mistake: Mistake, subject: str = "", reason: str = "", asks: bool = False) -> None:
        self.mistake = mistake if can_block(event) else Mistake.CANNOT_BLOCK
        self.subject = subject
        self.reason = reason
        self.correction = ""
        if mistake not in (Mistake.WRONG_EXIT, Mistake.ASYNC):
            self.correction = blocking_answer(event, reason or "Say why here", asks)


def _fields(answer: dict[str, object], depth: int = 0) -> list[tuple[str, object]]:
    """The answer's own fields. A call's input that it merely quotes is left out."""
    fields: list[tuple[str, object]] = []
    for key, value in answer.items():
        if not isinstance(value, dict):
            fields.append((key, value))
        elif depth < 2 and _HOLDER_KEY.search(key):
            fields += _fields(value, depth + 1)
    return fields


def _objection(event: str, answer: dict[str, object]) -> tuple[str, object] | None:
    """The field with which the answer means to block, or to ask."""
    for key, value in _fields(answer):
        if isinstance(value, bool) and _REFUSING_FLAGS.get(key) is value:
            return key, value
        if not isinstance(value, str) or not _DECIDING_KEY.search(key) or _REASON_KEY.search(key):
            continue
        if value.lower() in _REFUSALS or (value.lower() == "ask" and event in PERMISSION_DECISION_EVENTS):
            return key, value
    return None


def _reason(answer: dict[str, object]) -> str:
    for key, value in _fields(answer):
        if isinstance(value, str) and _REASON_KEY.search(key):
            return value.strip()
    return ""


def in_json(event: str, answer: dict[str, object], mistake: Mistake | None = None) -> Attempt | None:
    """For an answer that did not block. Give `mistake` where the fault lies outside the JSON itself."""
    objection = _objection(event, answer)
    if objection is None:
        return None
    subject = ""
    if mistake is None:
        mistake, subject = _fault_of(event, answer, spelled(*objection))
    return Attempt(event, mistake, subject, _reason(answer), asks=str(objection[1]).lower() == "ask")


def _fault_of(event: str, answer: dict[str, object], objection: str) -> tuple[Mistake, str]:
    specific = answer.get(SPECIFIC)
    if isinstance(specific, dict):
        if EVENT_NAME not in specific:
            return Mistake.MISSING_EVENT_NAME, EVENT_NAME
        if specific[EVENT_NAME] != event:
            return Mistake.WRONG_EVENT_NAME, spelled(EVENT_NAME, specific[EVENT_NAME])
    wrong = invalid_field(event, answer)
    lacks_its_field = event == PERMISSION_REQUEST and isinstance(specific, dict) and "decision" not in specific
    if wrong and not lacks_its_field:
        return Mistake.WRONG_VALUE, wrong
    return Mistake.WRONG_FIELD, objection


def among_text(event: str, text: str, mistake: Mistake) -> Attempt | None:
    """Looks for a blocking answer that starts or ends a line of the text."""
    text = text[-SEARCHED_CHARS:]
    decoder = json.JSONDecoder()
    start = text.find("{")
    for _ in range(MAX_CANDIDATES):
        if start < 0:
            break
        try:
            answer, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            start = text.find("{", start + 1)
            continue
        starts_line = start == 0 or text[start - 1] == "\n"
        ends_output = not text[end:].strip()
        if (starts_line or ends_output) and (attempt := in_json(event, answer, mistake)):
            return attempt
        start = text.find("{", end)
    return None


def in_broken_json(event: str, text: str) -> Attempt | None:
    """For output that opens like JSON and is not: an unescaped quote, a trailing comma, a printed Python dict."""
    text = text[:SEARCHED_CHARS]
    if not text.startswith("{") or json_object(text) is not None or not _LOOSE_REFUSAL.search(text):
        return None
    reason = _LOOSE_REASON.search(text[:2000])
    return Attempt(event, Mistake.INVALID_JSON, reason=reason[1] if reason else "")


def sounds_like_a_refusal(text: str) -> bool:
    """Whether a hook's own words say that it means to block. What a file system or a server refused does not count."""
    opening = "\n".join(text[:1000].splitlines()[:3])
    return bool(_REFUSING_WORDS.search(opening)) and not _SYSTEM_REFUSAL.search(opening)
