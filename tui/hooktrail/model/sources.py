"""What an index is made from, and where it is kept."""

from msgspec import Struct
from msgspec.structs import replace


class Sources(Struct, frozen=True):
    ledger: str
    claude_dir: str  # holds the user's settings
    roots: tuple[str, ...]  # folders of transcripts, or single ones
    index: str
    is_skim: bool = False  # the index leaves out the calls that ran: see `indexer.skim`


def skim_of(sources: Sources) -> Sources:
    return replace(sources, index=sources.index.removesuffix(".db") + "-skim.db", is_skim=True)
