"""Which session is shown until the user chooses one."""

from hooktrail.model.session import Session
from hooktrail.paths import current_folder
from hooktrail.service.sessions import newest_session
from hooktrail.ui.data import Data
from hooktrail.ui.monitor import Monitor


def session_to_show(data: Data, monitor: Monitor, shown_id: str | None) -> str | None:
    """The newest, of this folder's project if it has one. But a session that is at work keeps the screen."""
    newest = data.read(lambda history: newest_session(history, current_folder()))
    if newest is None or newest.id == shown_id:
        return shown_id
    shown = monitor.session(shown_id)
    if shown and _is_at_work(data, monitor, shown):
        return shown_id
    return newest.id


def _is_at_work(data: Data, monitor: Monitor, one: Session) -> bool:
    from hooktrail.claude.running import has_ended

    if one.id in monitor.waiting:
        return True
    return one.is_live and not has_ended(data.sources.claude_dir, one)
