"""Runs a program on a pseudo-terminal, and sees it only from outside. The tests use it too."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import suppress
from pathlib import Path

import psutil

_CONTROL = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")


def environment(home, **more):
    """Nothing of the caller's is passed on but the PATH."""
    return {
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
    } | more


class Terminal:
    def __init__(self, command, home, size=(200, 50), **variables):
        self.output = bytearray()
        self._screen, inner = os.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=inner,
            stdout=inner,
            stderr=inner,
            cwd=home,
            env=environment(home, **variables),
            start_new_session=True,
        )
        os.close(inner)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self._screen)

    def _read(self, seconds):
        with suppress(OSError):  # the program has ended
            if select.select([self._screen], [], [], max(seconds, 0))[0]:
                self.output += (data := os.read(self._screen, 1 << 20))
                return bool(data)
        return False

    @property
    def text(self):
        return _CONTROL.sub(b"", self.output).decode(errors="replace")

    def seen(self, text, seconds=30, start=None):
        """When the text was next drawn."""
        start, deadline = len(self.output) if start is None else start, time.perf_counter() + seconds
        now = time.perf_counter()
        while text.encode() not in _CONTROL.sub(b"", self.output[start:]):
            start = max(start, len(self.output) - 2000)
            if now > deadline or not self._read(deadline - now):
                raise TimeoutError(f"{text!r} was not drawn; the last output was {self.text[-1500:]!r}")
            now = time.perf_counter()
        return now

    def rest(self, seconds):
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline and self._read(deadline - time.perf_counter()):
            pass

    def type(self, keys):
        """Returns when."""
        now = time.perf_counter()
        os.write(self._screen, keys.encode())
        return now

    def family(self):
        return family(self.process.pid)


def family(pid):
    """The process and its descendants."""
    with suppress(psutil.NoSuchProcess):
        return [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    return [pid]


def megabytes(pid, field="VmRSS"):
    """Linux only, as is `cpu_seconds`."""
    with suppress(OSError, TypeError):
        return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
    return 0.0


def cpu_seconds(pid):
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def written_megabytes(pid):
    """By the process and its descendants, with those that have ended."""
    return sum(psutil.Process(one).io_counters().write_chars for one in family(pid)) / 1e6


def is_running(pid):
    """A process that has ended but has not been collected is not."""
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
