"""Reading measurements: from `--json`, or from the CSV files of msprof or `--profile`."""

import json
import math
import re
from pathlib import Path
from typing import Any, Final

from ascemu.emulator.architecture import PIPE_NAMES, PIPES, CoreKind
from ascemu.tools.compare.measurement import KERNEL, TASK, Measurement, by_kernel, means
from ascemu.tools.compare.sheet import Row, Sheet, key
from ascemu.tools.exports import profile, results
from ascemu.tools.status import BadUsage

_TASK: Final = key("Task Duration(us)")
_NAME: Final = key("Op Name")
_BLOCK: Final = key("block_id")
_PREFIXES: Final = {
    kind: {PIPE_NAMES[pipe]: kind.value + profile.PIPE_COLUMNS[pipe] for pipe in PIPES[kind]} for kind in CoreKind
}
_NUMERIC: Final = [f"{kind.value}timeus" for kind in CoreKind] + [
    prefix + suffix for prefixes in _PREFIXES.values() for prefix in prefixes.values() for suffix in ("timeus", "ratio")
]
_SUMMARY_ROW: Final = re.compile(
    r"(grand |sub)?total|sum|avg|average|mean|median|max|min|合计|总计|平均", re.IGNORECASE
)


def read(path: Path) -> list[Measurement]:
    """Each kernel that a file, or a profile's folder, has times for."""
    try:
        if path.is_dir():
            return [_folder(path)]
        is_json = path.suffix.lower() == ".json" or path.read_bytes().lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        return _run(path) if is_json else [_pipes(path)]
    except OSError as error:
        raise BadUsage(f"{error.filename}: {error.strerror}") from None


def _run(path: Path) -> list[Measurement]:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != results.FORMAT:
            raise BadUsage(f"{path} is of format {document['format']!r}; this version reads format {results.FORMAT}")
        launches = [_launch(launch) for launch in document["launches"] if not launch.get("stopped")]
    except KeyError as error:
        raise BadUsage(f"{path} is not what `ascemu run --json` writes: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise BadUsage(f"{path} is not what `ascemu run --json` writes: {error}") from None
    if not launches:
        raise BadUsage(f"{path} has no launch that ran to its end")
    return by_kernel(launches)


def _launch(launch: dict[str, Any]) -> Measurement:
    times = {TASK: launch["task_us"], KERNEL: launch["task_us"] - launch["launch_overhead_us"]} | launch["pipes_us"]
    if not all(map(math.isfinite, times.values())):
        raise ValueError("a time is not finite")
    return Measurement(str(launch["kernel"]), times)


def _folder(path: Path) -> Measurement:
    """msprof may add a timestamp to each file's name, and gives each of several launches a folder."""
    found = sorted(path.glob("PipeUtilization*.csv")) or sorted(path.rglob("PipeUtilization*.csv"))
    if len(found) != 1:
        raise BadUsage(
            f"{path} has {len(found)} profiles; name one, such as {found[0]}"
            if found
            else f"{path} has no PipeUtilization.csv"
        )
    pipes = _pipes(found[0])
    basic = sorted(found[0].parent.glob("OpBasicInfo*.csv"))
    if len(basic) != 1:
        return pipes
    sheet = Sheet(basic[0], [_TASK], "OpBasicInfo.csv, such as Task Duration(us)")
    if len(sheet.rows) != 1:
        raise sheet.error(0, f"it has {len(sheet.rows)} launches, and should have one")
    task_us = sheet.number(sheet.rows[0], _TASK)
    return Measurement(
        sheet.rows[0].cells.get(_NAME), {**pipes.times_us} | ({} if task_us is None else {TASK: task_us})
    )


def _pipes(path: Path) -> Measurement:
    """A row for each core: the kernel's time is the longest, and a pipe's the mean over the cores that have it."""
    sheet = Sheet(path, _NUMERIC, "PipeUtilization.csv, such as aiv_time(us)")
    if _BLOCK not in sheet.headings:
        raise sheet.error(0, "it has no block_id column, so its rows are not known to be the cores of one launch")
    cores: list[dict[str, float]] = []
    lines: dict[tuple[str, str], int] = {}
    for row in sheet.rows:
        block = row.cells.get(_BLOCK, "")
        if any(_SUMMARY_ROW.match(cell) for cell in list(row.cells.values())[:2]):
            continue
        if not re.fullmatch(r"\d+([.,]0+)?", block):
            raise sheet.error(row.line, f"block_id is {block!r}, not a number; delete the row if it is not a core's")
        first = lines.setdefault((block, row.cells.get(key("sub_block_id"), str(row.line))), row.line)
        if first != row.line:
            raise sheet.error(row.line, f"it repeats the core of line {first}; keep one launch in a file")
        cores += filter(None, (_core(sheet, row, kind) for kind in CoreKind))
    if not cores:
        raise sheet.error(0, "it has no row with times")
    longest = [core[KERNEL] for core in cores if KERNEL in core]
    return Measurement(None, means(cores) | ({KERNEL: max(longest)} if longest else {}))


def _core(sheet: Sheet, row: Row, kind: CoreKind) -> dict[str, float]:
    total = sheet.number(row, f"{kind.value}timeus")
    if total == 0:  # the other kind of core's row, with zeros for what is missing
        return {}
    times = {} if total is None else {KERNEL: total}
    for pipe, prefix in _PREFIXES[kind].items():
        time = sheet.number(row, f"{prefix}timeus")
        if time is None and total is not None and (ratio := sheet.number(row, f"{prefix}ratio")) is not None:
            time = ratio * total
        if time is not None:
            times[pipe] = time
    return times
