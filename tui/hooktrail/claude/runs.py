"""The records that hooks leave in a transcript, in every client's spelling."""

import json
import re

from hooktrail.claude.answers import BLOCKING_EXIT, read_answer, without_prompt
from hooktrail.claude.breakage import find_breakage
from hooktrail.claude.calls import gist
from hooktrail.claude.commands import looks_like_a_command
from hooktrail.claude.hook_events import POST_TOOL_USE, USER_PROMPT_SUBMIT
from hooktrail.claude.hook_names import type_of
from hooktrail.claude.installed import is_our_beat, unwrapped
from hooktrail.claude.lines import Attachment, HookInfo, text_of, value_of
from hooktrail.ledger.digest import digest_or_none
from hooktrail.model.enums import Action, HookStatus
from hooktrail.model.events import Place, Run
from hooktrail.model.hooks import HookType
from hooktrail.model.verdict import Effect, Verdict
from hooktrail.text import clip, one_line, well_formed
from hooktrail.values import as_text

ORIGINAL_PROMPT = "Original prompt:"
MESSAGE_CHARS = 4000
OUTPUT_CHARS = 1000

_CRASH_LEAD = "Failed with non-blocking status code: "
_HTTP_OK = 200  # an HTTP hook has no command on its line, and its status where the exit status would be
_NO_STDERR = "No stderr output"
_STAND_INS = ("Blocked by hook", "Permission denied by hook", "Permission denied by PermissionRequest hook")
_AGENT_LEAD = "Agent hook condition was not met: "
_PROMPT_LEAD = "Prompt hook condition was not met: "
_MODEL_ERRORS = ("Hook evaluator", "JSON validation failed", "Schema validation failed", "Error executing prompt hook")
_BUILT_IN = ("callback", "function")  # what the client calls hooks of its own, and of a hosting program

_NAMED = re.compile(r"\[(.{1,8192}?)]: ?", re.DOTALL)
_FAILED_CLOSED = re.compile(r'(failed|timed out); blocking because onFailure is "block"\s*')
_QUOTED_OUTPUT = re.compile(r"Failed to run: Hook returned incorrect event name: .*?Full stdout: (.*)", re.DOTALL)
_HTTP_ERROR = re.compile(r"HTTP \d+ from (\S+)")
_BLOCKED_PROMPT = re.compile(r"(?:UserPromptSubmit operation blocked|Operation stopped) by hook:?\s*(?:- )?")
_FEEDBACK = re.compile(r"(Stop|SubagentStop) hook feedback:\s*(?:- )?|\S+ operation feedback:\s*(?:- )?")
_TAGGED = re.compile(r"<(user-prompt-submit|post-tool-use|session-start)-hook>(.*)</\1-hook>", re.DOTALL)
_STYLING = re.compile(r"\x1b\[\d+m")
_OLD_STATUS = re.compile(
    r"(\w+)(?::\S+)? \[(.+?)] (completed successfully|cancelled|failed with non-blocking status code \d+):? ?(.*)",
    re.DOTALL,
)


def _kept(text: str, limit: int = MESSAGE_CHARS) -> str:
    return well_formed(clip(text.strip(), limit)) if text else ""


def _milliseconds(duration: float | None) -> int | None:
    return round(duration) if duration is not None and 0 <= duration < 2**53 else None


def _name(run: Run, definition: str) -> None:
    run.command = unwrapped(definition)
    run.hook_type = type_of(run.command)


def _split_name(text: str, known: str) -> tuple[str, str]:
    """Splits `[command]: message`. A reason given in JSON can open with brackets of its own."""
    if known:
        return known, text.removeprefix(f"[{known}]:")
    named = _NAMED.match(text)
    if not named:
        return "", text
    message = text[named.end() :]
    is_stderr = message.endswith("\n") or message == _NO_STDERR or _FAILED_CLOSED.match(message)
    if is_stderr or looks_like_a_command(named[1]) or type_of(named[1]) is not HookType.COMMAND:
        return named[1], message
    return "", text


def blocking_run(event: str, text: str, place: Place, ts_ms: int, command: str = "") -> Run:
    """A block, from the words in which the client passed it on."""
    command, message = _split_name(text, command)
    is_stderr = message != text
    run = Run(place.uuid, place, ts_ms, event, Action.BLOCK, status=HookStatus.OK, effect=Effect.BLOCK)
    _name(run, command)
    message = message.strip()
    if message.startswith(_AGENT_LEAD):
        run.hook_type, message = HookType.AGENT, message.removeprefix(_AGENT_LEAD)
    elif message.startswith(_PROMPT_LEAD):
        run.hook_type, message = HookType.PROMPT, message.removeprefix(_PROMPT_LEAD)
    elif failure := _FAILED_CLOSED.match(message):
        run.status = HookStatus.CRASHED if failure[1] == "failed" else HookStatus.TIMED_OUT
        message = message[failure.end() :]
    elif is_stderr and run.hook_type is HookType.COMMAND:
        run.exit_code = BLOCKING_EXIT
    if is_stderr and run.hook_type is HookType.COMMAND and (found := find_breakage(message, run.command)):
        run.breakage, run.breakage_subject = found
    run.message = "" if message in _STAND_INS else _kept(message)
    return run


