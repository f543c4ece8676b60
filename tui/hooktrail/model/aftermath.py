"""What the agent did after a block."""

from typing import NamedTuple

from hooktrail.model.enums import Aftermath
from hooktrail.model.events import Event


class Step(NamedTuple):
    """One thing that the agent did after a block. There is no call where it stopped."""

    how: Aftermath
    call: Event | None
