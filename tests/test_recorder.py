"""`hook`, `wrap` and `install`, as real processes."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hooktrail import tool_digest
from hooktrail.claude.installed import installed_original, wrapped
from support import HOOKTRAIL, eventually, wired
from terminal import Terminal

GUARD = "case \"$(cat)\" in *'rm -rf'*) echo 'No.' >&2; exit 2 ;; esac"


def payload(command="ls", event="PreToolUse", **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "toolu_1"}
    return json.dumps({"session_id": "s", "hook_event_name": event, "cwd": os.getcwd(), **call, **fields})


def shell(command, text):
    """As the client runs a hook."""
    done = subprocess.run(["/bin/sh", "-c", command], input=text, capture_output=True, text=True, timeout=30)
    return done.returncode, done.stdout, done.stderr


def commands(path, event):
    return [hook["command"] for group in json.loads(path.read_text())["hooks"][event] for hook in group["hooks"]]


def test_hook_beats_in_silence(home):
    for _ in range(2):
        done = home.run("hook", input=payload(event="Stop"))
        assert done.stdout + done.stderr == ""
    assert home.sql("SELECT session_id, event, count FROM dispatch_heartbeats") == [("s", "Stop", 2)]


@pytest.mark.parametrize(
    ("words", "text"),
    [([], ""), ([], "{"), ([], "[]"), ([], "{}"), (["--what"], "x"), (["--db", "/proc/none/x"], payload())],
)
def test_hook_always_exits_0(home, words, text):
    done = home.run("hook", *words, input=text)
    assert (done.stdout + done.stderr, home.ledger.exists()) == ("", False)


def test_hook_does_not_hide_another_dispatchers_silence(home):
    home.settings(wired("PreToolUse", "uvx capt-hook run PreToolUse"))
    for event in ("PreToolUse", "Stop"):
        home.run("hook", input=payload(event=event))
    assert home.sql("SELECT event FROM dispatch_heartbeats") == [("Stop",)]


def test_what_runs_on_every_call_imports_almost_nothing(home):
    for words in (["hook"], ["wrap", "--", "true"]):
        imported = home.run(*words, input=payload(), env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        names = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
        assert "sqlite3" in names
        assert not names & {"click", "msgspec", "asyncio", "dataclasses", "subprocess", "rich", "rfc8785"}


@pytest.mark.parametrize("status", [0, 1, 2, 77])
def test_wrap_passes_everything_through(status):
    data = os.urandom(3_000_000)
    done = subprocess.run(
        [HOOKTRAIL, "wrap", "--", "sh", "-c", f"cat; printf '\\377e' >&2; exit {status}"],
        input=data,
        capture_output=True,
    )
    assert (done.returncode, done.stdout == data, done.stderr) == (status, True, b"\xffe")


def test_wrap_records_a_hook_that_never_reads_its_input(home):
    home.run("wrap", "--", "true", input=payload("x" * 500_000))
    assert [(entry.action, entry.tool_digest) for entry in home.entries()] == [
        ("allow", tool_digest("Bash", {"command": "x" * 500_000}))
    ]


def test_wrap_does_not_wait_for_what_the_hook_left_running(home):
    with subprocess.Popen(
        [HOOKTRAIL, "wrap", "--", "(until test -e go; do sleep 0.05; done; echo late) &"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    ) as process:
        assert process.wait(20) == 0
        (home.project / "go").touch()
        assert process.stdout.read() == b"late\n"


@pytest.mark.parametrize(
    ("command", "status"),
    [("trap 'exit 9' TERM; echo up; while :; do sleep 0.05; done", 9), ("echo up; exec sleep 60", -signal.SIGTERM)],
)
def test_wrap_passes_signals_both_ways(home, command, status):
    with subprocess.Popen([HOOKTRAIL, "wrap", "--", command], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(payload().encode()), process.stdin.close()
        assert process.stdout.readline() == b"up\n"
        process.terminate()
        assert process.wait(20) == status


def test_wrap_never_blocks_for_its_own_reasons(home):
    assert "needs a command" in home.run("wrap", status=1).stderr
    home.run("wrap", "--", "no-such-program", "x", status=127)


def say(**output):
    return f"echo '{json.dumps(output)}'"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("true", ("allow", None, "ok")),
        ("echo No >&2; exit 2", ("block", "No", "ok")),
        ("echo boom >&2; exit 1", ("note", "boom", "crashed")),
        (say(decision="block", reason="No"), ("block", "No", "ok")),
        (
            say(hookSpecificOutput={"permissionDecision": "deny", "permissionDecisionReason": "No"}),
            ("block", "No", "ok"),
        ),
        (say(hookSpecificOutput={"decision": {"behavior": "deny", "message": "No"}}), ("block", "No", "ok")),
        (
            say(hookSpecificOutput={"permissionDecision": "ask", "permissionDecisionReason": "Sure?"}),
            ("warn", "Sure?", "ok"),
        ),
        (say(hookSpecificOutput={"additionalContext": "Hint"}), ("nudge", "Hint", "ok")),
        (say(hookSpecificOutput={"updatedInput": {"command": "x"}}), ("note", "Rewrote the call", "ok")),
    ],
    ids=range(9),
)
def test_wrap_records_the_verdict(home, command, verdict):
    home.run("wrap", "--", command, input=payload(), status=None)
    (entry,) = home.entries()
    assert (entry.action, entry.message, entry.hook_status) == verdict
    assert (entry.tool_use_id, entry.attribution, entry.summary, entry.duration_ms >= 0) == (
        "toolu_1",
        "exact",
        "ls",
        True,
    )


def test_a_wrapped_verdict_and_the_transcripts_are_one_entry(home):
    session, guard = home.transcript(), home.script("guard.sh", GUARD)
    call = session.call("rm -rf x")
    home.run("wrap", "--", guard, input=payload("rm -rf x", session_id=session.id, tool_use_id=call), status=2)
    session.result(call, f"PreToolUse:Bash hook error: [{wrapped(guard)}]: No.\n", True)
    assert [(e.id, e.kind, e.attribution, e.outcome) for e in home.entries()] == [
        ("decision:d1", "guard.sh", "exact", "blocked")
    ]


def test_wrap_stores_no_secret_body_or_prompt(home):
    token = "ghp_" + "a1" * 18
    home.run("wrap", "--", "cat >&2; exit 2", input=payload(f"curl -H 'Authorization: Bearer {token}' x"), status=2)
    home.run(
        "wrap", "--", "true", input=payload(tool_name="Write", tool_input={"file_path": "a.txt", "content": "the body"})
    )
    home.run("wrap", "--", "true", input=payload("cat <<E >a\nthe body\nE"))
    prompt = json.dumps({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "the body"})
    home.run("wrap", "--", "printf 'Refused: the %s' body >&2; exit 2", input=prompt, status=2)
    stored = str(home.sql("SELECT * FROM decisions"))
    assert (stored.count("'hooktrail'"), token in stored, "the body" in stored) == (4, False, False)


def test_wrap_loses_no_row_to_the_unique_key(home):
    code = "import time; time.time = lambda: 5; from hooktrail.__main__ import main; main()"
    for _ in range(3):
        subprocess.run([sys.executable, "-c", code, "wrap", "--", "true"], input=payload().encode(), check=True)
    assert home.sql("SELECT ts_ms FROM decisions") == [(5000,), (5001,), (5002,)]


@pytest.mark.parametrize("trouble", ["BEGIN IMMEDIATE", "CREATE TABLE foreign_one (x)"])
def test_the_verdict_stands_when_recording_fails(home, trouble):
    home.row()
    with closing(sqlite3.connect(home.ledger, isolation_level=None)) as db:
        db.execute(trouble)
        assert home.run("wrap", "--", GUARD, input=payload("rm -rf x"), status=2).stderr == "No.\n"
        assert home.run("hook", input=payload()).stderr == ""
        assert db.execute("SELECT count(*) FROM decisions").fetchone() == (1,)
    if trouble == "BEGIN IMMEDIATE":  # both are stored once the lock is gone
        eventually(lambda: home.sql("SELECT count(*) FROM decisions, dispatch_heartbeats") == [(2,)])


def test_many_hooks_at_once_lose_nothing(home):
    commands = [[HOOKTRAIL, "wrap", "--", "true"], [HOOKTRAIL, "hook"]] * 25
    (sent := home.path / "payload.json").write_text(payload())
    running = []
    for command in commands:
        with sent.open() as stdin:
            running.append(subprocess.Popen(command, stdin=stdin))
    assert {process.wait(60) for process in running} == {0}
    eventually(lambda: home.sql("SELECT count(*), max(count) FROM decisions, dispatch_heartbeats") == [(25, 25)])


@given(st.text(min_size=1))
def test_any_command_can_be_unwrapped(command):
    assert installed_original(wrapped(command)) == command


SETTINGS = {
    "model": "größe",
    "hooks": {
        **wired("PreToolUse", GUARD, "Bash", timeout=5)["hooks"],
        "Stop": [],
        "WorktreeCreate": [{"hooks": [{"type": "command", "command": "x"}]}],
    },
    "z": 1.5,
}


@pytest.mark.parametrize("scope", ["user", "project", "local"])
def test_install_records_and_uninstall_restores(home, scope):
    path = home.settings(SETTINGS, scope)
    path.write_bytes(
        original := b"\xef\xbb\xbf"
        + json.dumps(SETTINGS, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode()
    )
    assert "+" in home.run("install", "--scope", scope, "--dry-run").stdout
    assert (path.read_bytes(), (home.path / ".hooktrail").exists()) == (original, False)
    home.run("install", "--scope", scope)
    installed = path.read_bytes()
    assert str(home.path).encode() not in installed and sys.prefix.encode() not in installed
    assert "needs no change" in home.run("install", "--scope", scope).stdout
    assert path.read_bytes() == installed
    hooks = json.loads(installed)["hooks"]
    guard, beat = (group["hooks"][0] for group in hooks["PreToolUse"])
    assert (guard["timeout"], hooks["WorktreeCreate"]) == (5, SETTINGS["hooks"]["WorktreeCreate"])
    assert [shell(hook["command"], payload("rm -rf x")) for hook in (guard, beat)] == [(2, "", "No.\n"), (0, "", "")]
    assert home.sql("SELECT action, count FROM decisions, dispatch_heartbeats") == [("block", 1)]
    home.run("uninstall", "--scope", scope)
    assert path.read_bytes() == original


@pytest.mark.parametrize("data", [{}, {"hooks": {}}, {"a": None}, wired("Stop", "capt-hook run Stop")])
def test_uninstall_leaves_no_trace(home, data):
    path = home.settings(data, "user")
    home.run("install")
    assert len(commands(path, "Stop")) == 1
    home.run("uninstall")
    assert json.loads(path.read_text()) == data


@pytest.mark.parametrize("gone", ["launcher", "python"])
def test_with_hooktrail_gone_a_guard_still_guards_and_nothing_else_blocks(home, gone):
    path = home.settings(SETTINGS, "user")
    home.run("install")
    launcher = home.path / ".hooktrail/hooktrail"
    if gone == "launcher":
        shutil.rmtree(launcher.parent)
    else:
        launcher.write_text(launcher.read_text().replace(sys.executable, "/gone/python"))
    guard, beat = commands(path, "PreToolUse")
    assert [shell(guard, payload("rm -rf x")), shell(guard, payload()), shell(beat, payload())] == [
        (2, "", "No.\n"),
        (0, "", ""),
        (0, "", ""),
    ]
    assert not home.ledger.exists()


def test_a_symlink_stays_one_and_the_file_keeps_its_mode(home):
    path = home.settings(SETTINGS, "user")
    real = path.rename(home.path / "dotfiles.json")
    real.chmod(0o644)
    path.symlink_to(real)
    home.run("install")
    assert (path.is_symlink(), real.stat().st_mode & 0o777, "hooktrail" in real.read_text()) == (True, 0o644, True)


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"a": 1,\n // no\n}', "line 2"), ('{"a": 1, "a": 2}', "'a' twice"), ('{"hooks": []}', "`hooks` is not")],
)
def test_a_file_that_cannot_be_kept_whole_is_refused(home, text, words):
    path = home.settings(text, "user")
    assert words in home.run("install", status=2).stderr
    assert path.read_text() == text


def test_a_command_in_two_files_is_not_made_to_run_twice(home):
    home.settings(wired("Stop", "gate.sh"), "user")
    path = home.settings(wired("Stop", "gate.sh"))
    assert "gate.sh is not wrapped" in home.run("install", "--scope", "project").stdout
    assert commands(path, "Stop")[0] == "gate.sh"


@pytest.mark.parametrize("answer", ["n", "y"])
def test_on_a_terminal_it_asks_first(home, answer):
    path = home.settings({}, "user")
    with Terminal([HOOKTRAIL, "install"], home.path) as terminal:
        terminal.seen("Make this change?")
        terminal.type(answer + "\n")
        eventually(lambda: terminal.rest(0.01) or terminal.process.poll() is not None)
    assert ("hooktrail" in path.read_text()) == (answer == "y")
