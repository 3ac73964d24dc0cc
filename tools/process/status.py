"""The command's exit statuses."""

from typing import Final

CLEAN: Final = 0
FAILED: Final = 1
BAD_USAGE: Final = 2
NOT_EMULATED: Final = 3
INTERRUPTED: Final = 130
TERMINATED: Final = 143


class BadUsage(Exception):
    """Ends a subcommand with this message and no traceback."""

    status = BAD_USAGE
