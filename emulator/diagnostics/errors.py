"""What the emulator raises."""

from collections.abc import Callable, Sequence

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import Finding, abridged

_OF_THE_KERNEL = " of the kernel "


class AscemuError(Exception):
    """The base of the emulator's errors. `site` is the user's line that led to it."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message
        self.site = sites.caller()

    def __str__(self) -> str:
        return f"{sites.location(self.site)}: {self.message}" if self.site else self.message


class UsageError(AscemuError, ValueError):
    """The host program asked for something impossible: an unknown chip, a block_dim of 0."""


class NotEmulated(AscemuError, NotImplementedError):
    """The program uses something real that the emulator lacks. `name` is what."""

    def __init__(self, name: str, advice: str = "") -> None:
        super().__init__(f"{name} is not emulated" + (f": {advice}" if advice else ""))
        self.name = name


class Fault(AscemuError):
    """Stops the running block with an error finding at the current line and at the `related` sites."""

    def __init__(self, kind: str, message: str, repair: str = "", related: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.kind = kind
        self.repair = repair
        self.related = tuple(related)


class EndOfBlock(BaseException):
    """Raised in a kernel to end its block as a return would."""


class FindingsError(AscemuError):
    """Raised by a synchronise after work that drew findings of severity `error`."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__("\n\n".join(text for _, text in abridged(findings)))
        self.findings = list(findings)

    def __str__(self) -> str:
        return self.message


#: A front end may add a function here that recognises a kernel's mistake in an exception from the front end's own code.
blamers: list[Callable[[BaseException], Fault | None]] = []


def blame(error: BaseException) -> Fault | None:
    """The kernel's mistake that lies behind an exception, if a front end can name one."""
    return next(filter(None, (blamer(error) for blamer in blamers)), None)


def note_block(error: BaseException, block: str, kernel: str, launch_site: int) -> None:
    """Says on an exception that a kernel raised where it was running."""
    note = f"in {block}{_OF_THE_KERNEL}{kernel}, launched at {sites.describe(launch_site)}"
    error.__notes__ = [*getattr(error, "__notes__", []), note]


def is_users(error: BaseException) -> bool:
    """Whether an exception is the emulator's message to the user, or came out of the user's kernel."""
    return isinstance(error, AscemuError) or any(_OF_THE_KERNEL in note for note in getattr(error, "__notes__", ()))
