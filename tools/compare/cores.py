"""The profilers' columns of cores' times, and `PipeUtilization.csv`, which has a row of them for each core."""

import re
from typing import Final

from ascemu.emulator.hardware.architecture import PIPE_NAMES, PIPES, CoreKind, M
from ascemu.tools.compare.measurement import KERNEL, means
from ascemu.tools.compare.sheet import Sheet, SheetRow, key
from ascemu.tools.exports import profile

BLOCK: Final = key("block_id")
_SUB_BLOCK: Final = key("sub_block_id")
#: How the columns' keys begin. Files with a row for each task spell two of them differently.
_TOTALS: Final = {CoreKind.CUBE: ("aic", "aicore"), CoreKind.VECTOR: ("aiv",)}
_PIPES: Final = {
    kind: {PIPE_NAMES[p]: (kind.value + profile.PIPE_COLUMNS[p], *["aicmac"] * (p == M)) for p in PIPES[kind]}
    for kind in CoreKind
}
NUMERIC: Final = [f"{prefix}timeus" for prefixes in _TOTALS.values() for prefix in prefixes] + [
    prefix + suffix
    for pipes in _PIPES.values()
    for prefixes in pipes.values()
    for prefix in prefixes
    for suffix in ("timeus", "ratio")
]
_SUMMARY_ROW: Final = re.compile(
    r"((grand |sub)?totals?|sum|avg|average|mean|median|max(imum)?|min(imum)?)\b|合计|总计|平均", re.IGNORECASE
)


def is_summary(row: SheetRow) -> bool:
    return any(_SUMMARY_ROW.match(cell) for cell in list(row.cells.values())[:2])


def launch_times(sheet: Sheet, mixed_task_us: float | None = None) -> dict[str, float]:
    """The kernel's time is the longest core's, and a pipe's the mean over the cores that have it."""
    if BLOCK not in sheet.headings:
        raise sheet.error(0, "it has neither a block_id column for a launch's cores, nor names and durations of tasks")
    cores: list[dict[str, float]] = []
    lines: dict[tuple[str, str], int] = {}
    for row in sheet.rows:
        block = row.cells.get(BLOCK, "")
        if is_summary(row):
            continue
        if not re.fullmatch(r"\d+([.,]0+)?", block):
            raise sheet.error(row.line, f"block_id is {block!r}, not a number; delete the row if it is not a core's")
        first = lines.setdefault((block, row.cells.get(_SUB_BLOCK, str(row.line))), row.line)
        if first != row.line:
            raise sheet.error(row.line, f"it repeats the core of line {first}; keep one launch in a file")
        cores += filter(None, (times_of(sheet, row, kind, mixed_task_us) for kind in CoreKind))
    if not cores:
        raise sheet.error(0, "it has no row with times")
    longest = [core[KERNEL] for core in cores if KERNEL in core]
    return means(cores) | ({KERNEL: max(longest)} if longest else {})


def times_of(sheet: Sheet, row: SheetRow, kind: CoreKind, whole_us: float | None = None) -> dict[str, float]:
    """A pipe that has only a ratio takes that share of `whole_us`, or else of the core's time."""

    def number(prefixes: tuple[str, ...], suffix: str) -> float | None:
        return next((sheet.number(row, prefix + suffix) for prefix in prefixes if prefix + suffix in row.cells), None)

    total = number(_TOTALS[kind], "timeus")
    if total == 0:  # the other kind of core's row, with zeros for what is missing
        return {}
    times = {} if total is None else {KERNEL: total}
    for pipe, prefixes in _PIPES[kind].items():
        time = number(prefixes, "timeus")
        if time is None and total is not None and (ratio := number(prefixes, "ratio")) is not None:
            time = ratio * (whole_us or total)
        if time is not None:
            times[pipe] = time
    return times
