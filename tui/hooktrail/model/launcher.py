"""What can be wrong with the recorder's launcher. `install` mends any of it."""

from enum import Enum, auto


class LauncherFault(Enum):
    MISSING = auto()  # as it is for a teammate who has only the settings
    OLD = auto()  # the first release's: it records, but if Python cannot start it skips the hook
    DAMAGED = auto()  # changed, cut short or not executable
    CANNOT_START = auto()  # its Python or its hooktrail is gone or broken
