"""The input that a hook put in a call's place, which is what the rules then see."""

from hooktrail.claude.answers import read_answer
from hooktrail.claude.hook_events import PRE_TOOL_USE
from hooktrail.model.events import Body, Event
from hooktrail.values import as_object, as_text


def is_rewritten(call: Event) -> bool:
    return any(run.rewrite and run.event == PRE_TOOL_USE for run in call.runs)


def final_input(body: Body) -> dict[str, object]:
    """The last hook's rewrite, or the agent's own input where there is none."""
    found: dict[str, object] = body.input
    for record in body.raw:
        run = as_object(record.get("attachment"))
        if run.get("type") == "hook_success" and run.get("hookEvent") == PRE_TOOL_USE:
            hook = {"command": as_text(run.get("command"))}
            found = read_answer(PRE_TOOL_USE, 0, as_text(run.get("stdout")), "", hook=hook).rewrite or found
    return found
