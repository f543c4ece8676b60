"""Turns a transcript's lines into events. It can stop after any line and go on from its `Thread`."""

import os
import re
from datetime import datetime

import msgspec
from msgspec import Struct

from hooktrail.claude import runs
from hooktrail.claude.calls import PATH_KEYS, SPAWNING_TOOLS, expand, files_of, gist, without_bodies
from hooktrail.claude.discover import folder_name
from hooktrail.claude.hook_events import STOP_EVENTS, TOOL_EVENTS
from hooktrail.claude.lines import Attachment, Block, Line, text_of
from hooktrail.claude.results import read_result
from hooktrail.ledger.digest import digest_or_none
from hooktrail.model.events import Event, Kind, Place, Run, combine, key_of
from hooktrail.text import one_line
from hooktrail.values import as_text

SHORT_INPUT_BYTES = 500
REMEMBERED = 100  # recent calls and sidechain lines, which later lines refer to

_NOTICES = ("<local-command-", "<bash-std", "[Request interrupted", "Caveat: The messages below")
_COMMAND = re.compile(r"<(?:command-name|command-args|bash-input)>(.*?)</", re.DOTALL)
_CONTEXT_BLOCKS = ("<ide_", "<system-reminder>")


class Thread(Struct, array_like=True):
    """What a file's earlier lines tell about its later ones."""

    project: str = ""
    version: str = ""
    is_embedded: bool = False  # run by a program on the Agent SDK, which need not load any settings file
    mode: str = ""
    first_prompt: str = ""
    title: str = ""
    is_named: bool = False  # the user gave the title
    first_ms: int = 0
    last_ms: int = 0  # of the last dated line
    latest_ms: int = 0  # of any line: they can be out of order
    tools: dict[str, str] = {}
    sidechains: dict[str, str] = {}
    # For each agent, and "" for the main one:
    last_call: dict[str, str] = {}
    last_reply: dict[str, str] = {}
    occasions: dict[str, str] = {}  # the event that each hook event's records belong to, until the model speaks


def _remember(recent: dict[str, str], key: str, value: str) -> None:
    recent[key] = value
    if len(recent) > REMEMBERED:
        del recent[next(iter(recent))]


def _project_of(cwd: str, folder: str) -> str:
    """The agent may have changed directory; the transcript's folder still spells the project."""
    path = cwd
    while len(path) > 1:
        if folder_name(path) == folder:
            return path
        path = path[: max(path.rfind("/"), 0)]
    return cwd


