"""A timer that always fires."""

import asyncio
from collections.abc import Callable

from textual.message_pump import MessagePump


def call_after(owner: MessagePump, seconds: float, callback: Callable[[], object]) -> None:
    """Textual's `set_timer` drops its callback if the thread stalls for that long just as the timer starts."""
    asyncio.get_running_loop().call_later(seconds, owner.call_later, callback)