def _take(run: Run, verdict: Verdict, stdout: str, stderr: str, tool: str) -> None:
    """Fills in the run from the hook's answer. Its output is kept only where the message does not tell it."""
    run.action, run.status, run.effect, run.grants = verdict.action, verdict.status, verdict.effect, verdict.grants
    run.message, run.context = _kept(verdict.message), _kept(verdict.context)
    if verdict.rewrite:
        run.rewrite = well_formed(one_line(gist(verdict.rewrite, [])))
        run.rewrite_digest = digest_or_none(tool, verdict.rewrite)
    if verdict.mistake:
        run.mistake, run.mistake_subject = verdict.mistake, _kept(verdict.mistake_subject)
        run.correction = well_formed(verdict.correction)
    if verdict.breakage:
        run.breakage, run.breakage_subject = verdict.breakage, _kept(verdict.breakage_subject)
    is_understood = stdout.lstrip().startswith("{") and verdict.status is HookStatus.OK and not verdict.mistake
    if stdout and not is_understood and stdout.strip() != verdict.message:
        run.stdout = _kept(stdout, OUTPUT_CHARS)
    if stderr and stderr.strip() != verdict.message:
        run.stderr = _kept(stderr, OUTPUT_CHARS)


def _read_success(run: Run, hook: Attachment, tool: str) -> None:
    """The client writes this for any valid JSON, whatever the exit status."""
    if run.hook_type is HookType.PROMPT:
        run.hook_type = HookType.COMMAND  # a prompt hook leaves no such line: this is a command's `statusMessage`
    if run.hook_type is HookType.COMMAND:
        run.exit_code = hook.exit_code
    stdout = hook.stdout or text_of(hook.content)
    answer, known = (run.event, run.exit_code or 0, stdout, hook.stderr), {"command": run.command}
    verdict = read_answer(*answer, hook=known)
    if verdict.effect is Effect.CRASH:
        verdict = read_answer(*answer, hook=known, validates=False)
    _take(run, verdict, stdout, hook.stderr, tool)
    run.status, run.is_echo = HookStatus.OK, run.action is Action.BLOCK


def _read_error(run: Run, hook: Attachment, tool: str) -> None:
    """`stderr` holds the hook's own words only after the client's lead. Otherwise it is the client's complaint."""
    complaint, stdout, stderr = hook.stderr or text_of(hook.content), hook.stdout, ""
    exit_code = hook.exit_code or 0
    if complaint.startswith(_CRASH_LEAD):
        complaint = complaint.removeprefix(_CRASH_LEAD)
        stderr = "" if complaint == _NO_STDERR else complaint
        run.hook_type = HookType.COMMAND
    elif exit_code == BLOCKING_EXIT and not stdout:  # on an event that nothing blocks
        stderr = _split_name(complaint, hook.command)[1]
        if stderr == complaint:
            stdout, stderr, exit_code = json.dumps({"decision": "block", "reason": complaint}), "", 0
        _take(run, read_answer(run.event, exit_code, stdout, stderr, hook={"command": run.command}), "", stderr, tool)
        run.exit_code = exit_code
        return
    elif quoted := _QUOTED_OUTPUT.match(complaint):
        stdout, exit_code = quoted[1], 0
    elif complaint.startswith("HTTP ") or (exit_code >= _HTTP_OK and not run.command) or run.hook_type is HookType.HTTP:
        url = _HTTP_ERROR.match(complaint)
        run.command, run.hook_type, exit_code = run.command or (url[1] if url else ""), HookType.HTTP, 0
    elif complaint.startswith(_MODEL_ERRORS):
        run.hook_type, exit_code = HookType.PROMPT, 0
    elif "agent hook" in complaint:
        run.hook_type, exit_code = HookType.AGENT, 0
    elif not stdout:
        stderr = complaint

    _take(run, read_answer(run.event, exit_code, stdout, stderr, hook={"command": run.command}), stdout, stderr, tool)
    run.action, run.status, run.grants, run.exit_code = Action.NOTE, HookStatus.CRASHED, False, exit_code or None
    if not run.mistake:
        said = complaint.partition("\n")[0] if stdout and not stderr else complaint
        run.effect, run.message = Effect.CRASH, _kept(f"exit {exit_code}: {said}" if exit_code else said)


def _read_late_answer(run: Run, hook: Attachment) -> None:
    """The line names neither the hook nor the call that it ran for."""
    exit_code = hook.exit_code or 0
    verdict = read_answer(run.event, exit_code, hook.stdout, hook.stderr, hook={"async": True})
    _take(run, verdict, hook.stdout, hook.stderr, "")
    run.exit_code, run.is_async = hook.exit_code, True
    if run.effect is Effect.CRASH and hook.stderr:
        run.message = _kept(f"exit {exit_code}: {run.message}")