class Reader:
    """Adds what each line says to `events`. An event that began in an earlier read comes out as an `orphan` part."""

    def __init__(self, session_id: str, file: str, folder: str, thread: Thread, events: dict[str, Event]) -> None:
        self.session_id, self.file, self.thread, self.events = session_id, file, thread, events
        self.folder = os.path.basename(folder)

    def read(self, line: Line, offset: int) -> None:
        thread = self.thread
        if line.timestamp:
            try:
                thread.last_ms = round(datetime.fromisoformat(line.timestamp).timestamp() * 1000)
                thread.first_ms = thread.first_ms or thread.last_ms
                if thread.last_ms > thread.latest_ms:
                    thread.latest_ms = thread.last_ms
            except (ValueError, OverflowError):
                pass  # the line keeps the time of the one before it
        if line.cwd and not thread.project:
            thread.project = _project_of(line.cwd, self.folder)
            thread.is_embedded = line.entrypoint in ("sdk-ts", "sdk-py")
        thread.version = line.version or thread.version
        thread.mode = line.permission_mode or thread.mode
        self.line, self.ts_ms = line, thread.last_ms
        self.place = Place(self.file, offset, line.uuid or f"{self.session_id}/{self.file}@{offset}")
        self.agent = self._sidechain(line) if line.is_sidechain else ""
        match line.type:
            case "assistant" if line.message:
                self._assistant(line.message.content, line.message.stop_reason)
            case "user" if line.message:
                self._user(line.message.content)
            case "attachment" if line.attachment:
                self._attachment(line.attachment)
            case "system":
                self._system(line)
            case "call-started" if line.tool_use_id:
                self._add(Event(line.tool_use_id, "orphan", self.place, self.ts_ms, started_ms=self.ts_ms))
            case "custom-title" if line.custom_title:
                thread.title, thread.is_named = one_line(line.custom_title), True
            case "ai-title" if not thread.is_named:
                thread.title = one_line(line.ai_title)

    def _sidechain(self, line: Line) -> str:
        if line.agent_id:
            return line.agent_id
        # Client 1.0 names no agent, so a sidechain goes by its first line.
        agent = self.thread.sidechains.get(line.parent_uuid or "") or self.place.uuid[:8]
        _remember(self.thread.sidechains, self.place.uuid, agent)
        return agent

    def _event(self, name: str, kind: Kind, text: str = "") -> Event:
        line = self.line
        event = Event(name, kind, self.place, self.ts_ms, self.agent or None, text)
        if line.forked_from or (line.made_in or line.session_id or self.session_id) != self.session_id:
            event.is_copy = True
        return event

    def _add(self, event: Event) -> None:
        known = self.events.get(event.id)
        self.events[event.id] = combine(known, event) if known else event

    def _assistant(self, content: str | list[Block], stop_reason: str | None) -> None:
        if self.thread.occasions and not self.agent:
            self.thread.occasions.clear()
        said = content if isinstance(content, str) else ""
        for block in () if isinstance(content, str) else content:
            if block.type == "tool_use" and block.id:
                self._call(block)
            elif block.type == "text":
                said = said or block.text
        if said:
            reply = self._event(self.place.uuid, "reply", one_line(said))
            if stop_reason != "tool_use" and not self.line.is_api_error_message:
                reply.occasion = STOP_EVENTS[bool(self.agent)]
                reply.subject = stop_reason or ""
            _remember(self.thread.last_reply, self.agent, reply.id)
            self._add(reply)

    def _call(self, block: Block) -> None:
        tool, cwd = block.name or "unknown", self.line.cwd or self.thread.project
        arguments = block.input if isinstance(block.input, dict) else {}
        files = files_of(tool, arguments, cwd, self.thread.project)
        call = self._event(block.id, "call", one_line(gist(arguments, files)))
        call.tool, call.files = tool, tuple(files)
        if not (self.line.is_repaired and "\ufffd" in str(arguments)):
            call.digest = digest_or_none(tool, block.input)
        for key in PATH_KEYS:
            path = arguments.get(key)
            if isinstance(path, str) and (not path.startswith("/") or "/." in path) and expand(path, cwd) != path:
                call.expanded_digest = digest_or_none(tool, arguments | {key: expand(path, cwd)})
        call.mode = self.thread.mode
        if cwd != self.thread.project:
            call.cwd = cwd
        short_input = msgspec.json.encode(without_bodies(arguments))
        if len(short_input) <= SHORT_INPUT_BYTES:
            call.short_input = short_input
        if tool in SPAWNING_TOOLS:
            call.brief = key_of(as_text(arguments.get("prompt")))
        _remember(self.thread.tools, call.id, tool)
        self.thread.last_reply.pop(self.agent, None)
        self._add(call)

    def _user(self, content: str | list[Block]) -> None:
        if isinstance(content, str):
            self._user_text(content)
            return
        texts, has_result = [], False
        for block in content:
            if block.type == "tool_result" and block.tool_use_id:
                tool = self.thread.tools.get(block.tool_use_id, "")
                has_result, result = True, read_result(self.line, block, self.place, self.ts_ms, tool)
                _remember(self.thread.last_call, self.agent, block.tool_use_id)
                call = self.events.get(block.tool_use_id)
                if call and not call.result:
                    call.result = result
                else:
                    self._add(Event(block.tool_use_id, "orphan", self.place, self.ts_ms, result=result))
            elif block.type in ("text", "image") and not block.text.startswith(_CONTEXT_BLOCKS):
                texts.append(block.text)
        if texts and not has_result:
            self._user_text("\n".join(filter(None, texts)) or "[image]")

    def _user_text(self, text: str) -> None:
        if run := runs.from_user_text(text, self.place, self.ts_ms):
            self._attach([run], "")
        elif self.line.is_meta or self.line.is_compact_summary:
            return
        elif text.startswith(_NOTICES):
            self._add(self._event(self.place.uuid, "notice", one_line(re.sub(r"</?[\w-]+>|\x1b\[[\d;?]*\w", "", text))))
        elif self.agent:
            brief = self._event(self.place.uuid, "brief", one_line(text))
            brief.brief = key_of(text.strip())
            self._add(brief)
        else:
            self._prompt(text, is_typed=not text.startswith("<task-notification>"))

    def _prompt(self, text: str, is_typed: bool) -> None:
        command = _COMMAND.findall(text) if text.startswith(("<command-", "<bash-input>")) else None
        said = one_line(" ".join(command).strip() if command else text if is_typed else "A background task finished")
        prompt = self._event(self.place.uuid, "prompt" if is_typed else "notice", said)
        prompt.occasion = "UserPromptSubmit"
        if is_typed and not command:  # the client answers some commands itself, and no hook runs
            prompt.subject = "typed"
            self.thread.first_prompt = self.thread.first_prompt or said
        self.thread.occasions = {"UserPromptSubmit": prompt.id}
        self.thread.last_reply.pop("", None)
        self._add(prompt)

    def _attachment(self, attachment: Attachment) -> None:
        if attachment.type.startswith("hook_"):
            tool = self.thread.tools.get(attachment.tool_use_id, "")
            self._attach(runs.from_attachment(attachment, self.place, self.ts_ms, tool), attachment.tool_use_id)
        elif attachment.type == "queued_command" and attachment.command_mode == "prompt" and not self.agent:
            self._add(self._event(self.place.uuid, "prompt", one_line(text_of(attachment.prompt))))

    def _system(self, line: Line) -> None:
        if line.hook_infos:
            event = STOP_EVENTS[bool(self.agent)]
            self._attach(runs.from_stop_summary(line.hook_infos, event, self.place, self.ts_ms), "")
        elif line.subtype == "compact_boundary":
            trigger = as_text((line.compact_metadata or {}).get("trigger"))
            compaction = self._event(
                self.place.uuid, "compaction", f"Conversation compacted {trigger and f'({trigger})'}"
            )
            compaction.occasion, compaction.subject = "PreCompact", trigger
            self._add(compaction)
        elif run := runs.from_system_text(text_of(line.content), self.place, self.ts_ms):
            if run.action == "block":  # each blocked prompt is an occasion of its own
                self.thread.occasions.pop(run.event, None)
            self._attach([run], line.system_tool_use_id)
            if run.action == "block":
                self.thread.occasions.pop(run.event, None)

    def _attach(self, found: list[Run], call_id: str) -> None:
        if not found:
            return
        hook_event, thread = found[0].event, self.thread
        if hook_event in TOOL_EVENTS:
            owner = call_id or thread.last_call.get(self.agent)
        else:
            reply = thread.last_reply.get(self.agent) if hook_event in STOP_EVENTS else None
            owner = reply or thread.occasions.get(hook_event + self.agent)
        if owner:
            part = Event(owner, "orphan", self.place, self.ts_ms)
        else:
            blocked = hook_event == "UserPromptSubmit" and found[0].action == "block"
            part = self._event(self.place.uuid, "hook", "A prompt was blocked" if blocked else hook_event)
            part.occasion = hook_event
            _remember(thread.occasions, hook_event + self.agent, part.id)
        part.runs = tuple(found)
        self._add(part)
