"""Each rule's hits and flaws."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from hooktrail.analysis.rules.groups import CallGroups
from hooktrail.analysis.rules.judge import Judge
from hooktrail.analysis.rules.overlaps import Overlaps, is_exception
from hooktrail.analysis.rules.prompts import was_judged
from hooktrail.analysis.rules.written import flaws_as_written
from hooktrail.claude.permissions.compare import allows_arbitrary_code
from hooktrail.claude.rule_secrets import masked_rule
from hooktrail.model.call import Call
from hooktrail.model.permission import Behavior, Rule
from hooktrail.model.rules import CallGroup, Flaw, RuleChange, RuleFlaw, RuleUse

_DEAD = (Flaw.MALFORMED, Flaw.NEVER_CONSULTED)


def rule_uses(
    judge: Judge, groups: CallGroups, project: str, written: Sequence[Rule], why_left_out: Mapping[Rule, str]
) -> list[RuleUse]:
    """One for each written rule. A rule is counted in every project that reads its file."""
    rule_set = judge.engine(project).rule_set
    overlaps = Overlaps(rule_set)
    decided, outranked = _matches(judge, groups, rule_set.rules)
    decided = _with_equal_claims(judge, groups, decided, overlaps, rule_set.rules)
    uses = []
    seen = set()
    for rule in written:
        calls = _calls_in(decided.get(rule, set()))
        flaws = flaws_as_written(rule)
        if rule in why_left_out:
            flaws.append(_flaw(rule, Flaw.NEVER_CONSULTED, why_left_out[rule]))
        if not any(one.flaw in _DEAD for one in flaws):
            flaws += flaws_among_others(rule, overlaps, is_repeat=rule in seen)
            if not calls and rule not in outranked and not is_exception(rule):
                flaws.append(_flaw(rule, Flaw.UNUSED, "it matches no call in the history"))
        uses.append(RuleUse(rule, tuple(flaws), calls))
        seen.add(rule)
    return uses


def _flaw(rule: Rule, flaw: Flaw, reason: str) -> RuleFlaw:
    return RuleFlaw(rule, masked_rule(rule.text), flaw, reason)


def _calls_in(groups: set[CallGroup]) -> tuple[Call, ...]:
    calls = [call for group in groups for call in group.calls if was_judged(call)]
    return tuple(sorted(calls, key=lambda call: call.event.ts_ms))


def _matches(judge: Judge, groups: CallGroups, rules: Sequence[Rule]) -> tuple[dict[Rule, set[CallGroup]], set[Rule]]:
    """The calls that each rule decides a part of, and the allow rules that matched a call but lost."""
    readers = {path: judge.projects_reading(path) for path in {rule.file for rule in rules}}
    touched = {group for rule in rules for group in groups.touched_by(rule, readers[rule.file])}
    decided: dict[Rule, set[CallGroup]] = defaultdict(set)
    outranked: set[Rule] = set()
    for group in touched:
        ruling = judge.ruling(group)
        outranked.update(ruling.outranked)
        for part in ruling.parts:
            if part.rule:
                decided[part.rule].add(group)
    return decided, outranked


def _with_equal_claims(
    judge: Judge, groups: CallGroups, decided: Mapping[Rule, set[CallGroup]], overlaps: Overlaps, rules: Sequence[Rule]
) -> dict[Rule, set[CallGroup]]:
    """Where one rule of a list covers another, their order settles which is named. A call is a hit for both."""
    claimed = {rule: set(decided.get(rule, ())) for rule in rules}
    for rule in rules:
        wider = overlaps.in_its_list(rule)
        if not wider:
            continue
        alone = judge.with_change(RuleChange(removed=tuple(wider)))
        for group in groups.touched_by(rule, alone.settings):
            is_taken = any(group in decided.get(other, ()) for other in wider)
            if is_taken and any(part.rule == rule for part in alone.ruling(group).parts):
                claimed[rule].add(group)
        for other in wider:
            readers = judge.projects_reading(other.file)
            claimed[other].update(group for group in decided.get(rule, ()) if group.project in readers)
    return claimed


def flaws_among_others(rule: Rule, overlaps: Overlaps, is_repeat: bool = False) -> list[RuleFlaw]:
    flaws = []
    if rule.behavior == Behavior.ALLOW and allows_arbitrary_code(rule.text):
        flaws.append(_flaw(rule, Flaw.TOO_BROAD, "it lets the agent run any code without asking"))
    if winner := overlaps.shadowing(rule):
        reason = f"the {winner.behavior} rule {masked_rule(winner.text)} in the {winner.scope} settings always wins"
        flaws.append(_flaw(rule, Flaw.SHADOWED, reason))
    if is_repeat:
        flaws.append(_flaw(rule, Flaw.DUPLICATE, "it is listed twice"))
    elif wider := overlaps.duplicated(rule):
        flaws.append(_flaw(rule, Flaw.DUPLICATE, f"{masked_rule(wider.text)} in the {wider.scope} settings covers it"))
    return flaws
