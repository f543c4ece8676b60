"""Plays the parts of the client and of a dispatcher: writes one session's transcript, ledger rows and beats."""

import asyncio
import json
import os
import random
import uuid
from dataclasses import dataclass
from typing import Any

from hooktrail.claude.discover import folder_name
from hooktrail.clock import now_ms
from hooktrail.ledger.digest import tool_digest
from hooktrail.ledger.log import DecisionLog, HeartbeatLog
from hooktrail.ledger.records import Action, Decision
from hooktrail.times import iso

HOOKS = '"$CLAUDE_PROJECT_DIR"/.claude/hooks/'
REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@dataclass(frozen=True)
class Stage:
    home: str
    decisions: DecisionLog
    beats: HeartbeatLog
    speed: float


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    input: dict[str, Any]


class Session:
    """Its clock runs ahead without waiting until it reaches the present."""

    def __init__(self, stage: Stage, project: str, seed: int, start_ms: int) -> None:
        self.stage, self.now, self._random = stage, start_ms, random.Random(seed)
        self.id, self.cwd = self._uuid(), f"{stage.home}/{project}"
        self.agent: str | None = None
        self.has_dispatcher = True
        self._path = f"{stage.home}/.claude/projects/{folder_name(self.cwd)}/{self.id}"

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    async def wait(self, seconds: float) -> None:
        self.now += max(round(seconds * 1000 / (self.stage.speed if self.now > now_ms() - 1000 else 1)), 1)
        await asyncio.sleep(max(self.now - now_ms(), 0) / 1000)

    def write(self, kind: str, **fields: Any) -> None:
        line = {"type": kind, **fields, "uuid": self._uuid(), "timestamp": iso(self.now), "sessionId": self.id}
        line |= {"cwd": self.cwd, "version": "2.1.358"} | (
            {"isSidechain": True, "agentId": self.agent} if self.agent else {}
        )
        path = f"{self._path}/subagents/agent-{self.agent}.jsonl" if self.agent else f"{self._path}.jsonl"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")

    async def beat(self, event: str) -> None:
        await self.wait(0.03)
        if self.has_dispatcher:
            await self.stage.beats.beat(self.id, event, self.now)

    async def prompt(self, text: str) -> None:
        await self.wait(1.5)
        self.write("user", message={"role": "user", "content": text})
        if not self.agent:
            await self.beat("UserPromptSubmit")

    async def reply(self, text: str, is_last: bool = False) -> None:
        await self.wait(0.8)
        content = [{"type": "text", "text": text}]
        self.write(
            "assistant",
            message={"role": "assistant", "content": content, "stop_reason": "end_turn" if is_last else "tool_use"},
        )
        if is_last and not self.agent:
            await self.beat("Stop")

    async def call(self, tool: str, **arguments: Any) -> Call:
        await self.wait(0.9 + self._random.random())
        call = Call(f"toolu_{self._random.getrandbits(96):024x}", tool, arguments)
        block = {"type": "tool_use", "id": call.id, "name": tool, "input": arguments}
        self.write("assistant", message={"role": "assistant", "content": [block], "stop_reason": "tool_use"})
        await self.beat("PreToolUse")
        return call

    async def rule(
        self, kind: str, action: Action, message: str, call: Call | None = None, event: str = "PreToolUse"
    ) -> None:
        """One of the dispatcher's rules writes its verdict to the ledger."""
        await self.wait(0.011)
        tool, digest = (call.tool, tool_digest(call.tool, call.input)) if call else (None, None)
        row = Decision(
            self.now,
            self.id,
            "captain-hook",
            kind,
            ".claude/policy.py",
            event,
            action,
            tool,
            digest,
            None,
            message or None,
        )
        await self.stage.decisions.append(row)

    async def hook(
        self, script: str, kind: str, seconds: float, call: Call | None, event: str = "PreToolUse", **fields: Any
    ) -> None:
        """A plain hook leaves its record in the transcript."""
        await self.wait(seconds)
        named = {"hookEvent": event, "toolUseID": call.id if call else self._uuid(), "command": HOOKS + script}
        self.write(
            "attachment", attachment={"type": f"hook_{kind}", **named, "durationMs": round(seconds * 1000), **fields}
        )

    async def end(self, call: Call, output: str, seconds: float = 0.3, is_error: bool = False, **verdict: str) -> None:
        await self.wait(seconds)
        if not is_error:
            await self.beat("PostToolUse")
        block = {"type": "tool_result", "tool_use_id": call.id, "content": output, "is_error": is_error}
        decision = {"decision": "accept", "source": "config"} | verdict
        self.write("user", message={"role": "user", "content": [block]}, permissionDecision=decision)

    async def deny(self, call: Call, words: str, **verdict: str) -> None:
        await self.end(call, words, 0.05, True, decision="reject", **verdict)

    async def deny_by_rule(self, call: Call, kind: str, message: str) -> None:
        await self.rule(kind, "block", message, call)
        await self.deny(call, f"PreToolUse:{call.tool} hook error: {message}", source="hook")

    async def run(self, command: str, output: str, seconds: float = 0.3) -> None:
        await self.end(await self.call("Bash", command=command), output, seconds)

    async def read(self, file: str, text: str) -> None:
        await self.end(await self.call("Read", file_path=f"{self.cwd}/{file}"), text, 0.05)

    async def edit(self, file: str, old: str, new: str) -> Call:
        return await self.call("Edit", file_path=f"{self.cwd}/{file}", old_string=old, new_string=new)
