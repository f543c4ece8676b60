"""`replay` beside a shell loop that runs the same hook on the same payloads."""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from measure import HOOKTRAIL, medians, report
from terminal import environment

# Each hook, with how many calls it is timed on.
HOOKS = {
    "guard.sh": ('#!/bin/sh\ncase "$(cat)" in *"push --force"*) echo No. >&2; exit 2 ;; esac\n', 5000),
    "guard.py": (
        f"#!{sys.executable}\nimport json, sys\n"  # a version manager's shim is slow, and would hide our own cost
        'sys.exit(2 if "push --force" in json.load(sys.stdin)["tool_input"]["command"] else 0)\n',
        500,
    ),
}
LOOP = 'while IFS= read -r payload; do printf "%s\\n" "$payload" | "$1" >/dev/null 2>&1; done < payloads; true'


def _write_history(home, project, count):
    """No two calls are the same. Their payloads go in a file, for the loop."""
    session = str(uuid.uuid4())
    transcript = home / ".claude/projects/shop" / f"{session}.jsonl"
    transcript.parent.mkdir(parents=True)
    with transcript.open("w") as lines, (project / "payloads").open("w") as payloads:
        for number in range(count):
            call_id = f"toolu_{number:024}"
            tool_input = {"command": f"git push {'' if number % 50 else '--force '}origin branch-{number}"}
            use = {"type": "tool_use", "id": call_id, "name": "Bash", "input": tool_input}
            result = {"type": "tool_result", "tool_use_id": call_id, "content": "Pushed.\n" * 100}
            for kind, block in (("assistant", use), ("user", result)):
                record = {"type": kind, "uuid": str(uuid.uuid4()), "sessionId": session, "cwd": str(project)}
                record |= {"timestamp": "2026-01-01T00:00:00Z", "message": {"content": [block]}}
                print(json.dumps(record), file=lines)
            payload = {"session_id": session, "transcript_path": str(transcript), "cwd": str(project)}
            payload |= {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": tool_input}
            print(json.dumps(payload), file=payloads)


def _compare(home, name, text, count):
    project = home / "shop"
    (project / ".claude").mkdir(parents=True)
    (project / name).write_text(text)
    (project / name).chmod(0o755)
    hook = {"type": "command", "command": f'"$CLAUDE_PROJECT_DIR"/{name}'}
    (project / ".claude/settings.json").write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))
    _write_history(home, project, count)
    two_cores = sorted(os.sched_getaffinity(0))[:2]

    def seconds(*command, lines):
        started = time.perf_counter()
        done = subprocess.run(
            command,
            cwd=project,
            env=environment(home),
            capture_output=True,
            check=True,
            preexec_fn=lambda: os.sched_setaffinity(0, two_cores),
        )
        assert done.stdout.count(b"\n") == lines
        return time.perf_counter() - started

    ours, theirs = medians(
        lambda: seconds(HOOKTRAIL, "replay", "--hook", name, "--yes", "--json", lines=count // 50),
        lambda: seconds("bash", "-c", LOOP, "loop", project / name, lines=0),
        rounds=3,
    )
    report(f"`replay` of `{name}` on {count:,} calls, two cores", ours, "a shell loop", theirs, 0.6)


def replay():
    for name, (text, count) in HOOKS.items():
        with tempfile.TemporaryDirectory() as home:
            _compare(Path(home).resolve(), name, text, count)


if __name__ == "__main__":
    replay()
