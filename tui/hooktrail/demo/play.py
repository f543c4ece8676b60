"""Furnishes a home for the story, and plays it on a thread."""

import asyncio
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from hooktrail.clock import now_ms
from hooktrail.demo import story
from hooktrail.demo.stage import HOOKS, Stage
from hooktrail.ledger.log import DecisionLog, HeartbeatLog
from hooktrail.model.sources import Sources
from hooktrail.paths import write_atomically
from hooktrail.service.sources import locate
from hooktrail.times import DAY

_WIRING = {
    "UserPromptSubmit": [("", "prompt.sh"), ("", "capt-hook")],
    "PreToolUse": [("Bash", "guard.sh"), ("", "capt-hook")],
    "PermissionRequest": [("", "capt-hook")],
    "PostToolUse": [("Edit|Write", "lint.sh"), ("", "capt-hook")],
    "Stop": [("", "capt-hook")],
}


def _furnish(home: str, now: int) -> None:
    hooks = {
        event: [
            {"matcher": matcher, "hooks": [{"type": "command", "command": HOOKS + script}]} for matcher, script in wired
        ]
        for event, wired in _WIRING.items()
    }
    permissions = {
        "allow": ["Read", "Edit", "Bash(pytest:*)", "Bash(git:*)"],
        "ask": ["Bash(deploy:*)"],
        "deny": ["Read(./.env)"],
    }
    for project in ("shop", "api", "docs"):
        folder = f"{home}/{project}/.claude"
        for script in {script for wired in _WIRING.values() for _, script in wired}:
            write_atomically(f"{folder}/hooks/{script}", b"#!/bin/sh\n# Stands for a hook in the demo.\n", 0o700)
        write_atomically(f"{folder}/policy.py", b"# Stands for the dispatcher's rules in the demo.\n")
        write_atomically(
            f"{folder}/settings.json", json.dumps({"permissions": permissions, "hooks": hooks}, indent=2).encode()
        )
        os.utime(f"{folder}/settings.json", ((now - 30 * DAY) / 1000,) * 2)


def sources_in(home: str) -> Sources:
    return locate(f"{home}/.cc-transcript/decisions.db", f"{home}/.claude", f"{home}/.cache")


async def tell(home: str, now: int, speed: float = 1.0, caught_up: Callable[[], object] = lambda: None) -> None:
    """Writes the story as it stands at `now`, and then the rest as it happens."""
    _furnish(home, now)
    ledger = sources_in(home).ledger
    async with await DecisionLog.open(ledger) as decisions, await HeartbeatLog.open(ledger) as beats:
        shop = await story.past(Stage(home, decisions, beats, speed), now)
        shop.now = max(shop.now, now)
        caught_up()
        await story.present(shop)


@contextmanager
def playing(home: str, speed: float) -> Iterator[Sources]:
    loop, is_ready = asyncio.new_event_loop(), Event()
    telling = loop.create_task(tell(home, now_ms(), speed, is_ready.set))
    telling.add_done_callback(lambda _: is_ready.set())
    thread = Thread(target=loop.run_until_complete, args=(asyncio.wait([telling]),), daemon=True)
    thread.start()
    is_ready.wait()
    try:
        if telling.done():
            telling.result()
        yield sources_in(home)
    finally:
        loop.call_soon_threadsafe(telling.cancel)
        thread.join()
        loop.close()
