"""Findings as data, and the list that folds repeats and honours suppressions."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Final, NamedTuple

import attrs

from ascemu.emulator.sites import Site, location

ERROR: Final = "error"
WARNING: Final = "warning"
NOTE: Final = "note"

KINDS: Final = (
    "race", "cross-core-race", "stream-race", "cache-line", "out-of-bounds", "misaligned", "capacity", "uninitialized",
    "use-after-free", "queue-misuse", "flag-misuse", "deadlock", "truncated-copy", "unwritten-output", "bad-argument",
    "leak", "leftover-state", "overlap", "assertion", "trap", "approximation", "not-pyasc", "not-modelled",
    "trace-limit", "skipped-value", "not-ascend-c", "zero-divisor", "idle-kernel", "narrowing",
)  # fmt: skip

_IGNORE = re.compile(r"(?:#|//)\s*ascemu:\s*ignore\b(?:\s*\[([^\]]*)\])?")


class Access(NamedTuple):
    """One instruction's part in a finding. Bytes count from the start of the local memory, or of the argument."""

    site: Site
    core: str
    block: int  # index into the trace's blocks
    seq: int  # the instruction's number in that block
    pipe: str
    operation: str
    writes: bool
    tensor: str
    start: int
    end: int
    iteration: int  # how many times the line had run before

    def __str__(self) -> str:
        verb = "writes" if self.writes else "reads"
        return (
            f"{self.operation} on {self.core} {self.pipe} {verb} {self.tensor} "
            f"at {self.site} (iteration {self.iteration})"
        )


class Detail(NamedTuple):
    """The words of a finding. They are worked out only for its first occurrence."""

    message: str
    repair: str = ""
    accesses: tuple[Access, ...] = ()


@attrs.define(kw_only=True)
class Finding:
    """A hazard, with the user's lines. A fault that recurs at the same lines is one finding with a count."""

    kind: str
    severity: str
    message: str
    sites: tuple[Site, ...]
    count: int = 1
    repair: str = ""
    accesses: tuple[Access, ...] = ()
    launch: int | None = None  # the device's launch number where it first occurred

    def __str__(self) -> str:
        times = f" ({self.count} times)" if self.count > 1 else ""
        lines = [f"{self.severity}: {self.kind}{times}: {self.message}"]
        lines += [f"  {site.file}:{site.line}: {site.text}" for site in dict.fromkeys(self.sites)]
        return "\n".join([*lines, f"  repair: {self.repair}"] if self.repair else lines)

    def as_dict(self) -> dict[str, Any]:
        fields = attrs.asdict(self, recurse=False)
        fields["sites"] = [site._asdict() for site in self.sites]
        fields["accesses"] = [access._asdict() | {"site": access.site._asdict()} for access in self.accesses]
        return fields


class Findings:
    """A device's findings. `suppress` holds kinds (`race`), lines (`add.py:12`) or both (`race@add.py:12`)."""

    def __init__(self, suppress: Iterable[str] = ()) -> None:
        self.reported: list[Finding] = []
        self.suppressed: list[Finding] = []
        self.suppress = [suppress] if isinstance(suppress, str) else list(suppress)
        self._known: dict[Hashable, tuple[Finding, bool]] = {}
        self._unraised: dict[int, Finding] = {}

    def report(
        self,
        kind: str,
        severity: str,
        sites: Sequence[int],
        detail: str | Detail | Callable[[], Detail],
        *,
        launch: int | None = None,
        tag: Hashable = None,
        count: int = 1,
        fatal: bool = False,
    ) -> None:
        """Records a finding. `tag` tells apart faults of one kind at the same lines. A fatal one is never muted."""
        key = (kind, severity, tuple(sites), tag)
        if key not in self._known:
            words = Detail(detail) if isinstance(detail, str) else detail() if callable(detail) else detail
            places = tuple(location(site) for site in sites if site)
            new = Finding(kind=kind, severity=severity, sites=places, count=0, launch=launch, **words._asdict())
            muted = not fatal and self._mutes(new)
            (self.suppressed if muted else self.reported).append(new)
            self._known[key] = new, muted
        finding, muted = self._known[key]
        finding.count += count
        if severity == ERROR and not muted:
            self._unraised[id(finding)] = finding

    def take_errors(self) -> list[Finding]:
        """The errors that occurred, or occurred again, since the last call."""
        errors = list(self._unraised.values())
        self._unraised.clear()
        return errors

    def _mutes(self, finding: Finding) -> bool:
        rules = {finding.kind}
        for site in finding.sites:
            comment = _IGNORE.search(site.text)
            if comment and (comment[1] is None or finding.kind in re.split(r"[\s,]+", comment[1])):
                return True
            folders = site.file.split("/")
            for first in range(len(folders)):
                place = f"{'/'.join(folders[first:])}:{site.line}"
                rules |= {place, f"{finding.kind}@{place}"}
        return not rules.isdisjoint(self.suppress)
