"""Advice, the critical path and the pipes' waits, in words."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import PIPE_NAMES
from ascemu.tools.advice import Advice, Study
from ascemu.tools.analysis.critical_path import FLAG, ISSUE, stalls
from ascemu.tools.text import printable, table

__all__ = ["advice_lines", "analysis_lines"]

_MOST_ROWS: Final = 8
PATH_COLUMNS: Final = ("pipe", "spent on", "line", "cycles", "share")
STALL_COLUMNS: Final = ("pipe", "waited for", "line", "cycles", "share")


def saving(study: Study, advice: Advice) -> str:
    return f"saves about {advice.cycles:,} cycles ({advice.cycles / study.task_cycles:.0%} of the task)"


def advice_lines(study: Study, advice: Sequence[Advice]) -> list[str]:
    """Each piece of advice with its saving, then the lines to change and what to do at each."""
    lines = []
    for one in advice:
        lines.append(f"advice: {one.kind}: {saving(study, one)}. {one.message}")
        for site, words in one.lines:
            lines += [*(printable(f"  {row}") for row in site.listing()), f"    {words}"]
        lines.append("")
    return lines


def path_rows(study: Study) -> list[list[str]]:
    """What the critical path is spent on: the pipe, the operation, the line, the cycles and their share."""
    totals: Counter[tuple[str, str, str]] = Counter()
    for link in study.path:
        anywhere = link.what in (ISSUE, FLAG)
        pipe = "" if link.what == FLAG else PIPE_NAMES[link.pipe]
        totals[pipe, link.what, "" if anywhere else sites.describe(link.site)] += link.end - link.start
    rows = totals.most_common(_MOST_ROWS)
    if rest := study.launch.cycles - sum(cycles for _, cycles in rows):
        rows.append((("", "all else", ""), rest))
    return [[*words, f"{cycles:,}", f"{cycles / study.launch.cycles:.0%}"] for words, cycles in rows]


def stall_rows(study: Study) -> list[list[str]]:
    """The longest waits of the critical block: the pipe, what it waited for, the line, the cycles and their share."""
    length = max(study.block.end - study.block.start, 1)
    return [
        [stall.pipe, stall.cause, sites.describe(stall.site), f"{cycles:,}", f"{cycles / length:.0%}"]
        for stall, cycles in stalls(study.block).most_common(_MOST_ROWS)
    ]


def analysis_lines(study: Study) -> list[str]:
    """Two tables: what the critical path is spent on, and the longest waits of its main block."""
    lines = [f"critical path of {printable(study.launch.kernel)}"]
    lines += table([PATH_COLUMNS, *path_rows(study)], left=3)
    if waits := stall_rows(study):
        lines += ["", f"waits of block {study.block.block_idx} on {study.block.core}"]
        lines += table([STALL_COLUMNS, *waits], left=3)
    return [*lines, ""]
