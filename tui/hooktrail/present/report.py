"""Markdown fit for a bug report. Outside text goes only into code fences and spans, which it cannot close."""

import json
import re
from collections.abc import Callable

from hooktrail import __version__
from hooktrail.analysis.aftermath import in_words
from hooktrail.masking import mask
from hooktrail.model.entry import Entry
from hooktrail.model.session import Session
from hooktrail.present.detail import headline
from hooktrail.present.health import finding_lines
from hooktrail.present.lines import plain
from hooktrail.service.entries import newest_entries
from hooktrail.service.explain import Explanation, explain
from hooktrail.service.filter import term
from hooktrail.service.health import checkup
from hooktrail.service.history import History
from hooktrail.text import clip, one_line, plural, visible
from hooktrail.times import iso, span

MAX_PROBLEMS, MAX_CHARS = 20, 4000


def masked_value(value: object, hide: Callable[[str], str] = mask, limit: int = MAX_CHARS) -> object:
    """JSON data with every text masked, then cut. A value is masked together with its key, which may mark it secret."""
    if isinstance(value, dict):
        hidden = {
            key: hide(f"{key}=x") != f"{hide(key)}=x" and isinstance(item, str | int) for key, item in value.items()
        }
        items = list(value.items())[:100]
        return {
            clip(hide(key), limit): "[masked]" if hidden[key] else masked_value(item, hide, limit)
            for key, item in items
        }
    if isinstance(value, list):
        return [masked_value(item, hide, limit) for item in value[:100]]
    return clip(hide(value[: limit * 4]), limit) if isinstance(value, str) else value


class _Writer:
    def __init__(self, is_masked: bool) -> None:
        self.hide: Callable[[str], str] = mask if is_masked else str
        self.parts: list[str] = []

    def code(self, text: str) -> str:
        text = visible(one_line(self.hide(text[:MAX_CHARS]), 500)) or " "
        ticks = self._ticks(text, 1)
        return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"

    def _ticks(self, text: str, least: int) -> str:
        return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])

    def block(self, title: str, value: object) -> None:
        if not value:
            return
        value = masked_value(value, self.hide)
        language, text = (
            ("text", value) if isinstance(value, str) else ("json", json.dumps(value, indent=2, ensure_ascii=False))
        )
        text = visible(clip(text, 2 * MAX_CHARS)).rstrip()
        fence = self._ticks(text, 3)
        self.parts.append(f"**{title}**\n\n{fence}{language}\n{text}\n{fence}")

    def facts(self, facts: dict[str, str | None]) -> None:
        self.parts.append("\n".join(f"- {name}: {self.code(value)}" for name, value in facts.items() if value))

    def entry(self, it: Explanation) -> None:
        entry = it.entry
        self.parts.append(f"## {self.code(headline(entry))}")
        took = None if entry.duration_ms is None else span(entry.duration_ms)
        self.facts(
            {"Entry": entry.id, "Time": iso(entry.ts_ms), "Event": entry.event, "Action": entry.action}
            | {"Outcome": entry.outcome, "Hook": entry.command, "Hook's file": it.file, "Hook took": took}
            | {"Attribution": f"{entry.attribution}: {it.reason}"}
        )
        self.block("Message", entry.message or entry.rationale)
        for hook in it.hooks[:5]:
            settings = {hook.event: [{"matcher": hook.matcher, "hooks": [hook.entry]}]}
            self.block(
                f"Settings entry{'' if entry.command else ' that matches'}, in {self.code(hook.file.path)}", settings
            )
        self.block("Matching rules", "\n".join(f"{rule}  in {file}" for rule, file in it.rules))
        if entry.tool_name:
            self.block(
                f"Call to {self.code(entry.tool_name)}",
                it.body.input or entry.detail.get("input") or entry.detail.get("summary"),
            )
        self.block("Aftermath (inferred)", in_words(it.aftermath))


def report(history: History, one: Session | None, entry: Entry | None = None, is_masked: bool = True) -> str:
    """On one entry, or on a session's latest problems."""
    writer = _Writer(is_masked)
    writer.parts.append("# hooktrail report")
    writer.facts({"Claude Code": one.version if one and one.version else "unknown", "hooktrail": __version__})
    if one:
        counts = f"{plural(one.calls, 'call')}, {plural(one.blocks, 'block')}, {plural(one.faults, 'hook fault')}"
        writer.facts({"Session": one.id, "Project": one.project, "Totals": counts})
    entries = [entry] if entry else []
    if one and not entry:
        entries = newest_entries(history, (term("session", [one.id]), term("is", ["problem"])), MAX_PROBLEMS)
        if len(entries) < one.blocks + one.faults:
            writer.parts.append(f"The latest {len(entries)} problems follow.")
    for each in entries:
        writer.entry(explain(history, each))
    findings = checkup(history, [one]).findings if one else []
    writer.parts.append("## Findings" + "\n\nNone." * (not findings))
    for finding in findings:
        writer.block(finding.finding, plain(finding_lines(finding)))
    return "\n\n".join(writer.parts) + "\n"
