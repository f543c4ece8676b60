"""The figures of each hook, rule and permission prompt."""

from hooktrail.analysis.figures import Figures
from hooktrail.service.history import History
from hooktrail.store.summaries import stored_figures


def hook_figures(history: History, session_ids: list[str] | None) -> list[Figures]:
    """For these sessions, or all."""
    history.complete_summaries(session_ids)
    return stored_figures(history.index, session_ids)
