"""The guard against endless loops, and all its limits.

A loop is taken to be endless once it has spent too much effort since it last came to anything new. `Stagnation` keeps
that account. A block's `LoopGuard` has one such account for each kind of effort: instructions that reach no new address
of GM, scalar reads that bring no new value, and a front end's calls that name no new tensor.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Final

from ascemu.emulator.diagnostics.errors import EndOfBlock, Fault
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.state.block import BlockState

#: The instructions that a block may issue without reaching a new address of GM.
STAGNANT_INSTRUCTIONS: Final = 2_000_000
#: A scalar access counts as so much of an instruction, since real scalar code, such as a sort, runs long on one tile.
_SCALAR_SHARE: Final = 0.1
#: The reads that a launch's polling blocks may repeat while no other core of the device does anything.
FUTILE_READS: Final = 100_000
#: A block counts as polling once it has repeated so many reads, and a long poll is exempt from the limit on
#: instructions.
_POLLING_READS: Final = 250
_LONG_POLL_READS: Final = 4096
#: The accesses of a block that may lie wholly outside their allocations.
STRAY_ACCESSES: Final = 10_000
#: How often the host may ask whether a stream is done while nothing on the device can move.
FUTILE_QUERIES: Final = 10_000

# A compiled kernel is given some seconds of patience. Wherever its work can be counted, they are turned into counts,
# so that two runs stop at the same call. Only a loop that makes no call at all has to be timed, by its own process.
PATIENCE_SECONDS: Final = 10
_ACCESSES_PER_SECOND: Final = 100_000_000
_WORDS_PER_SECOND: Final = 1_000_000
_WORDS_PER_BATCH: Final = 10

# How many different things an account remembers. A loop over more than these is making progress.
_ADDRESSES: Final = 4096
_READS: Final = 256
_TENSORS: Final = 1 << 16

_BE_PATIENT: Final = "If the loop is meant to be this long, raise --patience"


def verdict(evidence: str) -> str:
    """What is said of a block that is stopped, as the rest of a sentence that names it."""
    return f"is taken for an endless loop: {evidence}"


def verdict_on_silence(seconds: int) -> str:
    """The same for a compiled kernel whose process has used up its patience without a call."""
    evidence = f"it ran for {seconds} s without an instruction or an access"
    return f"{verdict(evidence)}. A loop that waits for another core needs a volatile pointer. {_BE_PATIENT}"


class Stagnation:
    """`idle` is the effort that a loop has spent since it last came to something that it had not met lately."""

    __slots__ = ("_met", "_remembered", "idle")

    def __init__(self, remembered: int) -> None:
        self.idle: float = 0
        self._met: set[Hashable] = set()
        self._remembered = remembered

    def note(self, place: Hashable, effort: float) -> float:
        """Notes that some effort has brought the loop to a place. Returns `idle`."""
        if place in self._met:
            self.idle += effort
        else:
            if len(self._met) >= self._remembered:
                self._met.clear()
            self._met.add(place)
            self.idle = 0
        return self.idle


class Vigil:
    """One launch's watch on the rest of the device, since a poll is endless only if nobody is left to answer it."""

    def __init__(self, running: Callable[[], Iterable["LoopGuard"]]) -> None:
        self._running = running
        self._progress: list[tuple[BlockState, int, int]] = []  # how far the blocks that do not poll had got
        self._reads = 0

    def futile_reads(self, more: int) -> int:
        """Counts repeated reads. Returns how many there have been since a block that does not poll did anything."""
        others = [guard.block for guard in self._running() if guard.repeats < _POLLING_READS]
        progress = [(other, other.seq, len(other.trace)) for other in others]
        is_still = progress == self._progress and all(other.asleep for other in others)
        self._progress, self._reads = progress, self._reads + more if is_still else 0
        return self._reads


class LoopGuard:
    """Is told what one block does, and stops the block once it has passed a limit.

    The front end of a compiled kernel sets `patience_seconds`, where 0 lifts the limits that depend on it.
    """

    def __init__(self, block: BlockState, vigil: Vigil) -> None:
        self.block = block
        self.patience_seconds: int | None = None
        self._vigil = vigil
        self._instructions, self._reads, self._calls = Stagnation(_ADDRESSES), Stagnation(_READS), Stagnation(_TENSORS)
        self._summarised = 0.0  # the accesses in scalar runs, as so many instructions
        self._effort = 0  # all that had been issued when time last caught up
        self._strays = 0

    @property
    def repeats(self) -> float:
        """How many scalar reads in a row have brought nothing new."""
        return self._reads.idle

    def caught_up(self, scalar_accesses: int) -> None:
        """Looks at the block each time that it has waited for time to catch up."""
        block = self.block
        effort = block.seq - int(scalar_accesses * (1 - _SCALAR_SHARE)) + int(self._summarised)
        idle = self._instructions.note(block.traffic.touched, effort - self._effort)
        self._effort = effort
        if self._reads.idle > _LONG_POLL_READS:  # It is stopped only if nobody can answer.
            self._instructions.idle = 0
        elif idle > STAGNANT_INSTRUCTIONS:
            evidence = "for millions of instructions it has reached nothing new in GM"
            raise self._fault("deadlock", evidence, "check the loop's condition")

    def read(self, site: int, address: int, value: Any) -> None:
        """Notes a scalar read."""
        block = self.block
        repeats = self._reads.note((site, address, value if value == value else None, block.traffic.latest), 1)
        if not repeats or repeats % _POLLING_READS:
            return
        futile = self._vigil.futile_reads(_POLLING_READS)
        if block.run.failed:  # whoever should signal may be the block that was stopped
            raise EndOfBlock
        if futile >= FUTILE_READS:
            raise self._fault(
                "deadlock",
                f"it has polled the same values {repeats} times, and no other core is doing anything that could "
                "change them",
                "check that another running block stores the value; a cached GetValue sees it only after "
                "DataCacheCleanAndInvalid, and a cached SetValue shows it only after one",
            )

    def summarised(self, accesses: int) -> None:
        """Notes the accesses of a scalar run. A loop that may be polling never opens one."""
        self._reads.idle = 0
        if self.patience_seconds is None:
            self._summarised += accesses * _SCALAR_SHARE
        elif self.patience_seconds:
            self._summarised += accesses * STAGNANT_INSTRUCTIONS / (_ACCESSES_PER_SECOND * self.patience_seconds)

    def strayed(self) -> None:
        """Notes an access that lies wholly outside its allocation."""
        self._strays += 1
        if self._strays > STRAY_ACCESSES:
            evidence = f"it has made {STRAY_ACCESSES} accesses that lie wholly outside their allocations"
            repair = "check the loop's bound, and that an unsigned index does not wrap"
            raise self._fault("out-of-bounds", evidence, repair)

    def called(self, words: int, tensor: Tensor | None) -> str | None:
        """Notes a batch of a compiled kernel's calls, and the tensor in GM that it last named.

        Returns the verdict once the patience is used up, since the front end must then end the kernel's process.
        """
        place = tensor.address if tensor is not None and tensor.room > 0 else None
        idle = self._calls.note(place, words + _WORDS_PER_BATCH)
        if self.patience_seconds and idle > self.patience_seconds * _WORDS_PER_SECOND:
            return f"{verdict('it made call after call without coming to any new address in GM')}. {_BE_PATIENT}"
        return None

    def _fault(self, kind: str, evidence: str, repair: str) -> Fault:
        return Fault(kind, f"{self.block} {verdict(evidence)}", repair)
