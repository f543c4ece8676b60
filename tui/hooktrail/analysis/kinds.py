"""Kinds of entry. Each is defined here alone, for Python and for SQL."""

from hooktrail.claude.hook_events import GATE_EVENTS, TOOL_EVENTS
from hooktrail.model.condition import AllOf, AnyOf, Has, Is, Not
from hooktrail.model.entry import FAULTS
from hooktrail.model.enums import Action, Outcome

BLOCK = Is("action", (Action.BLOCK,))
PROBLEM = AnyOf(BLOCK, Is("hook_status", FAULTS))
STOPS_CALL = AllOf(BLOCK, Is("event", GATE_EVENTS))  # a verdict against a call that has yet to run
ABOUT_A_CALL = AnyOf(Has("tool_digest"), Has("tool_use_id"), Is("event", TOOL_EVENTS))
PLAIN = AllOf(Is("action", (Action.ALLOW,)), Not(Is("outcome", (Outcome.PENDING, Outcome.INTERRUPTED))))

is_problem = PROBLEM.holds
stops_call = STOPS_CALL.holds
is_about_a_call = ABOUT_A_CALL.holds
