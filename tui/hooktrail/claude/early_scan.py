"""Lists the transcripts on another core while a command starts. 20,000 of them take as long as all its imports."""

import marshal
import os
from contextlib import suppress

from hooktrail.claude.scan import scan_all


class EarlyScan:
    """It forks, so it must be made before any thread or database connection."""

    def __init__(self, roots: tuple[str, ...]) -> None:
        self._roots = roots
        reading, writing = os.pipe()
        self._child = os.fork()
        if self._child == 0:
            try:
                os.closerange(0, writing)  # a pipeline must not wait for this process
                _send_scan(roots, writing)
            finally:
                os._exit(0)
        os.close(writing)
        self._answer = os.fdopen(reading, "rb")

    def take(self, roots: tuple[str, ...]) -> dict[str, int] | None:
        """What `scan_all` gave. None if it looked at other folders, met any trouble, or was taken before."""
        if roots != self._roots or self._answer.closed:
            return None
        with self._answer:
            answer = self._answer.read()
        with suppress(ChildProcessError):  # it is collected already where SIGCHLD is ignored
            os.waitpid(self._child, 0)
        try:
            found: dict[str, int] = marshal.loads(answer)
        except EOFError:
            return None
        return found


def _send_scan(roots: tuple[str, ...], pipe: int) -> None:
    complaints: list[str] = []
    found = scan_all(roots, complaints.append)
    if not complaints:
        with open(pipe, "wb") as answer:
            answer.write(marshal.dumps(found))
