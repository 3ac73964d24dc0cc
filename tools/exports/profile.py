"""`--profile`: three of the CSV files that `msprof op` writes, under its column names and in its units."""

import csv
import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from ascemu.emulator.hardware.architecture import FIX, GM, L0C, L1, MTE1, MTE2, MTE3, PIPE_NAMES, UB, CoreKind, M, S, V
from ascemu.emulator.trace import BlockTrace
from ascemu.tools.analysis import traffic
from ascemu.tools.exports import results
from ascemu.tools.process import files
from ascemu.tools.record import LaunchRecord, RunRecord
from ascemu.tools.spreadsheets import csv_cell

FORMAT: Final = 1
INDEX: Final = "format.json"
_FILES: Final = ("OpBasicInfo.csv", "PipeUtilization.csv", "Memory.csv")
#: What the columns call each pipe.
PIPE_COLUMNS: Final = {S: "scalar", V: "vec", M: "cube", MTE1: "mte1", MTE2: "mte2", MTE3: "mte3", FIX: "fixpipe"}

_BASIC: Final = "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,Rated Freq"
_PIPES: Final = """
    block_id sub_block_id aic_time(us) aic_total_cycles aic_cube_time(us) aic_cube_ratio aic_mte1_time(us)
    aic_mte1_ratio aic_mte2_time(us) aic_mte2_ratio aic_mte3_time(us) aic_mte3_ratio aic_mte3_active_bw(GB/s)
    aic_fixpipe_time(us) aic_fixpipe_ratio aic_fixpipe_active_bw(GB/s) aic_icache_miss_rate aic_scalar_time(us)
    aic_scalar_ratio aiv_time(us) aiv_total_cycles aiv_vec_time(us) aiv_vec_ratio aiv_mte2_time(us) aiv_mte2_ratio
    aiv_mte2_active_bw(GB/s) aiv_mte3_time(us) aiv_mte3_ratio aiv_mte3_active_bw(GB/s) aiv_icache_miss_rate
    aiv_scalar_time(us) aiv_scalar_ratio
"""
_MEMORY: Final = """
    block_id sub_block_id aic_time(us) aic_total_cycles aic_l1_read_bw(GB/s) aic_l1_write_bw(GB/s)
    aic_main_mem_read_bw(GB/s) aic_main_mem_write_bw(GB/s) aic_mte1_instructions aic_mte1_ratio aic_mte2_instructions
    aic_mte2_ratio aic_mte3_instructions aic_mte3_ratio aiv_time(us) aiv_total_cycles aiv_ub_to_gm_bw(GB/s)
    aiv_gm_to_ub_bw(GB/s) aiv_main_mem_read_bw(GB/s) aiv_main_mem_write_bw(GB/s) aiv_mte2_instructions aiv_mte2_ratio
    aiv_mte3_instructions aiv_mte3_ratio read_main_memory_datas(KB) write_main_memory_datas(KB) GM_to_L1_datas(KB)
    GM_to_L1_bw_usage_rate(%) L1_to_GM_datas(KB)(estimate) L1_to_GM_bw_usage_rate(%)(estimate) L0C_to_L1_datas(KB)
    L0C_to_L1_bw_usage_rate(%) L0C_to_GM_datas(KB) L0C_to_GM_bw_usage_rate(%) GM_to_UB_datas(KB)
    GM_to_UB_bw_usage_rate(%) UB_to_GM_datas(KB) UB_to_GM_bw_usage_rate(%)
"""
_PATHS: Final = {
    CoreKind.VECTOR: {"GM_to_UB": (GM, UB), "UB_to_GM": (UB, GM)},
    CoreKind.CUBE: {"GM_to_L1": (GM, L1), "L1_to_GM": (L1, GM), "L0C_to_L1": (L0C, L1), "L0C_to_GM": (L0C, GM)},
}

Row = dict[str, str | int | float]


def write(run: RunRecord, path: Path) -> None:
    """Fills a draft folder first, so that a failure leaves an earlier profile as it was. Other files there stay."""
    path = Path(os.path.realpath(path))
    draft = files.draft_in(path if path.is_dir() else path.parent)
    try:
        _fill(run, draft)
        if path.is_dir():
            _replace_contents(path, draft)
        else:
            draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _fill(run: RunRecord, path: Path) -> None:
    """The first launch goes in the folder itself. If there are more, each also gets a folder `<kernel>/<number>`."""
    _write_launch(run.launches[:1], path)
    counts: Counter[str] = Counter()
    listed = []
    for launch in run.launches:
        name, folder = re.sub(r"\W", "_", launch.kernel)[:60] or "_", "."
        if len(run.launches) > 1:
            folder = f"{name}/{counts[name.lower()]}"
            _write_launch([launch], path / folder)
            counts[name.lower()] += 1
        listed.append({"folder": folder, "stopped": launch.failed, "arguments": results.arguments(launch)})
    (path / INDEX).write_text(json.dumps({"format": FORMAT, "chip": run.chip.name, "launches": listed}) + "\n", "utf-8")


def _replace_contents(path: Path, draft: Path) -> None:
    stale = [path / launch["folder"] for launch in listed_launches(path) if launch["folder"] != "."]
    stale = [folder for folder in stale if not (draft / folder.relative_to(path)).exists()]
    moves = {file: path / file.relative_to(draft) for file in [*draft.rglob("*.csv"), draft / INDEX]}
    for target in moves.values():
        target.parent.mkdir(parents=True, exist_ok=True)
    for file, target in moves.items():
        file.replace(target)
    for folder in stale:
        for name in _FILES:
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # the user keeps something else there
            folder.rmdir()
            folder.parent.rmdir()


