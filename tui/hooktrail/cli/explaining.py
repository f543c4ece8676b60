"""`show`, `attribute`, `chain` and `report`."""

import click

from hooktrail.cli.output import pages, print_json, print_lines, print_text, width
from hooktrail.cli.shared import Command, json_option, query
from hooktrail.errors import InputError
from hooktrail.index.build.refresh import entry_by_id, session_by_id
from hooktrail.index.query.queries import is_entry_id
from hooktrail.index.sessions import Session, session
from hooktrail.index.store import Index
from hooktrail.text import well_formed
from hooktrail.times import EARLIEST, LATEST, parse_duration
from hooktrail.trail.entry import Entry


@click.command("show", cls=Command, example="show d42")
@click.argument("entry_id", metavar="ID")
@json_option
def show_command(entry_id: str, as_json: bool) -> None:
    """Print one entry in full.

    It tells who decided, on which call, and what came next.
    """
    from hooktrail.index.query.explain import explain
    from hooktrail.present.detail import detail, explanation_dict

    def show(index: Index) -> None:
        explained = explain(index, entry_by_id(index, entry_id))
        if as_json:
            print_json([explanation_dict(explained)])
        else:
            print_lines(detail(explained, with_raw=False))

    query(show, LATEST)


@click.command("attribute", cls=Command, example="attribute toolu_01A2b3 --window 30s")
@click.argument("name", metavar="EVENT_UUID|TOOL_USE_ID")
@click.option("--window", default="5m", show_default=True, metavar="TIME", help="How far a row may be from the event.")
@click.option("--kind", help="Consider only decisions of this kind.")
@json_option
def attribute_command(name: str, window: str, kind: str | None, as_json: bool) -> None:
    """Show which decisions belong to a transcript event.

    It also tells which were passed over, and why.
    """
    from hooktrail.index.query.inquire import find_event, inquire
    from hooktrail.present.inquiry import inquiry_dict, inquiry_lines

    window_ms = parse_duration(window)

    def show(index: Index) -> None:
        inquiry = inquire(index, *find_event(index, well_formed(name)), window_ms, kind and well_formed(kind))
        if as_json:
            print_json([inquiry_dict(inquiry)])
        else:
            print_lines(inquiry_lines(inquiry, min(width(), 60)))

    query(show, LATEST)


def _entry_or_session(index: Index, typed: str) -> Entry | Session:
    """`d42` can start a session's id too. The entry wins; `session:d42` names the session."""
    if not is_entry_id(typed):
        return session_by_id(index, typed)
    try:
        return entry_by_id(index, typed)
    except InputError as error:
        try:
            return session_by_id(index, typed)
        except InputError:
            raise error from None


@click.command("chain", cls=Command, example="chain file:src/cart.py")
@click.argument("target", metavar="ENTITY|ID|SESSION")
@json_option
def chain_command(target: str, as_json: bool) -> None:
    """Draw the tree for an entity, an entry or a session."""
    from hooktrail.index.query.trees import SessionTree, branch_at, entity_tree
    from hooktrail.present.tree import row_line, rows
    from hooktrail.trail.chain import Node, parents_first

    def tree(index: Index) -> list[Node]:
        if target.lower().startswith(("decision:", "session:")) or ":" not in target:
            try:
                found = _entry_or_session(index, target)
                return branch_at(index, found) if isinstance(found, Entry) else [SessionTree(index, found).root]
            except InputError as error:
                try:
                    return entity_tree(index, target)
                except InputError:
                    raise error from None
        return entity_tree(index, target)

    def show(index: Index) -> None:
        roots = tree(index)
        if as_json:
            for entries in pages(parents_first(roots)):
                print_json([entry.as_dict() for entry in entries])
        else:
            for page in pages(rows(roots, lambda _: True)):
                print_lines(map(row_line, page))

    query(show, EARLIEST)


@click.command("report", cls=Command, example="report d42 > bug.md")
@click.argument("target", metavar="ID|SESSION")
@click.option("--no-mask", is_flag=True, help="Leave secrets and the home folder as they are.")
def report_command(target: str, no_mask: bool) -> None:
    """Write Markdown for a bug report, with secrets masked."""
    from hooktrail.present.report import report

    def write(index: Index) -> None:
        found = _entry_or_session(index, target)
        one, entry = (session(index, found.session_id), found) if isinstance(found, Entry) else (found, None)
        print_text(report(index, one, entry, not no_mask))

    query(write, LATEST)
