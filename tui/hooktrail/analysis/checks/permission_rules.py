"""Findings about permission rules, as they are written."""

import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from hooktrail.analysis.checks.base import in_file, settings_check
from hooktrail.analysis.checks.fixes import with_paste
from hooktrail.analysis.grouping import groups
from hooktrail.claude.inspection import Inspection
from hooktrail.claude.settings import Scope, SettingsFile
from hooktrail.model.finding import Finding
from hooktrail.model.permission import Behavior, Rule
from hooktrail.model.rules import Flaw, RuleFlaw
from hooktrail.text import plural

_LISTED = 10
_SAYS = {
    Flaw.MALFORMED: "is malformed, so the client skips it",
    Flaw.NEVER_CONSULTED: "is never consulted",
    Flaw.HOLDS_SECRET: "holds a secret",
}


def _flaws_in(file: SettingsFile) -> Iterator[RuleFlaw]:
    for behavior in (Behavior.DENY, Behavior.ASK, Behavior.ALLOW):
        for text in dict.fromkeys(file.rules(behavior)):
            from hooktrail.analysis.rules.written import flaws_as_written  # the search for secrets is slow to load

            yield from flaws_as_written(Rule(text, behavior, file.path, file.scope))


def _fix(first: RuleFlaw) -> str:
    advice = f"{first.reason[:1].upper()}{first.reason[1:]}."
    if first.rule.scope == Scope.MANAGED:
        return advice
    command = f"hooktrail rules remove --scope {first.rule.scope} -- {shlex.quote(first.shown)}"
    return with_paste(advice, "# to remove it, in this project:", command)


@settings_check
def flawed_rules(inspection: Inspection) -> Iterator[Finding]:
    """A file's rules with one flaw are one finding: the client saves rules by the hundred."""
    for file in inspection.files:
        if file.scope == Scope.PLUGIN:
            continue
        for first, *others in groups(_flaws_in(file), lambda flaw: flaw.flaw):
            message = f"the {first.rule.behavior} rule {first.shown} {_SAYS[first.flaw]}"
            if others:
                message += f"; likewise {plural(len(others), 'other rule')}"
            finding = in_file(f"rule-{first.flaw}", file, message, _fix(first))
            listed = [f"{other.shown}: {other.reason}" for other in others[:_LISTED]]
            yield replace(finding, evidence=[*finding.evidence, *listed], count=len(others) + 1)
