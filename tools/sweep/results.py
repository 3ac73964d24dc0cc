"""What became of each case."""

from collections import Counter, defaultdict
from typing import Final, NamedTuple

from ascemu.tools.sweep.grid import Case, spelt

OK: Final = "ok"
SKIPPED: Final = "skipped"
WRONG: Final = "wrong"
FINDING: Final = "finding"
NO_FIT: Final = "does-not-fit"
NOT_EMULATED: Final = "not-emulated"
ERROR: Final = "error"
CRASHED: Final = "crashed"
TIMEOUT: Final = "timeout"
STATUSES: Final = (OK, SKIPPED, WRONG, FINDING, NO_FIT, NOT_EMULATED, ERROR, CRASHED, TIMEOUT)


class Skip(Exception):
    """Raised by a case whose parameters make no sense together."""


class KeyUse(NamedTuple):
    """A launch of an operator: its tiling key, and all the keys that its kernel has for the same types."""

    operator: str
    key: int
    known: frozenset[int]


class KeyCoverage(NamedTuple):
    """For one operator: how many cases reached each tiling key, and the kernel's other keys."""

    reached: dict[int, int]
    never_run: list[int]


class Outcome(NamedTuple):
    """One case. `cycles` and `task_us` are sums over its launches."""

    case: Case
    status: str
    detail: str = ""
    cycles: int = 0
    task_us: float = 0.0
    key_uses: frozenset[KeyUse] = frozenset()

    @property
    def failed(self) -> bool:
        return self.status not in (OK, SKIPPED)

    def __str__(self) -> str:
        case = " ".join(f"{name}={spelt(value)}" for name, value in self.case.items())
        return f"{case}: {self.status}" + (f"\n{self.detail}" if self.detail else "")


class Results(list[Outcome]):
    """A sweep's outcomes from the smallest case up, or a tuning's from the fastest down."""

    #: How many of them were read from the CSV file, and not run.
    resumed = 0

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self if outcome.failed]

    @property
    def smallest_failure(self) -> Outcome | None:
        """A case that does not fit says little about the kernel, so any other failure comes before it."""
        return min(self.failures, key=lambda outcome: outcome.status == NO_FIT, default=None)

    @property
    def tiling_keys(self) -> dict[str, KeyCoverage]:
        """By the type of each operator from `cpp.load_operator` that the cases launched."""
        reached: dict[str, Counter[int]] = defaultdict(Counter)
        known: dict[str, set[int]] = defaultdict(set)
        for outcome in self:
            for operator, key in {use[:2] for use in outcome.key_uses}:
                reached[operator][key] += 1
            for use in outcome.key_uses:
                known[use.operator] |= use.known
        return {
            operator: KeyCoverage(dict(sorted(counts.items())), sorted(known[operator] - counts.keys()))
            for operator, counts in sorted(reached.items())
        }

    @property
    def fastest(self) -> Outcome | None:
        """The case with the least task time, among those that are `ok`."""
        return min((outcome for outcome in self if outcome.status == OK), key=lambda o: o.task_us, default=None)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the `results` that were finished."""

    def __init__(self, results: Results) -> None:
        super().__init__(f"interrupted after {len(results)} cases")
        self.results = results
