"""What is known of a session right now. It decides how a call with no result reads."""

from enum import StrEnum, auto


class Activity(StrEnum):
    QUIET = auto()  # it has ended, or nothing has been written for a while
    LIVE = auto()
    WAITING = auto()  # for a person
