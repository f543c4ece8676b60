"""What an index is made from, and where it is kept."""

from msgspec import Struct


class Sources(Struct, frozen=True):
    ledger: str
    claude_dir: str  # holds the user's settings
    roots: tuple[str, ...]  # folders of transcripts, or single ones
    index: str
