"""What the reader makes of modes, titles, paths, hooks' records and cancelled calls, on small transcripts."""

import json
import random

import pytest

from hooktrail.analysis.kinds import effect_of
from hooktrail.claude.calls import gist
from hooktrail.ledger.digest import digest_or_none
from hooktrail.ledger.quick_digest import quick_digest
from hooktrail.masking import mask_secrets
from support import REFUSAL

STOPPED = "The user doesn't want to take this action right now."


def progress(session, call, event="PreToolUse", command="guard.sh"):
    session.line("progress", 5, toolUseID=call, data={"type": "hook_progress", "hookEvent": event, "command": command})


def wrapped_row(session, call, action, command="guard.sh", message="Careful."):
    detail = json.dumps({"tool_use_id": call, "command": command, "hook_status": "ok"})
    return session.row(call, action, source="hooktrail", kind=command, detail=detail, message=message)


def slash(name):
    return f"<command-name>{name}</command-name>\n<command-args></command-args>"


def test_each_call_has_the_mode_of_its_moment(home):
    session = home.transcript()
    session.ran("before any prompt")
    session.prompt(permissionMode="acceptEdits")
    session.ran("first")
    session.ran(tool="EnterPlanMode", why="x")
    session.ran("planning")
    session.ran(tool="ExitPlanMode", plan="# Do it")
    session.ran("doing")
    session.line("permission-mode", permissionMode="auto")
    session.ran("last")
    modes = [None, "acceptEdits", "acceptEdits", "plan", "plan", "acceptEdits", "auto"]
    assert [entry.mode for entry in home.entries()] == modes


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ([slash("/review"), None, "Thanks"], "/review"),
        ([slash("/model"), "Fix the cart", None], "Fix the cart"),
        ([slash("/clear"), slash("/init"), None], "/init"),
        ([slash("/model")], "/model"),
    ],
)
def test_a_command_that_sets_the_model_to_work_is_the_title(home, said, title):
    session = home.transcript()
    for text in said:
        if text is None:
            session.reply()
        else:
            session.prompt(text)
    assert [one["title"] for one in home.json("sessions")] == [title]


def test_questions_and_plans_are_summed_up_in_their_own_words():
    assert gist({"questions": [{"question": "Which one?"}, {"question": "Why?"}]}, []) == "Which one? (and 1 more)"
    assert gist({"plan": "\n## Split the cart\n\nFirst…"}, []) == "Split the cart"
    assert gist({"questions": [7], "plan": 7}, []) == "questions=… plan=…"


@pytest.mark.parametrize(("project", "path"), [("/Users/ann/shop", "/Users/ann/notes"), ("/srv/gone", "~/notes")])
def test_another_machines_home_is_not_ours(home, project, path):
    home.transcript(project=project).ran(tool="Read", file_path="~/notes")
    assert [entry.summary for entry in home.entries()] == [path]


def test_siblings_of_a_refused_call_are_cancelled_and_a_later_refusal_is_not(home):
    session = home.transcript()
    calls = [session.call("a"), session.call("b"), session.call("c")]
    for call, text in zip(calls, [REFUSAL, REFUSAL, STOPPED], strict=True):
        session.result(call, text, True)
    session.result(session.call("d"), REFUSAL, True)
    fates = [("blocked", None), ("interrupted", True), ("interrupted", True), ("blocked", None)]
    assert [(entry.outcome, entry.is_skipped) for entry in home.entries()] == fates


def test_the_wait_leaves_out_earlier_siblings_and_the_calls_own_run(home):
    session = home.transcript()
    first, second = session.call("a"), session.call("b")
    session.result(first, after=60_000)
    session.line("call-started", 41_000, toolUseId=second)
    session.result(second, after=9000, permissionDecision={"decision": "accept", "source": "user_temporary"})
    session.result(session.call("c"), permissionDecision={"decision": "accept", "source": "user_temporary"})
    assert [entry.waited_ms for entry in home.entries()] == [None, 41_000, None]


@pytest.mark.parametrize(
    ("tool", "error", "is_followed", "fate"),
    [
        ("Bash", "Commits need a ticket", False, ("blocked", True, None)),
        ("Bash", "Something odd", True, ("failed", None, None)),
        ("Bash", "Exit code 1\nCommits need a ticket", False, ("failed", None, None)),
        ("Bash", "spawn /bin/zsh ENOENT", False, ("failed", None, None)),
        ("Bash", "Command timed out after 2m", False, ("failed", None, None)),
        ("WebFetch", "Could not fetch that", False, ("failed", None, True)),
        ("Edit", "<tool_use_error>File has not been read yet.</tool_use_error>", False, ("failed", None, None)),
    ],
)
def test_a_bare_denial_is_inferred_and_a_failure_is_not(home, tool, error, is_followed, fate):
    session = home.transcript()
    progress(session, call := session.call(tool=tool))
    session.result(call, error, True)
    if is_followed:
        progress(session, call, "PostToolUseFailure")
    assert {(entry.outcome, entry.is_inferred, entry.is_unclear) for entry in home.entries()} == {fate}


def test_of_several_listed_hooks_none_is_blamed_or_cleared(home):
    session = home.transcript()
    call = session.call()
    for command in ("guard.sh", "audit.sh", "callback"):
        progress(session, call, command=command)
    session.result(call, "Not here", True)
    told = [(entry.kind, entry.action, effect_of(entry)) for entry in home.entries()]
    assert told == [("hook", "block", "block"), ("guard.sh", "note", None), ("audit.sh", "note", None)]


def test_a_listed_run_and_its_recorded_row_are_one_entry(home):
    session = home.transcript()
    progress(session, call := session.call())
    row = wrapped_row(session, call, "warn")
    session.result(call)
    assert [entry.id for entry in home.entries()] == [row]


def test_a_masked_row_is_still_its_hooks_and_takes_the_fuller_words(home):
    session = home.transcript()
    command = "guard.sh --token=abcd1234efgh5678"
    row = wrapped_row(session, call := session.call(), "block", mask_secrets(command), message="No [quoted] here")
    session.result(call, f"PreToolUse:Bash hook error: [{command}]: No print calls here\n", True)
    assert [(entry.id, entry.message) for entry in home.entries()] == [(row, "No print calls here")]


def test_a_stored_block_that_the_client_ignored_is_not_a_block(home):
    session = home.transcript()
    row = wrapped_row(session, call := session.call(), "block")
    session.hook("non_blocking_error", call, stdout='{"decision": "deny"}', stderr="Validation failed", exitCode=0)
    session.result(call)
    assert [(one.id, one.action, one.mistake) for one in home.entries()] == [(row, "note", "wrong-value")]


def test_a_shells_error_that_blocks_is_kept_as_evidence(home):
    home.transcript().blocked(said="[/h/typo.sh]: /h/typo.sh: 3: Syntax error: end of file unexpected\n")
    assert [(one.kind, one.exit_code, one.breakage) for one in home.entries()] == [("typo.sh", 2, "syntax-error")]


def test_the_quick_digest_is_the_digest():
    rng = random.Random(1)
    letters = [*map(chr, range(0x82)), "\u2028", "é", "\uffff", "😀"]
    values = [True, None, 0, -7, 2**53 - 1, 2**53, 1.5, 1e21, ["a"], {"b": 1}, "\ud800"]

    def text():
        return "".join(rng.choices(letters, k=rng.randrange(5)))

    for _ in range(3000):
        arguments = {text(): text() if rng.random() < 0.8 else rng.choice(values) for _ in range(rng.randrange(4))}
        assert quick_digest("Bash", arguments).hex() == (digest_or_none("Bash", arguments) or "")
