"""Says what could not be read of the transcripts."""

from hooktrail.clock import now_ms
from hooktrail.store.files import damaged_files, unfinished_files
from hooktrail.store.index import Index
from hooktrail.text import plural
from hooktrail.times import MINUTE


def skipped_lines(index: Index) -> list[str]:
    """One sentence for each file that has lines that could not be read."""
    found = []
    for path, cursor in damaged_files(index).items():
        lines = ", ".join(map(str, cursor.skipped_lines))
        if cursor.skipped > len(cursor.skipped_lines):
            lines += ", …"
        found.append(f"skipped {plural(cursor.skipped, 'damaged line')} in {path} (line {lines})")
    for path in unfinished_files(index, now_ms() - MINUTE):
        found.append(f"skipped the last line of {path}, which is unfinished")
    return found
