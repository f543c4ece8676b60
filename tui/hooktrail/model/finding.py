"""A finding: something wrong with a hook, with its evidence and its fix."""

from msgspec import Struct

MAX_IDS = 50


class Finding(Struct, frozen=True):
    finding: str
    session_id: str | None
    event: str | None
    hook: str | None
    message: str
    decision_ids: list[str] = []
    fix: str = ""
    evidence: list[str] = []
    count: int = 1
    file: str = ""  # the settings file at fault

    @property
    def key(self) -> str:
        """The same for every repeat."""
        return "|".join((self.finding, self.file or self.session_id or "", self.event or "", self.hook or ""))
