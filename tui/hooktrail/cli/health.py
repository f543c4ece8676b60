"""`heartbeats`, `hooks` and `doctor`."""

import os
import sys

import click

from hooktrail.cli.guard import FINDINGS
from hooktrail.cli.output import print_json, print_lines, width
from hooktrail.cli.shared import Command, json_option, query
from hooktrail.clock import age, parse_time
from hooktrail.present.health import (
    CELL_WIDTH,
    COLUMNS,
    cell_span,
    figures_head,
    figures_line,
    finding_lines,
    sorted_figures,
)
from hooktrail.present.lines import Line, fit, flat
from hooktrail.service.figures import hook_figures
from hooktrail.service.health import checkup, chosen_sessions
from hooktrail.service.history import History
from hooktrail.text import plural
from hooktrail.times import EARLIEST, LATEST

session_option = click.option("--session", "session_id", metavar="ID", help="Only this session.")


@click.command("heartbeats", cls=Command, example="heartbeats --since 1d")
@session_option
@click.option("--since", metavar="TIME", help="Only sessions active since then.")
@click.option(
    "--limit",
    type=click.IntRange(0, LATEST),
    default=50,
    metavar="N",
    help="How many sessions, or 0 for all.  [default: 50]",
)
@json_option
def heartbeats_command(session_id: str | None, since: str | None, limit: int, as_json: bool) -> None:
    """Print the matrix of sessions and hook events.

    A cell sets what was observed beside what was expected.
    """
    start = parse_time(since) if since else EARLIEST

    def show(history: History) -> None:
        result = checkup(history, chosen_sessions(history, session_id, start, limit))
        if as_json:
            names = ("event", "state", "count", "last_ms", "expected", "hooks", "evidence")
            print_json(
                [
                    {"session_id": health.session.id, "project": health.session.project}
                    | {name: getattr(cell, name) for name in names}
                    for health in result.sessions
                    for cell in health.cells.values()
                ]
            )
            return
        widths = {event: max(CELL_WIDTH, min(len(event), 24)) + 1 for event in result.events}
        lines: list[Line] = [
            [(fit("session", 22), "bold"), *((fit(event, room), "bold") for event, room in widths.items())]
        ]
        for health in result.sessions:
            spans = ((cell_span(health.cells.get(event)), room) for event, room in widths.items())
            name = [(fit(health.session.id[:8], 9), "dim"), (fit(health.session.name, 12) + " ", "")]
            lines.append([*name, *((fit(text, room), style) for (text, style), room in spans)])
            if health.waiting:
                lines.append(
                    [
                        (
                            f"  waits for its user ({age(health.waiting.since_ms)}): {flat(health.waiting.call.text)}",
                            "yellow",
                        )
                    ]
                )
        print_lines(lines if result.sessions else [[("No sessions yet.", "")]])

    query(show)


@click.command("hooks", cls=Command, example="hooks --since 7d --sort added")
@session_option
@click.option("--since", metavar="TIME", help="Only sessions active since then.")
@click.option(
    "--sort",
    type=click.Choice(["name", *(column.title for column in COLUMNS)], False),
    default="fires",
    show_default=True,
)
@json_option
def hooks_command(session_id: str | None, since: str | None, sort: str, as_json: bool) -> None:
    """Print figures for each hook, rule and permission prompt.

    Hooks run in parallel, so `added` charges each wait to the slowest hook alone. It covers only the `timed` runs.
    """
    start = parse_time(since) if since else EARLIEST

    def show(history: History) -> None:
        ids = [one.id for one in chosen_sessions(history, session_id, start)] if session_id or since else None
        rows = sorted_figures(hook_figures(history, ids), sort)
        if as_json:
            print_json(rows)
        else:
            table = [figures_head(width()), *(figures_line(row, width()) for row in rows)]
            print_lines(table if rows else [[("No hook, rule or permission prompt has left a trace.", "")]])

    query(show)


@click.command("doctor", cls=Command, example="doctor --since 30d")
@session_option
@click.option("--since", metavar="TIME", help="Only sessions active since then.  [default: 7d]")
@json_option
def doctor_command(session_id: str | None, since: str | None, as_json: bool) -> None:
    """Find hooks that are silent, dead, crashing, slow or miswired. Exits 1 if there are any."""
    start = parse_time(since or "7d")

    def show(history: History) -> bool:
        chosen = chosen_sessions(history, session_id, start)
        findings = checkup(history, chosen, None if session_id else os.getcwd(), with_cells=False).findings
        if as_json:
            print_json(findings)
            return bool(findings)
        names = {one.id: f"{one.name} · {one.id}" for one in chosen}
        lines: list[Line] = []
        for at, finding in enumerate(findings):
            if at == 0 or finding.session_id != findings[at - 1].session_id:
                lines.append([(flat(names.get(finding.session_id or "", "Settings")), "bold")])
            lines += [*finding_lines(finding), []]
        print_lines([*lines, [(f"{plural(len(findings), 'finding')} in {plural(len(chosen), 'session')}.", "bold")]])
        return bool(findings)

    sys.exit(FINDINGS if query(show) else 0)
