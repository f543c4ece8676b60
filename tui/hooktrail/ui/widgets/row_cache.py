"""The rows of a list that is too long to hold. They are read as they are drawn."""

from collections.abc import Callable, Mapping
from typing import Generic, Protocol, TypeVar

Key = TypeVar("Key")
Key_co = TypeVar("Key_co", covariant=True)
Row = TypeVar("Row")

ROWS_BEFORE, ROWS_AFTER = 4, 50  # are read with a row that is missing. A screen is drawn from the top
MOST_CACHED = 1500


class Keys(Protocol[Key_co]):
    def __len__(self) -> int: ...

    def __getitem__(self, at: int, /) -> Key_co: ...


class RowCache(Generic[Key, Row]):
    def __init__(self, read: Callable[[list[Key]], Mapping[Key, Row]]) -> None:
        self._read = read
        self._rows: dict[Key, Row] = {}

    def row(self, keys: Keys[Key], at: int) -> Row | None:
        """None if the row has just left the index, and the news of that is on its way."""
        if keys[at] not in self._rows:
            self._read_around(keys, at)
        return self._rows.get(keys[at])

    def _read_around(self, keys: Keys[Key], at: int) -> None:
        if len(self._rows) > MOST_CACHED:
            self.clear()
        near = [keys[each] for each in range(max(at - ROWS_BEFORE, 0), min(at + ROWS_AFTER, len(keys)))]
        self._rows.update(self._read([key for key in near if key not in self._rows]))

    def forget(self, is_stale: Callable[[Key], bool]) -> None:
        for key in list(filter(is_stale, self._rows)):
            del self._rows[key]

    def clear(self) -> None:
        self._rows.clear()
