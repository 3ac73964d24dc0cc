"""Findings as data, and the list that folds repeats and honours suppressions."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Final, NamedTuple

import attrs

from ascemu.emulator.diagnostics.sites import location
from ascemu.emulator.diagnostics.stacks import Site, distinct_stacks

ERROR: Final = "error"
WARNING: Final = "warning"
NOTE: Final = "note"

KINDS: Final = (
    "race", "cross-core-race", "stream-race", "cache-line", "out-of-bounds", "misaligned", "capacity", "uninitialized",
    "use-after-free", "queue-misuse", "flag-misuse", "deadlock", "truncated-copy", "unwritten-output", "bad-argument",
    "leak", "leftover-state", "overlap", "assertion", "trap", "approximation", "not-pyasc", "not-modelled",
    "trace-limit", "skipped-value", "not-ascend-c", "zero-divisor", "idle-kernel", "narrowing",
    "written-input", "tiling-mismatch", "non-finite",
)  # fmt: skip

#: These are about how a line is written, whoever calls it.
_OF_THE_TEXT: Final = ("not-pyasc", "not-ascend-c")
_MOST_ALIKE: Final = 3  # findings in full that differ only in their callers
_MOST_ROUTES: Final = 5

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
    iteration: int  # how many times the line had run before, for the same callers

    def __str__(self) -> str:
        verb = "writes" if self.writes else "reads"
        return (
            f"{self.operation} on {self.core} {self.pipe} {verb} {self.tensor} "
            f"at {self.site} (iteration {self.iteration}){self.site.route}"
        )


class Moment(NamedTuple):
    """A point in one block's program: an instruction, or the number that its next one would have had."""

    core: str
    block: int  # index into the trace's blocks
    seq: int
    site: Site


class Detail(NamedTuple):
    """The words of a finding. They are worked out only for its first occurrence."""

    message: str
    repair: str = ""
    accesses: tuple[Access, ...] = ()
    moments: tuple[Moment, ...] = ()  # where neither the accesses nor the reporting block tell them


@attrs.define(kw_only=True)
class Finding:
    """A hazard, with the user's lines. A fault that recurs with the same callers is one finding with a count."""

    kind: str
    severity: str
    message: str
    sites: tuple[Site, ...]
    count: int = 1
    repair: str = ""
    accesses: tuple[Access, ...] = ()
    launch: int | None = None  # the device's launch number where it first occurred
    moments: tuple[Moment, ...] = attrs.field(default=(), eq=False)  # where in that launch

    def __str__(self) -> str:
        times = f" ({self.count} times)" if self.count > 1 else ""
        lines = [f"{self.severity}: {self.kind}{times}: {self.message}"]
        lines += [f"  {row}" for site in distinct_stacks(self.sites) for row in site.listing()]
        return "\n".join([*lines, f"  repair: {self.repair}"] if self.repair else lines)

    def as_dict(self) -> dict[str, Any]:
        fields = attrs.asdict(self, recurse=False)
        fields["sites"] = [site.as_dict() for site in self.sites]
        fields["accesses"] = [access._asdict() | {"site": access.site.as_dict()} for access in self.accesses]
        fields["moments"] = [moment._asdict() | {"site": moment.site.as_dict()} for moment in self.moments]
        return fields


def abridged(findings: Sequence[Finding]) -> list[tuple[Finding, str]]:
    """The findings to show in full, and their text. Of those that differ only in their callers, a few stand for all."""
    alike: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        lines = frozenset(site.frames[0].place for site in finding.sites)
        has_callers = any(len(site.frames) > 1 for site in finding.sites)
        alike.setdefault((finding.kind, finding.severity, lines) if has_callers else id(finding), []).append(finding)
    texts: dict[int, str] = {}
    for group in alike.values():
        texts |= {id(finding): str(finding) for finding in group[:_MOST_ALIKE]}
        if rest := group[_MOST_ALIKE:]:
            texts[id(group[_MOST_ALIKE - 1])] += f"\n  and {len(rest):,} more like it, through {_routes(group, rest)}"
    return [(finding, texts[id(finding)]) for finding in findings if id(finding) in texts]


