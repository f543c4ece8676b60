"""Everything that `doctor` looks for. A check is one decorated class or function in a module of this package."""

from hooktrail.analysis.checks import answers, hook_entries, patterns, permission_rules, recorder, settings_files  # noqa: F401
from hooktrail.analysis.checks.base import HookToday, cases_in, entries_needed, finding_for, findings_in

__all__ = ["HookToday", "cases_in", "entries_needed", "finding_for", "findings_in"]