def _contexts(hook: Attachment, place: Place, ts_ms: int) -> list[Run]:
    content = value_of(hook.content)
    runs = []
    for number, item in enumerate(content if isinstance(content, list) else [content]):
        text = _kept(text_of(item))
        run = Run(f"{place.uuid}/{number}", place, ts_ms, hook.hook_event, Action.NUDGE, text)
        run.context, run.is_echo = text, True
        runs.append(run)
    return runs


def _objection(hook: Attachment, place: Place, ts_ms: int) -> Run:
    error = hook.blocking_error
    if isinstance(error, str):
        return blocking_run(hook.hook_event, error, place, ts_ms)
    text = error.get("blockingError")
    return blocking_run(
        hook.hook_event, text if isinstance(text, str) else "", place, ts_ms, as_text(error.get("command"))
    )


def from_attachment(hook: Attachment, place: Place, ts_ms: int, tool: str) -> list[Run]:
    if hook.type == "hook_additional_context":
        return _contexts(hook, place, ts_ms)
    if hook.type == "hook_blocking_error":
        run = _objection(hook, place, ts_ms)
    else:
        run = Run(place.uuid, place, ts_ms, hook.hook_event, Action.NOTE)
        _name(run, hook.command)
    run.duration_ms = _milliseconds(hook.duration_ms)
    match hook.type:
        case "hook_success":
            _read_success(run, hook, tool)
        case "hook_non_blocking_error" | "hook_error_during_execution":
            _read_error(run, hook, tool)
        case "async_hook_response":
            _read_late_answer(run, hook)
        case "hook_cancelled" if hook.timed_out:
            run.status, run.effect = HookStatus.TIMED_OUT, Effect.TIMEOUT
        case "hook_cancelled":
            run.is_cancelled = True
        case "hook_system_message" | "hook_stopped_continuation":
            run.action, run.is_echo = Action.WARN, True
            run.message = _kept(text_of(hook.content) or text_of(hook.message))
        case "hook_permission_decision" if hook.decision == "allow":
            run.action, run.status, run.effect, run.grants = Action.ALLOW, HookStatus.OK, Effect.ALLOW, True
        case "hook_permission_decision":
            run.action, run.status, run.effect = Action.BLOCK, HookStatus.OK, Effect.BLOCK
        case "hook_blocking_error":
            pass
        case _:
            return []
    return [run]


def _listed(run_id: str, info: HookInfo, event: str, place: Place, ts_ms: int) -> Run | None:
    """Our own beat decides nothing, and is left out."""
    if info.command in _BUILT_IN or is_our_beat(info.command):
        return None
    run = Run(run_id, place, ts_ms, event, Action.ALLOW, command=unwrapped(info.prompt_text or info.command))
    run.is_listed = True
    if info.prompt_text:
        run.hook_type = HookType.PROMPT
    elif type_of(run.command) is HookType.HTTP:
        run.hook_type = HookType.HTTP
    return run


def from_progress(info: HookInfo, place: Place, ts_ms: int) -> list[Run]:
    """Says that a hook began, and nothing of its answer."""
    run = _listed(place.uuid, info, info.hook_event, place, ts_ms)
    return [run] if run else []


def from_stop_summary(infos: list[HookInfo], event: str, place: Place, ts_ms: int) -> list[Run]:
    """Lists every Stop hook that ran, even one that said nothing."""
    runs = []
    for number, info in enumerate(infos):
        if run := _listed(f"{place.uuid}/{number}", info, event, place, ts_ms):
            run.status, run.effect, run.duration_ms = HookStatus.OK, Effect.PASS, _milliseconds(info.duration_ms)
            runs.append(run)
    return runs


def from_user_text(text: str, place: Place, ts_ms: int) -> Run | None:
    """Hooks' words that reach the model as a user's message."""
    if lead := _FEEDBACK.match(text):
        run = blocking_run(lead[1] or POST_TOOL_USE, text[lead.end() :], place, ts_ms)
    elif tagged := _TAGGED.match(text):
        event, said = tagged[1].title().replace("-", ""), _kept(tagged[2])
        run = Run(place.uuid, place, ts_ms, event, Action.NUDGE, said, context=said)
    else:
        return None
    run.is_echo = True
    return run


def from_system_text(text: str, place: Place, ts_ms: int) -> Run | None:
    """A blocked prompt, or one of client 1.0's status lines. The prompt itself is cut off: it may hold a secret."""
    if lead := _BLOCKED_PROMPT.match(text):
        reason, _, prompt = text[lead.end() :].partition(ORIGINAL_PROMPT)
        return blocking_run(USER_PROMPT_SUBMIT, without_prompt(reason.removesuffix("\n\n"), prompt), place, ts_ms)
    line = _OLD_STATUS.match(_STYLING.sub("", text))
    if not line:
        return None
    run = Run(place.uuid, place, ts_ms, line[1], Action.NOTE, command=unwrapped(line[2]))
    if line[3] == "completed successfully":
        run.action, run.status, run.effect = Action.ALLOW, HookStatus.OK, Effect.PASS
    elif line[3] == "cancelled":
        run.is_cancelled = True
    else:
        run.exit_code = int(line[3].split()[-1][:9])
        _take(run, read_answer(run.event, run.exit_code, "", line[4], hook={"command": run.command}), "", "", "")
    return run
