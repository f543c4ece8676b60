"""What the indexer tells a viewer."""

from msgspec import Struct


class Status(Struct, frozen=True):
    rev: int = 0  # of the entries
    health_rev: int = 0  # moves when health may have changed
    done: int = 0  # of `total` sessions in the backlog
    total: int = 0
    troubles: list[str] = []
    is_settled: bool = False  # nothing is left to do
