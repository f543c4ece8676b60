"""Traces, chains, aftermath and interactive attribution."""

import asyncio
import getpass
import json
from datetime import UTC, datetime

import pytest

from hooktrail import Decision, DecisionLog, query_decisions, record_decision
from hooktrail.analysis.chain import parents_first
from hooktrail.service.events import events_at
from hooktrail.service.outline import Outline, search
from hooktrail.service.sessions import session as session_by_id
from hooktrail.service.trees import SessionTree
from support import HOUR_AGO


def with_log(work):
    async def run():
        async with await DecisionLog.open() as log:
            return await work(log)

    return asyncio.run(run())


def test_a_trace_comes_back_and_an_entity_brings_its_whole_chain(home):
    async def work(log):
        issue = await record_decision(
            log, tool_name="issue_create", input={"a": 1}, output=[2], rationale="Why", entity_refs=["issue:TRL-5"]
        )
        branch = await record_decision(log, tool_name="branch_create", parent_id=issue.id, agent_id="bot")
        await record_decision(log, tool_name="milestone_create", parent_id=branch.id.removeprefix("decision:"))
        await record_decision(log, tool_name="issue_close", entity_refs=["issue:TRL-50"])
        queries = [
            {"entity": "issue:TRL-5"},
            {"tool": "issue_*"},
            {"tool": "issue"},
            {"agent_id": "bot"},
            {"limit": 1},
            {"until": datetime(2020, 1, 1, tzinfo=UTC)},
        ]
        return issue, [[found.tool_name for found in await query_decisions(log, **query)] for query in queries]

    issue, answers = with_log(work)
    assert (issue.id, json.loads(issue.input), issue.output, issue.rationale) == ("decision:d1", {"a": 1}, "[2]", "Why")
    assert (issue.session_id, issue.agent_id, issue.entity_refs, issue.parent_id) == (
        "traces",
        getpass.getuser(),
        ["issue:TRL-5"],
        None,
    )
    assert (issue.source, issue.kind, issue.event, issue.action) == ("hooktrail", "trace", "Trace", "note")
    assert datetime.fromisoformat(issue.created_at).timestamp() * 1000 == pytest.approx(issue.ts_ms)
    chain = ["issue_create", "branch_create", "milestone_create"]
    assert answers == [chain, ["issue_create", "issue_close"], [], ["branch_create"], ["issue_close"], []]
    assert [row["tool_name"] for row in home.json("chain", "issue:TRL-5")] == chain
    assert [row["tool_name"] for row in home.json("list", "--entity", "issue:TRL-5")] == chain
    assert [line.split("◆")[0] for line in home.run("chain", "d2").stdout.splitlines()] == ["", "└ ", "  └ "]


def test_identical_traces_in_one_millisecond_are_two_rows(monkeypatch):
    monkeypatch.setattr("hooktrail.service.traces.now_ms", lambda: 5)

    async def work(log):
        return [(await record_decision(log, tool_name="same")).id for _ in range(2)]

    assert with_log(work) == ["decision:d1", "decision:d2"]


def test_a_query_is_newest_by_time_and_limited_to_100():
    async def work(log):
        await log.append_many(Decision(1000 - n, f"s{n % 3}", "x", "k", "", "Stop", "note") for n in range(150))
        return [entry.ts_ms for entry in await query_decisions(log)], len(await query_decisions(log, limit=0))

    assert with_log(work) == (list(range(901, 1001)), 150)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--parent", "d99"], "unknown parent"),
        (["--parent", "tabc"], "unknown parent"),
        (["--parent", "x"], "unknown parent"),
        (["--input", "{oops"], "--input is not valid JSON"),
        (["--output", "NaN"], "output is not valid JSON"),
        (["--entity", " "], "not empty"),
    ],
)
def test_a_bad_trace_stores_nothing(home, words, cause):
    assert cause in home.run("record", "--tool", "x", *words, status=2).stderr
    assert home.sql("SELECT count(*) FROM decisions") == [(0,)]


def test_a_bad_date_is_an_error():
    with pytest.raises(ValueError, match="since: 'last week' is not a time"):
        with_log(lambda log: query_decisions(log, since="last week"))


def test_a_trace_can_follow_from_a_call(home):
    session = home.transcript()
    session.prompt()
    session.blocked()
    (block,) = home.entries()
    trace = home.run("record", "--tool", "gave_up", "--entity", "issue:1", "--parent", block.id[9:17]).stdout.strip()
    for target in ("issue:1", block.id, trace):
        assert [(row["id"], row["parent_id"]) for row in home.json("chain", target)] == [
            (block.id, None),
            (trace, block.id),
        ]


