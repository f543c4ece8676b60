"""What users have stored must open in every later release. These literals are that data: never edit one."""

import json

TRACE_V1 = (
    '{"input": {"title": "x"}, "output": null, "rationale": "Why", "entity_refs": ["issue:TRL-5"],'
    ' "parent_id": null, "agent_id": "dev"}'
)
WRAP_V1 = (
    '{"command": "./guard.sh", "hook_status": "crashed", "agent_id": "a1", "tool_use_id": "toolu_1",'
    ' "summary": "src/a.py", "entity_refs": ["file:src/a.py"], "duration_ms": 12, "exit_code": 127}'
)
INSTALLED_V1 = [
    "hook_='echo '\"'\"'a b'\"'\"''; test -x ~/.hooktrail/hooktrail && exec ~/.hooktrail/hooktrail wrap"
    ' -- "$hook_"; eval "$hook_"',
    "~/.hooktrail/hooktrail hook 2>/dev/null || true",
]


def test_rows_of_format_1(home):
    home.row(source="hooktrail", kind="trace", event="Trace", action="note", message=None, detail=TRACE_V1)
    home.row(source="hooktrail", kind="guard.sh", action="note", detail=WRAP_V1)
    trace, run = home.entries()
    assert (trace.input, trace.rationale, trace.entity_refs, trace.agent_id) == (
        '{"title": "x"}',
        "Why",
        ["issue:TRL-5"],
        "dev",
    )
    assert (run.command, run.hook_status, run.tool_use_id, run.summary, run.duration_ms) == (
        "./guard.sh",
        "crashed",
        "toolu_1",
        "src/a.py",
        12,
    )


def test_settings_installed_in_format_1(home):
    groups = [{"hooks": [{"type": "command", "command": command}]} for command in INSTALLED_V1]
    path = home.settings({"hooks": {"Stop": groups}}, "user")
    home.run("uninstall")
    assert json.loads(path.read_text()) == {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo 'a b'"}]}]}
    }