def _routes(group: Sequence[Finding], rest: Sequence[Finding]) -> str:
    """The lines that set some findings apart from the rest of their group."""
    frames = [[frame for site in finding.sites for frame in site.frames] for finding in group]
    shared = set(frames[0]).intersection(*frames)
    own = (frame for finding in rest for site in finding.sites for frame in site.frames if frame not in shared)
    names = list(dict.fromkeys(map(str, own))) or ["the same lines"]
    return ", ".join(names[:_MOST_ROUTES] + ["..."] * (len(names) > _MOST_ROUTES))


def flaw_in_rule(rule: str, option: str) -> str | None:
    """Why a rule that was given to `option` can suppress nothing, if that is so."""
    match = re.fullmatch(r"(?P<alone>[a-z-]+)|(?:(?P<kind>[a-z-]+)@)?.+:[1-9]\d*", rule)
    if match is None:
        return f"{option} takes KIND, FILE:LINE or KIND@FILE:LINE, not {rule!r}"
    if (kind := match["alone"] or match["kind"]) not in (None, *KINDS):
        return f"no finding is of the kind {kind!r}; the kinds are {', '.join(KINDS)}"
    return None


class Findings:
    """A device's findings. `suppress` holds kinds (`race`), lines (`add.py:12`) or both (`race@add.py:12`)."""

    def __init__(self, suppress: Iterable[str] = ()) -> None:
        self.reported: list[Finding] = []
        self.suppressed: list[Finding] = []
        self.suppress = [suppress] if isinstance(suppress, str) else list(suppress)
        self._known: dict[Hashable, tuple[Finding, bool]] = {}
        self._folded: dict[Hashable, Finding] = {}
        self._unraised: dict[int, Finding] = {}

    def report(
        self,
        kind: str,
        severity: str,
        sites: Sequence[int],
        detail: str | Detail | Callable[[], Detail],
        *,
        launch: int | None = None,
        moment: Moment | None = None,
        tag: Hashable = None,
        count: int = 1,
        fatal: bool = False,
    ) -> None:
        """Records a finding. `tag` tells apart faults of one kind at the same lines. A fatal one is never muted.

        Faults with different callers stay apart. A note, or a remark on a line's text, is made once for its lines.
        """
        key = (kind, severity, tuple(sites), tag)
        if key not in self._known:
            places = tuple(location(site) for site in sites if site)
            muted = not fatal and self._mutes(kind, places)
            once = severity == NOTE or kind in _OF_THE_TEXT
            identity = (kind, severity, places, tag, muted) if once else key
            if identity not in self._folded:
                words = Detail(detail) if isinstance(detail, str) else detail() if callable(detail) else detail
                sides = tuple(Moment(one.core, one.block, one.seq, one.site) for one in words.accesses)
                words = words._replace(moments=words.moments or sides or ((moment,) if moment else ()))
                new = Finding(kind=kind, severity=severity, sites=places, count=0, launch=launch, **words._asdict())
                (self.suppressed if muted else self.reported).append(new)
                self._folded[identity] = new
            self._known[key] = self._folded[identity], muted
        finding, muted = self._known[key]
        finding.count += count
        if severity == ERROR and not muted:
            self._unraised[id(finding)] = finding

    def suppress_only(self, rules: Iterable[str]) -> None:
        """Change the rules. What occurs again is judged afresh."""
        if (rules := list(rules)) != self.suppress:
            self.suppress, self._known, self._folded = rules, {}, {}

    def take_errors(self) -> list[Finding]:
        """The errors that occurred, or occurred again, since the last call."""
        errors = list(self._unraised.values())
        self._unraised.clear()
        return errors

    def _mutes(self, kind: str, places: Sequence[Site]) -> bool:
        """Whether a comment or a rule names the kind, or any line of the stacks."""
        rules = {kind}
        for frame in {frame for site in places for frame in site.frames}:
            comment = _IGNORE.search(frame.text)
            if comment and (comment[1] is None or kind in re.split(r"[\s,]+", comment[1])):
                return True
            folders = frame.file.split("/")
            for first in range(len(folders)):
                place = f"{'/'.join(folders[first:])}:{frame.line}"
                rules |= {place, f"{kind}@{place}"}
        return not rules.isdisjoint(self.suppress)