def _index(path: Path) -> dict[str, Any]:
    try:
        index = json.loads((path / INDEX).read_bytes())
    except (OSError, ValueError):
        return {}
    return index if isinstance(index, dict) and index.get("format") == FORMAT and "chip" in index else {}


def is_ours(path: Path) -> bool:
    return bool(_index(path))


def listed_launches(path: Path) -> list[dict[str, Any]]:
    """The launches that a profile of ours names, each with a `folder` inside it. Early profiles name none."""
    listed = _index(path).get("launches")
    entries = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    return [entry for entry in entries if re.fullmatch(r"\.|\w+/\d+", str(entry.get("folder")))]


def at_risk(path: Path) -> str | None:
    """A file in the folder that a profile would replace, and that is not from an earlier one: a card's, perhaps."""
    theirs = (file for name in (*_FILES, INDEX) for file in (*path.glob(name), *path.glob(f"*/[0-9]*/{name}")))
    return None if is_ours(path) else next((f"{file}, which ascemu did not write" for file in theirs), None)


def _write_launch(launches: Sequence[LaunchRecord], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    blocks = [row for launch in launches for row in _block_rows(launch)]
    basic, pipes, memory = (folder / name for name in _FILES)
    _write_csv(basic, _BASIC.split(","), map(_basic_row, launches))
    _write_csv(pipes, _PIPES.split(), blocks)
    _write_csv(memory, _MEMORY.split(), blocks)


def _write_csv(path: Path, columns: list[str], rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([csv_cell(row.get(column, "NA")) for column in columns] for row in rows)


def _basic_row(launch: LaunchRecord) -> Row:
    cubes, vectors = launch.kernel_type.cube_cores, launch.kernel_type.vector_cores
    row: Row = {
        "Op Name": launch.kernel,
        "Op Type": "mix" if cubes and vectors else "cube" if cubes else "vector",
        "Task Duration(us)": launch.task_us,
        "Block Dim": launch.block_dim,
        "Device Id": launch.device,
        "Current Freq": round(launch.chip.mhz),
        "Rated Freq": round(launch.chip.mhz),
    }
    return row | ({"Mix Block Dim": launch.block_dim * vectors} if cubes and vectors else {})


def _span(launch: LaunchRecord, block: BlockTrace) -> float:
    """The cycles over which msprof takes ratios and rates: the core's own or, in a mixed kernel, the whole task's."""
    is_mixed = launch.kernel_type.cube_cores and launch.kernel_type.vector_cores
    return max(launch.task_us * launch.chip.mhz if is_mixed else block.end - block.start, 1)


def _block_rows(launch: LaunchRecord) -> Iterable[Row]:
    for block in launch.trace:
        is_cube, chip = block.kind is CoreKind.CUBE, launch.chip
        number, part = divmod(block.block_idx, 1 if is_cube else launch.kernel_type.vector_cores)
        core, cycles, busy = block.kind.value, block.end - block.start, block.busy_cycles(chip.issue_cycles)
        row: Row = {
            "block_id": number,
            "sub_block_id": f"{'cube' if is_cube else 'vector'}{part}",
            f"{core}_time(us)": cycles / chip.mhz,
            f"{core}_total_cycles": cycles,
        }
        for pipe, time in busy.items():
            row[f"{core}_{PIPE_COLUMNS[pipe]}_time(us)"] = time / chip.mhz
            row[f"{core}_{PIPE_COLUMNS[pipe]}_ratio"] = time / _span(launch, block)
        yield row if block.dropped else row | _traffic(launch, block, busy)


def _traffic(launch: LaunchRecord, block: BlockTrace, busy: dict[int, int]) -> Row:
    chip, core, cycles, moved = launch.chip, block.kind.value, _span(launch, block), traffic.moved_bytes([block])

    def rate(size_bytes: int, time: float = cycles) -> float:
        """msprof's gigabyte is 2**30 bytes."""
        return size_bytes / 2**30 * chip.mhz * 1e6 / max(time, 1)

    def total(source: int | None = None, target: int | None = None) -> int:
        return sum(size for (a, b), size in moved.items() if source in (None, a) and target in (None, b))

    row: Row = {
        "read_main_memory_datas(KB)": total(source=GM) / 1024,
        "write_main_memory_datas(KB)": total(target=GM) / 1024,
        f"{core}_main_mem_read_bw(GB/s)": rate(total(source=GM)),
        f"{core}_main_mem_write_bw(GB/s)": rate(total(target=GM)),
    }
    for name, path in _PATHS[block.kind].items():
        suffix, link = "(estimate)" * (path == (L1, GM)), chip.links[name.lower()]
        row[f"{name}_datas(KB){suffix}"] = moved[path] / 1024
        row[f"{name}_bw_usage_rate(%){suffix}"] = 100 * moved[path] / (link.bytes_per_cycle * cycles)
        row[f"{core}_{name.lower()}_bw(GB/s)"] = rate(moved[path])
    if block.kind is CoreKind.CUBE:
        row["aic_l1_read_bw(GB/s)"], row["aic_l1_write_bw(GB/s)"] = rate(total(source=L1)), rate(total(target=L1))
    carried = {MTE2: total(source=GM), MTE3: moved[UB, GM] + moved[L1, GM], FIX: total(source=L0C)}
    counts: Counter[int] = Counter()
    for instruction, count in traffic.instructions([block]):
        counts[instruction.pipe] += count
    for pipe, time in busy.items():
        row[f"{core}_{PIPE_NAMES[pipe].lower()}_instructions"] = counts[pipe]
        row[f"{core}_{PIPE_COLUMNS[pipe]}_active_bw(GB/s)"] = rate(carried.get(pipe, 0), time)
    return row
