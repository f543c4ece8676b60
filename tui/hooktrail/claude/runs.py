"""The records that hooks leave in a transcript, in every client's spelling."""

import re

from hooktrail.claude.calls import gist
from hooktrail.claude.hook_output import Verdict, without_prompt
from hooktrail.claude.installed import is_our_beat, unwrapped
from hooktrail.claude.lines import Attachment, HookInfo, text_of, value_of
from hooktrail.claude.results import MESSAGE_CHARS, named_hook
from hooktrail.ledger.digest import digest_or_none
from hooktrail.model.events import Place, Run
from hooktrail.text import clip, one_line, well_formed
from hooktrail.values import as_text

ORIGINAL_PROMPT = "Original prompt:"

_CRASH_LEAD = "Failed with non-blocking status code: "
_BLOCKED_PROMPT = re.compile(r"(?:UserPromptSubmit operation blocked|Operation stopped) by hook:?\s*(?:- )?")
_FEEDBACK = re.compile(r"(Stop|SubagentStop) hook feedback:\s*(?:- )?|\S+ operation feedback:\s*(?:- )?")
_TAGGED = re.compile(r"<(user-prompt-submit|post-tool-use|session-start)-hook>(.*)</\1-hook>", re.DOTALL)
_STYLING = re.compile(r"\x1b\[\d+m")
_OLD_STATUS = re.compile(
    r"(\w+)(?::\S+)? \[(.+?)] (completed successfully|cancelled|failed with non-blocking status code \d+):? ?(.*)",
    re.DOTALL,
)


def _kept(text: str) -> str:
    return well_formed(clip(text.strip(), MESSAGE_CHARS))


def _milliseconds(duration: float | None) -> int | None:
    return round(duration) if duration is not None and 0 <= duration < 2**53 else None


def from_attachment(hook: Attachment, place: Place, ts_ms: int, tool: str) -> list[Run]:
    event, command = hook.hook_event, unwrapped(hook.command)
    run = Run(place.uuid, place, ts_ms, event, "note", "", command, None, _milliseconds(hook.duration_ms))
    match hook.type:
        case "hook_success":
            verdict = Verdict(event, 0, hook.stdout or text_of(hook.content), "")
            run.action, run.message, run.context = verdict.action, _kept(verdict.message), _kept(verdict.context)
            run.status, run.grants = "ok", verdict.grants
            if verdict.rewrite:
                run.rewrite = well_formed(one_line(gist(verdict.rewrite, [])))
                run.rewrite_digest = digest_or_none(tool, verdict.rewrite)
        case "hook_blocking_error":
            error = hook.blocking_error if isinstance(hook.blocking_error, dict) else {"": hook.blocking_error}
            named, run.message = named_hook(as_text(error.get("blockingError") or error.get("")))
            run.action, run.status, run.command = "block", "ok", unwrapped(as_text(error.get("command"))) or named
        case "hook_non_blocking_error" | "hook_error_during_execution":
            run.status, run.message = "crashed", _kept(hook.stderr.removeprefix(_CRASH_LEAD) or text_of(hook.content))
            if hook.exit_code:
                run.message = f"exit {hook.exit_code}: {run.message}"
        case "hook_cancelled":
            run.status = "timed_out" if hook.timed_out else "cancelled"
        case "hook_system_message" | "hook_stopped_continuation":
            run.action, run.is_echo = "warn", True
            run.message = _kept(text_of(hook.content) or text_of(hook.message))
        case "hook_additional_context":
            content = value_of(hook.content)
            texts = [_kept(text_of(item)) for item in (content if isinstance(content, list) else [content])]
            return [
                Run(f"{place.uuid}/{at}", place, ts_ms, event, "nudge", text, context=text, is_echo=True)
                for at, text in enumerate(texts)
            ]
        case _:
            return []
    return [run]


def from_stop_summary(infos: list[HookInfo], event: str, place: Place, ts_ms: int) -> list[Run]:
    """Lists every Stop hook that ran, even one that said nothing. Our own beat decides nothing, and is left out."""
    return [
        Run(
            f"{place.uuid}/{at}",
            place,
            ts_ms,
            event,
            "allow",
            command=unwrapped(info.command),
            status="ok",
            duration_ms=_milliseconds(info.duration_ms),
            is_echo=True,
        )
        for at, info in enumerate(infos)
        if not is_our_beat(info.command)
    ]


def from_user_text(text: str, place: Place, ts_ms: int) -> Run | None:
    """Hooks' words that reach the model as a user's message."""
    if lead := _FEEDBACK.match(text):
        command, message = named_hook(text[lead.end() :])
        return Run(place.uuid, place, ts_ms, lead[1] or "PostToolUse", "block", message, command, "ok", is_echo=True)
    if tagged := _TAGGED.match(text):
        event, said = tagged[1].title().replace("-", ""), _kept(tagged[2])
        return Run(place.uuid, place, ts_ms, event, "nudge", said, context=said, is_echo=True)
    return None


def from_system_text(text: str, place: Place, ts_ms: int) -> Run | None:
    """A blocked prompt, or one of client 1.0's status lines. The prompt itself is cut off: it may hold a secret."""
    if lead := _BLOCKED_PROMPT.match(text):
        reason, _, prompt = text[lead.end() :].partition(ORIGINAL_PROMPT)
        command, message = named_hook(without_prompt(reason, prompt))
        return Run(place.uuid, place, ts_ms, "UserPromptSubmit", "block", message, command, "ok")
    if line := _OLD_STATUS.match(_STYLING.sub("", text)):
        status = {"co": "ok", "ca": "cancelled", "fa": "crashed"}[line[3][:2]]
        action, message = ("allow", "") if status == "ok" else ("note", _kept(line[4]))
        return Run(place.uuid, place, ts_ms, line[1], action, message, unwrapped(line[2]), status)
    return None