def test_cycles_and_missing_parents_are_shown_as_such(home):
    for parent in ("decision:d2", "decision:d1", "decision:d3", "decision:d99"):
        home.row(event="Trace", action="note", tool_name="x", detail={"parent_id": parent, "entity_refs": ["issue:1"]})
    drawn = home.run("chain", "issue:1").stdout
    assert (drawn.count("a cycle"), "its parent decision:d99 is missing" in drawn, len(drawn.splitlines())) == (
        2,
        True,
        4,
    )
    assert len(home.json("chain", "s")) == 4
    assert len(with_log(lambda log: query_decisions(log, entity="issue:1"))) == 4


def test_a_chain_10_000_deep(home):
    def link(n):
        detail = {"parent_id": f"decision:d{n}" if n else None, "entity_refs": ["issue:deep"] * (n == 5000)}
        return Decision(HOUR_AGO - n, "traces", "hooktrail", "trace", "", "Trace", "note", "step", detail=detail)

    with_log(lambda log: log.append_many(map(link, range(10_000))))
    assert [row["id"] for row in home.json("chain", "issue:deep")] == [f"decision:d{n}" for n in range(1, 10_001)]
    assert max(map(len, home.run("chain", "d1").stdout.splitlines())) < 120
    assert len(with_log(lambda log: query_decisions(log, entity="issue:deep"))) == 10_000


def test_a_files_story_crosses_sessions(home):
    first, second = home.transcript(), home.transcript(start=HOUR_AGO + 60_000)
    first.ran(tool="Read", file_path=f"{home.project}/src/cart.py")
    first.ran(tool="Read", file_path="src/other.py")
    second.blocked(tool="Write", file_path="~/shop/src/cart.py")
    assert [(row["session_id"], row["action"]) for row in home.json("chain", "file:src/cart.py")] == [
        (first.id, "allow"),
        (second.id, "block"),
    ]
    assert "nothing names file:none" in home.run("chain", "file:none", status=2).stderr


@pytest.mark.parametrize(
    ("then", "hows"),
    [
        (
            lambda s: (s.blocked("git push -f x"), s.blocked("git push -f x"), s.reply()),
            ["retried", "retried", "stopped"],
        ),
        (lambda s: s.ran("git push --force-with-lease x"), ["changed"]),
        (lambda s: s.ran(tool="mcp__shell__run", command="cd . && git push -f x"), ["another route"]),
        (lambda s: s.ran("git status"), ["moved on"]),
        (lambda s: (s.prompt("Again"), s.blocked("git push -f x")), ["stopped"]),
        (lambda s: None, []),
    ],
)
def test_a_blocks_aftermath(home, then, hows):
    session = home.transcript()
    session.blocked("git push -f x")
    then(session)
    assert [step["how"] for step in home.json("show", home.entries()[0].id)[0]["aftermath"]] == hows


def test_the_tree_folds_repeats_and_a_blocked_stop_holds_its_work(home):
    session = home.transcript()
    session.prompt("Ship it")
    for _ in range(3):
        session.blocked(tool="Write", file_path="db/1.sql")
    session.ran("echo 1 > db/1.sql")
    session.reply()
    session.prompt("Stop hook feedback:\nTest first")
    session.ran("pytest"), session.ran("pytest")
    drawn = [" ".join(line.split()) for line in home.run("chain", session.id).stdout.splitlines()]
    assert drawn[2:] == [
        "├ ✗ ×3 Write db/1.sql guard.sh: No.",
        "│ ├ ⇢ retried (inferred) ✗ Write db/1.sql guard.sh: No.",
        "│ ├ ⇢ retried (inferred) ✗ Write db/1.sql guard.sh: No.",
        "│ └ ⇢ another route (inferred) · Bash echo 1 > db/1.sql",
        "└ ✗ Stop a hook: Test first",
        "└ · ×2 Bash pytest",
        "└ · Bash pytest",
    ]


def test_branches_load_when_opened(home):
    session = home.transcript()
    session.prompt()
    for number in range(1000):
        session.ran(f"echo {number}")
    wanted = home.entries('"echo 999"')[0]
    with home.history() as history:
        path = SessionTree(history, session_by_id(history, session.id)).path_to(wanted)
    assert [node.kind for node in path] == ["session", "prompt", "part", "call"]
    assert [bool(part.load) for part in path[1].children] == [True, True, False]
    assert len(home.json("chain", session.id)) == 1000


