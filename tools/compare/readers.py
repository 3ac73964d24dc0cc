"""Reading launches: from `--json`, from a profiler's CSV file, or from a profile's folder."""

import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Final

from ascemu.tools.compare import cores, tasks
from ascemu.tools.compare.measurement import KERNEL, TASK, Measurement, Shapes
from ascemu.tools.compare.sheet import Sheet, key
from ascemu.tools.exports import profile, results
from ascemu.tools.process.status import BadUsage

_EXPECTED: Final = "PipeUtilization.csv, op_summary or kernel_details, such as aiv_time(us) or Task Duration(us)"
#: Arguments whose size follows from the tiling, which may be the very thing that was changed.
_NOT_DATA: Final = re.compile("work_?space|tiling", re.IGNORECASE)


def read(path: Path) -> list[Measurement]:
    """Each launch that a file, or a profile's folder, has times for."""
    try:
        if path.is_dir():
            return _folder(path)
        is_json = path.suffix.lower() == ".json" or path.read_bytes().lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        return _run(path) if is_json else _table(path)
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
    return launches


def _launch(launch: dict[str, Any]) -> Measurement:
    times = {TASK: launch["task_us"], KERNEL: launch["task_us"] - launch["launch_overhead_us"]} | launch["pipes_us"]
    if not all(map(math.isfinite, times.values())):
        raise ValueError("a time is not finite")
    return Measurement(str(launch["kernel"]), times, _shapes(launch), is_emulated=True)


def _shapes(launch: dict[str, Any]) -> Shapes | None:
    """Early files have none."""
    if "arguments" not in launch:
        return None
    data = [argument for argument in launch["arguments"] if not _NOT_DATA.search(argument["name"])]
    return Shapes(tuple(tuple(map(int, one["shape"])) for one in data), tuple(str(one["dtype"]) for one in data))


def _sheet(path: Path) -> Sheet:
    return Sheet(path, [*cores.NUMERIC, *tasks.DURATIONS], _EXPECTED)


def _table(path: Path) -> list[Measurement]:
    sheet = _sheet(path)
    if tasks.has_tasks(sheet) and cores.BLOCK not in sheet.headings:
        return tasks.launches(sheet)
    return [Measurement(None, cores.launch_times(sheet))]


def _folder(path: Path) -> list[Measurement]:
    """msprof may add a timestamp to each file's name, and gives each of several launches a folder."""
    if listed := profile.listed_launches(path):
        return _listed(path, listed)
    top = _in_order(path.glob("PipeUtilization*.csv"))
    found = _in_order(path.glob("*/*/PipeUtilization.csv")) if profile.is_ours(path) else []
    found = found or top or _in_order(path.rglob("PipeUtilization*.csv"))
    numbered = {file.parent for file in found if file.parent.name.isdigit()}  # <profile>/<kernel>/<number>
    if len(found) == 1 or (len(numbered) == len(found) and len({one.parent.parent for one in numbered}) == 1):
        return [_profiled(file)._replace(is_emulated=profile.is_ours(path)) for file in found]
    found = found or _in_order(path.rglob("kernel_details*.csv")) or _in_order(path.rglob("op_summary*.csv"))
    if len(found) == 1:
        return _table(found[0])
    raise BadUsage(
        f"{path} has {len(found)} profiles; name one, such as {found[0]}"
        if found
        else f"{path} has no PipeUtilization.csv, op_summary or kernel_details"
    )


def _in_order(files: Iterable[Path]) -> list[Path]:
    return sorted((file.absolute() for file in files), key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), str(f)))


def _listed(path: Path, listed: list[dict[str, Any]]) -> list[Measurement]:
    try:
        launches = [
            _profiled(path / one["folder"] / "PipeUtilization.csv")._replace(shapes=_shapes(one), is_emulated=True)
            for one in listed
            if not one["stopped"]
        ]
    except (KeyError, ValueError, TypeError) as error:
        raise BadUsage(f"{path / profile.INDEX} is not what `ascemu run --profile` writes: {error!r}") from None
    if not launches:
        raise BadUsage(f"{path} has no launch that ran to its end")
    return launches


def _profiled(pipes: Path) -> Measurement:
    """One launch of `msprof op`. Its name and its task's time are in a file of their own."""
    basic = sorted(pipes.parent.glob("OpBasicInfo*.csv"))
    if len(basic) != 1:
        return Measurement(None, cores.launch_times(_sheet(pipes)))
    sheet = Sheet(basic[0], tasks.DURATIONS[:1], "OpBasicInfo.csv, such as Task Duration(us)")
    if len(sheet.rows) != 1:
        raise sheet.error(0, f"it has {len(sheet.rows)} launches, and should have one")
    cells, task_us = sheet.rows[0].cells, sheet.number(sheet.rows[0], tasks.DURATIONS[0])
    times = cores.launch_times(_sheet(pipes), task_us if cells.get(key("Op Type")) == "mix" else None)
    return Measurement(cells.get(key("Op Name")), times | ({} if task_us is None else {TASK: task_us}))
