"""What health needs of each project's settings, read once for each question."""

import os
from functools import cached_property

from hooktrail.analysis.grouping import groups, names_of
from hooktrail.analysis.health import Wired
from hooktrail.claude.dispatchers import Dispatcher, dispatchers
from hooktrail.claude.hook_names import hook_name
from hooktrail.claude.inspection import inspect, script_of_hook
from hooktrail.claude.scripts import Script, look_at
from hooktrail.claude.settings import Hook, Wiring, checkout_of
from hooktrail.model.finding import Case, Finding
from hooktrail.model.hooks import HookId, HookType


def nearest_project(folder: str) -> str:
    """The folder, or else its checkout, if it has settings of its own. The home's `.claude` is the user's."""
    for project in (folder, checkout_of(folder)):
        if project not in ("", os.path.expanduser("~")) and os.path.isdir(os.path.join(project, ".claude")):
            return project
    return ""


class Project:
    """With a `folder` of None, as for a session with no transcript, nothing says which settings applied."""

    def __init__(self, claude_dir: str, folder: str | None) -> None:
        self.is_named = folder is not None
        self.folder = folder if folder and os.path.isdir(folder) else ""
        self._wiring = Wiring(claude_dir, self.folder)
        self._today: dict[tuple[HookId, str], tuple[Hook | None, Script]] = {}

    @cached_property
    def dispatchers(self) -> dict[str, list[Dispatcher]]:
        """By event."""
        by_event = groups(self._wiring.hooks if self.is_named else [], lambda hook: hook.event)
        return {hooks[0].event: found for hooks in by_event if (found := dispatchers(hooks))}

    @cached_property
    def _written(self) -> list[Hook]:
        return [*self._wiring.declared, *self._wiring.candidates] if self.is_named else []

    @cached_property
    def wired(self) -> dict[str, Wired]:
        """For each event that has a hook, whether or not it runs."""
        names = names_of(hook.id for hook in self._written)
        running = {(hook.file, hook.path) for hook in self._wiring.hooks}
        wired = {}
        for written in groups(self._written, lambda hook: hook.event):
            event = written[0].event
            wired[event] = Wired(
                hooks=[hook for hook in written if (hook.file, hook.path) in running],
                dispatchers=self.dispatchers.get(event, []),
                candidates=[hook for hook in written if hook.is_candidate],
                lost=[hook for hook in written if not (hook.is_candidate or (hook.file, hook.path) in running)],
                names=names,
                has_settings=bool(self.folder),
            )
        return wired

    @cached_property
    def flaws(self) -> list[Finding]:
        from hooktrail.analysis.checks import findings_in  # the matrix alone needs no check

        return findings_in(inspect(self._wiring)) if self.is_named else []

    def _wired_as(self, hook_id: HookId, event: str) -> Hook | None:
        """The ledger's copy of a command is masked, so the only hook of that name will do as well."""
        hooks = [hook for hook in self._written if hook.event == event]
        if same := [hook for hook in hooks if hook.is_called(hook_id.definition)]:
            return same[0]
        namesakes = [hook for hook in hooks if hook_name(hook.id) == hook_name(hook_id)]
        return namesakes[0] if len(namesakes) == 1 else None

    def _look_up(self, case: Case) -> tuple[Hook | None, Script]:
        hook_id = case.last.hook or case.hook
        key = (hook_id, case.last.event)
        if key not in self._today:
            if wired := self._wired_as(hook_id, case.last.event):
                self._today[key] = (wired, script_of_hook(wired, self._wiring))
            elif self.folder and hook_id.type == HookType.COMMAND:
                self._today[key] = (None, look_at(hook_id.definition, self.folder))
            else:
                self._today[key] = (None, Script())
        return self._today[key]

    def findings_for(self, cases: list[Case]) -> list[Finding]:
        if not cases:
            return []
        from hooktrail.analysis.checks import HookToday, finding_for

        today = [self._look_up(case) for case in cases]
        # A transcript may know a hook by its status message alone, so the settings' own definition names it.
        ids = [
            wired.id if wired and case.hook == case.last.hook else case.hook
            for case, (wired, _) in zip(cases, today, strict=True)
        ]
        names = names_of([*ids, *(hook.id for hook in self._written)])
        found = [
            finding_for(case, HookToday(names[hook_id], self.folder, wired, script))
            for case, hook_id, (wired, script) in zip(cases, ids, today, strict=True)
        ]
        return [finding for finding in found if finding]