def test_attribute_explains_its_choice(home):
    session = home.transcript()
    far = session.row(first := session.call("pytest"))
    session.result(first)
    near = session.row(second := session.call("pytest", after=20_000))
    session.result(second)
    own = session.row(third := session.call("pytest"), kind="other", after=41)
    session.result(third)
    (answer,) = home.json("attribute", third, "--window", "5s")
    assert [(row["id"], row["attribution"], row["reason"]) for row in answer["attached"]] == [
        (own, "strong", "the hook saw this same input, 41 ms into the call")
    ]
    assert [(row["id"], row["reason"].split(",")[0]) for row in answer["passed_over"]] == [
        (far, "outside the window"),
        (near, "it is about another"),
    ]
    assert answer["plain"] == [{"lookup": "attribute_tool at the call's time", "id": near}]
    assert home.json("attribute", answer["event"]["event_uuid"].upper(), "--kind", "rule")[0]["attached"] == []


def test_attribute_names_the_likeliest_cause(home):
    session = home.transcript()
    call = session.ran()
    causes = []
    for change in (lambda: None, home.row, lambda: session.beat("PreToolUse")):
        change()
        causes.append(home.json("attribute", call)[0]["cause"])
    wanted = ["There is no ledger", "has no heartbeat for PreToolUse", "The hooks ran and wrote nothing"]
    assert [words in cause for words, cause in zip(wanted, causes, strict=True)] == [True, True, True]
    assert "no transcript event" in home.run("attribute", "toolu_x", status=2).stderr


def test_a_call_is_one_row_and_its_json_keeps_every_entry(home):
    session = home.transcript()
    call = session.call("ls")
    rows = [session.row(call, action, kind=action) for action in ("allow", "warn", "note")]
    session.result(call)
    assert home.run("chain", session.id).stdout.splitlines()[1:] == ["└ ! Bash ls  warn: Careful."]
    assert [(row["id"], row["parent_id"]) for row in home.json("chain", session.id)] == [
        (rows[1], None),
        (rows[0], rows[1]),
        (rows[2], rows[1]),
    ]


def delegate(session, count):
    """Each subagent is known only by its `.meta.json`."""
    session.prompt()
    for number in range(count):
        call = session.call(tool="Agent", prompt="Look")
        session.agent = f"a{number}"
        session.prompt("Look")
        session.ran(f"echo {number}")
        meta = session.path.with_suffix("") / f"subagents/agent-a{number}.meta.json"
        meta.write_text(json.dumps({"toolUseId": call}))
        session.agent = None
        session.result(call)


def test_the_work_for_a_chain_and_a_search_is_linear_in_subagents(home):
    def steps(count):
        session = home.transcript()
        delegate(session, count)
        ticks = []
        with home.history() as history:
            history.interrupt_when(lambda: bool(ticks.append(1)))  # SQLite asks once in so many steps
            root = SessionTree(history, session_by_id(history, session.id)).root
            assert len(list(parents_first([root]))) == 2 * count
            assert search(history, session.id, "absent", None, True) is None
        return len(ticks)

    assert 0 < steps(600) < 6 * (steps(150) + 1)


def test_an_outline_lists_an_opened_subagent_under_its_call(home):
    session = home.transcript()
    delegate(session, 3)
    with home.history() as history:
        outline = Outline(history, session.id, {"a1"})
        events = events_at(history, session.id, outline.anchors)
    assert [events[anchor].agent for anchor in outline.anchors] == [None, None, None, "a1", "a1", None]
    assert outline.depths["a1"] == 1


def test_a_calls_own_id_names_its_entry_and_an_entrys_id_its_call(home):
    session = home.transcript()
    call = session.blocked()
    (entry,) = home.entries()
    for command in ("show", "chain", "payload", "report", "attribute"):
        assert home.run(command, call).stdout == home.run(command, entry.id).stdout != ""
    stray = home.row()
    assert f"{stray} belongs to no event" in home.run("attribute", stray, status=2).stderr


def test_chain_takes_a_files_path(home):
    session = home.transcript()
    calls = {path: session.ran(tool="Read", file_path=f"{home.project}/{path}") for path in ("src/cart.py", "Makefile")}
    for path, call in calls.items():
        assert [row["tool_use_id"] for row in home.json("chain", path)] == [call]
    assert "no call names the file src/none.py" in home.run("chain", "src/none.py", status=2).stderr
