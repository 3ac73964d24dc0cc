"""What `ascemu run` prints when the program has ended."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from ascemu.emulator.diagnostics.findings import Finding, abridged
from ascemu.tools.record import PIPE_ORDER, SEVERITIES, LaunchRecord, RunRecord
from ascemu.tools.text import counted, printable, table
from ascemu.tools.views import timeline

MOST_LAUNCHES: Final = 12
MOST_FINDINGS: Final = 10


def launch_lines(run: RunRecord, everything: bool = False) -> list[str]:
    """A row for each launch or, if there are many, for each kernel."""
    launches = run.launches
    if not launches:
        return ["ascemu: no kernel ran"]
    chips = ", ".join(dict.fromkeys(printable(launch.chip.name) for launch in launches))
    total_us = sum(launch.task_us for launch in launches)
    lines = [f"ascemu: {counted(len(launches), 'launch')} on {chips}, {total_us:,.2f} us", ""]
    groups = [[launch] for launch in launches]
    hidden: list[list[LaunchRecord]] = []
    if len(launches) > MOST_LAUNCHES and not everything:
        alike: dict[tuple[str, int], list[LaunchRecord]] = {}
        for launch in launches:
            alike.setdefault((launch.kernel, launch.block_dim), []).append(launch)
        groups = sorted(alike.values(), key=lambda group: -sum(launch.task_us for launch in group))
        groups, hidden = groups[:MOST_LAUNCHES], groups[MOST_LAUNCHES:]
    pipes = [pipe for pipe in PIPE_ORDER if any(pipe in group[0].busy_cycles for group in groups)]
    header = ["kernel", "blocks", "cycles", "task us", *pipes, "limited by"]
    lines += table([header, *(_row(group, pipes) for group in groups)])
    if hidden:
        lines.append(f"and {counted(sum(map(len, hidden)), 'shorter launch')}; --all lists every one")
    return lines + list(map(printable, caveats([group[0] for group in groups])))


def caveats(launches: Sequence[LaunchRecord]) -> list[str]:
    """How far to trust some launches' times."""
    lines = [
        f"times are a model's: on {known.kernels} it gave {1 + known.lowest:.0%} to {1 + known.highest:.0%} "
        f"of a card's task time, in {counted(known.measurements, 'measurement')}"
        for known in dict.fromkeys(launch.error_range for launch in launches)
    ]
    lines += [
        f"times are for a kernel that has run before: its first launch takes about {extra:.0f} us more"
        for extra in dict.fromkeys(launch.chip.first_launch_us for launch in launches)
    ]
    lines += [
        f"{max(launch.estimated_share, 0.01):.0%} of the work of {kernel} is in steps whose time is estimated"
        for kernel, launch in {launch.kernel: launch for launch in launches if launch.estimated_share}.items()
    ]
    if reasons := dict.fromkeys(reason for launch in launches for reason in launch.uncalibrated):
        lines.append(f"outside the calibrated range: {'; '.join(reasons)}")
    return lines


def _row(group: Sequence[LaunchRecord], pipes: Sequence[str]) -> list[str]:
    cycles = sum(launch.cycles for launch in group)
    busy: dict[str, float] = {}
    for launch in group:
        for pipe, time in launch.busy_cycles.items():
            busy[pipe] = busy.get(pipe, 0) + time
    name = group[0].kernel + (f" (mean of {len(group):,})" if len(group) > 1 else "")
    return [
        name + (" (stopped)" if any(launch.failed for launch in group) else ""),
        str(group[0].block_dim),
        f"{cycles / len(group):,.0f}",
        f"{sum(launch.task_us for launch in group) / len(group):,.2f}",
        *(f"{busy[pipe] / max(cycles, 1):.0%}" if pipe in busy else "-" for pipe in pipes),
        max(busy, key=busy.__getitem__) if any(busy.values()) else "-",
    ]


def featured(run: RunRecord) -> LaunchRecord:
    """The launch most worth a look: one that was stopped, or else the longest."""
    return max(run.launches, key=lambda launch: (launch.failed, launch.cycles))


def timeline_lines(launch: LaunchRecord, width: int, glyphs: timeline.Glyphs) -> list[str]:
    blocks = timeline.last_blocks(launch.trace)
    start, end = min(block.start for block in blocks), max(block.end for block in blocks)
    title = f"{printable(launch.kernel)}, block {blocks[0].block_idx} (the last to end)   {timeline.legend(glyphs)}"
    if any(block.dropped for block in blocks):
        return [f"{printable(launch.kernel)} has no timeline: it went past the limit of the trace"]
    return [title, *timeline.draw(launch.trace, blocks, start, end, width, glyphs)]


def finding_lines(findings: Sequence[Finding], everything: bool = False, more: str = "--all lists them") -> list[str]:
    """The findings in full, up to a limit. Every kind gets its turn before any has a second."""
    shown = [(finding, str(finding)) for finding in findings] if everything else abridged(findings)
    seen: Counter[tuple[str, str]] = Counter()
    ranks = []
    for finding, _ in shown:
        seen[finding.severity, finding.kind] += 1
        ranks.append((SEVERITIES.index(finding.severity), seen[finding.severity, finding.kind]))
    listed = sorted(sorted(range(len(shown)), key=ranks.__getitem__)[: None if everything else MOST_FINDINGS])
    lines = []
    for index in listed:
        lines += [*map(printable, shown[index][1].split("\n")), ""]
    if rest := Counter(finding.kind for finding in findings) - Counter(shown[index][0].kind for index in listed):
        kinds = ", ".join(f"{count} {kind}" for kind, count in rest.most_common())
        lines += [f"and {counted(rest.total(), 'more finding')} ({kinds}); {more}", ""]
    return lines


def verdict(run: RunRecord) -> str:
    counts = Counter(finding.severity for finding in run.findings)
    parts = [counted(counts[severity], severity) for severity in SEVERITIES if counts[severity]] or ["no findings"]
    return ", ".join(parts + ([f"{run.suppressed:,} suppressed"] if run.suppressed else []))
