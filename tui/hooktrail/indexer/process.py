"""Helper processes that take orders and give answers as lines of JSON, and never outlive their parent."""

import os
import subprocess
import sys
from collections.abc import Callable
from threading import Thread

import msgspec


def spawn(module: str, argument: object) -> "subprocess.Popen[bytes]":
    """Runs a module that reads its orders from a pipe. In a process group of its own, Ctrl-C is left to the parent."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, msgspec.json.encode(argument)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        process_group=0,
    )


def obey(deliver: Callable[[bytes], None]) -> None:
    """In a spawned process, hands on each order. It exits when the pipe closes, even if the parent was killed."""

    def listen() -> None:
        for line in sys.stdin.buffer:
            deliver(line)
        os._exit(0)

    Thread(target=listen, daemon=True).start()


def answer(message: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
    sys.stdout.buffer.flush()
