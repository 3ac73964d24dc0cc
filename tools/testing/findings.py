"""Asserting that a finding appears."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import attrs

from ascemu.emulator.diagnostics.errors import FindingsError, UsageError
from ascemu.emulator.diagnostics.findings import ERROR, KINDS, Finding
from ascemu.host import Device, current_device, settings
from ascemu.host.base_device import BaseDevice
from ascemu.tools.record import SEVERITIES
from ascemu.tools.testing.selection import is_at
from ascemu.tools.views.summary import finding_lines

__tracebackhide__ = True


@contextmanager
def expect_finding(
    kind: str,
    *,
    severity: str | None = None,
    line: int | str | None = None,
    match: str | None = None,
    also: Iterable[str] = (),
    device: Device | None = None,
) -> Iterator[list[Finding]]:
    """Fails unless the code inside draws such a finding. The list that it gives then holds all those that match.

    `line` is as for `select`, and `match` is a regular expression to look for in the message. An error of another
    kind still raises, unless `also` lists that kind. It watches `device`, by default the current one, and any that the
    code makes.
    """
    allowed = {kind, *([also] if isinstance(also, str) else also)}
    if unknown := allowed - set(KINDS):
        raise UsageError(f"no finding is of the kind {min(unknown)!r}; the kinds are {', '.join(KINDS)}")
    if severity not in (None, *SEVERITIES):
        raise UsageError(f"severity is one of {', '.join(SEVERITIES)}, not {severity!r}")
    collected: dict[BaseDevice, bool] = {}  # whether each did before
    counts: dict[int, int] = {}
    outer = settings.active()

    def watch(one: BaseDevice) -> None:
        collected[one], one.collect = one.collect, True
        counts.update((id(finding), finding.count) for finding in one.findings)

    def adopt(one: BaseDevice) -> None:
        if outer.on_device is not None:
            outer.on_device(one)
        watch(one)

    current = current_device()
    (device or current).synchronize()  # earlier work is not what is expected to draw it
    watch(device or current)
    matching: list[Finding] = []
    try:
        with settings.applied(attrs.evolve(outer, on_device=adopt)):
            yield matching
        for one in collected:
            one.synchronize()
    finally:
        for one, collect in collected.items():
            one.collect = collect
    drawn = [
        (one, finding) for one in collected for finding in one.findings if finding.count > counts.get(id(finding), 0)
    ]
    matching += [
        finding
        for _, finding in drawn
        if finding.kind == kind
        and severity in (None, finding.severity)
        and (line is None or any(is_at(site, line) for site in finding.sites))
        and (match is None or re.search(match, finding.message))
    ]
    if not matching:
        details = {"severity": severity, "line": line, "match": match}
        wanted = "".join(f", {name}={value!r}" for name, value in details.items() if value is not None)
        others = finding_lines([finding for _, finding in drawn], more="see device.findings")
        raise AssertionError(
            "\n".join([f"expected a finding ({kind}{wanted}), and got {'only:' if others else 'none'}", *others])
        )
    if errors := [f for one, f in drawn if f.severity == ERROR and f.kind not in allowed and not collected[one]]:
        raise FindingsError(errors)
