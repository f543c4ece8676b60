"""A past call's input, as the permission rules saw it."""

from typing import Any

from hooktrail.claude.calls import without_bodies
from hooktrail.claude.rewrites import final_input, is_rewritten
from hooktrail.model.call import Call
from hooktrail.service.calls import bodies, judged_input
from hooktrail.service.history import History


def input_for_rules(history: History, call: Call) -> dict[str, Any]:
    if is_rewritten(call.event) and (rewritten := final_input(next(bodies(history, [call])))):
        return without_bodies(rewritten)
    return judged_input(history, call)
