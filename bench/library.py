"""Times one implementation of the ledger API. It runs in hooktrail's Python or the peer's, and prints JSON."""

import asyncio
import json
import random
import sqlite3
import sys
import time
from importlib import import_module
from pathlib import Path


async def _each(calls):
    started = time.perf_counter()
    answers = [await call() for call in calls]
    return (time.perf_counter() - started) / len(answers), answers


async def main(module, ledger, scratch):
    api, figures, draw = import_module(module), {}, random.Random(1)
    db = sqlite3.connect(ledger)
    (last,) = db.execute("SELECT max(id) FROM decisions").fetchone()
    query = "SELECT session_id, tool_digest, ts_ms + 500 FROM decisions WHERE id = ?"
    rows = [db.execute(query, (draw.randrange(1, last),)).fetchone() for _ in range(3000)]
    async with await api.DecisionLog.open(Path(ledger)) as log:
        lookups = {
            "attribute_tool": lambda s, d, t: log.attribute_tool(s, tool_digest=d, near_ts_ms=t),
            "attribute_nearest": lambda s, d, t: log.attribute_nearest(s, event="PreToolUse", near_ts_ms=t),
        }
        for name, lookup in lookups.items():
            rounds = [await _each([lambda row=row, lookup=lookup: lookup(*row) for row in rows]) for _ in range(3)]
            figures[name] = min(seconds for seconds, _ in rounds)
            figures[name + " answers"] = sum(answer.ts_ms for answer in rounds[0][1])
    decisions = [
        api.Decision(
            n,
            f"s{n // 400}",
            "bench",
            "rule",
            "policy.py",
            "PreToolUse",
            "warn",
            "Bash",
            f"{draw.getrandbits(256):064x}",
            None,
            "A reason.",
        )
        for n in range(23_000)
    ]
    async with await api.DecisionLog.open(Path(scratch)) as log:
        figures["append"], _ = await _each([lambda one=one: log.append(one) for one in decisions[:3000]])
        figures["append_many"] = figures["append"]  # the peer has no batch
        if hasattr(log, "append_many"):
            figures["append_many"] = (await _each([lambda: log.append_many(decisions[3000:])]))[0] / 20_000
    print(json.dumps(figures))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
