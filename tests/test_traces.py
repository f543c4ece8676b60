"""What `record` and the library's traces store, and what they refuse."""

import asyncio
import json

import pytest

from hooktrail import DecisionLog, query_decisions, record_decision


def with_log(work):
    async def run():
        async with await DecisionLog.open() as log:
            return await work(log)

    return asyncio.run(run())


@pytest.mark.parametrize(
    "bad",
    [
        {"tool_name": None},
        {"tool_name": " "},
        {"parent_id": 5},
        {"parent_id": 0},
        {"parent_id": "d" + "9" * 30},
        {"session_id": 5},
        {"agent_id": b"me"},
        {"rationale": ["why"]},
        {"entity_refs": 5},
        {"entity_refs": [5]},
        {"entity_refs": {"issue": "5"}},
        {"input": {1, 2}},
        {"output": float("nan")},
    ],
    ids=str,
)
def test_a_bad_trace_raises_value_error_and_stores_nothing(home, bad):
    with pytest.raises(ValueError):
        with_log(lambda log: record_decision(log, **{"tool_name": "x", **bad}))
    assert home.sql("SELECT * FROM decisions") == []


@pytest.mark.parametrize(
    "bad",
    [{"limit": "5"}, {"limit": -1}, {"tool": 5}, {"entity": ["a"]}, {"agent_id": 5}, {"since": []}, {"until": "x"}],
    ids=str,
)
def test_a_bad_query_raises_value_error(bad):
    with pytest.raises(ValueError):
        with_log(lambda log: query_decisions(log, **bad))


def test_a_path_is_no_log():
    for call in (query_decisions("a.db"), record_decision("a.db", tool_name="x")):
        with pytest.raises(ValueError, match="DecisionLog"):
            asyncio.run(call)


RECORD = (
    *("record", "--tool", "deploy", "--input", '{"a": {"password": ["hunter2"]}}', "--output", '"PASS=hunter2"'),
    *("--rationale", "The password is hunter2", "--entity", "url:https://me:hunter2@host"),
    *("--entity", "order:q7Zk2LpX9vRt", "--entity", "secret:db", "--json"),
)


def test_record_masks_before_it_stores(home):
    trace = json.loads(home.run(*RECORD).stdout)
    assert trace["entity_refs"] == ["url:https://me:[masked]@host", "order:q7Zk2LpX9vRt", "secret:db"]
    assert "hunter2" not in str(home.sql("SELECT * FROM decisions"))


def test_record_can_be_told_not_to_mask(home):
    home.run(*RECORD, "--no-mask")
    assert str(home.sql("SELECT * FROM decisions")).count("hunter2") == 4


def test_record_refuses_a_large_trace(home):
    refusal = home.run("record", "--tool", "x", "--input", json.dumps("x" * 70_000), status=2).stderr
    assert ("limit is 65,536" in refusal, home.ledger.exists()) == (True, False)
