"""`--profile`: three of the CSV files that `msprof op` writes, under its column names and in its units."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Final

from ascemu.emulator.architecture import FIX, GM, L0C, L1, MTE1, MTE2, MTE3, PIPE_NAMES, UB, CoreKind, M, S, V
from ascemu.emulator.trace import BlockTrace
from ascemu.tools.analysis import traffic
from ascemu.tools.record import LaunchRecord, Run
from ascemu.tools.text import csv_cell

FORMAT: Final = 1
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


def write(run: Run, path: Path) -> None:
    """The first launch goes in the folder itself. If there are more, each also gets a folder `<kernel>/<number>`."""
    _write_launch(run.launches[:1], path)
    (path / "format.json").write_text(json.dumps({"format": FORMAT, "chip": run.chip.name}) + "\n", "utf-8")
    counts: Counter[str] = Counter()
    for launch in run.launches if len(run.launches) > 1 else ():
        name = re.sub(r"\W", "_", launch.kernel)[:60] or "_"
        _write_launch([launch], path / name / str(counts[name.lower()]))
        counts[name.lower()] += 1


def _write_launch(launches: Sequence[LaunchRecord], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    blocks = [row for launch in launches for row in _block_rows(launch)]
    _write_csv(folder / "OpBasicInfo.csv", _BASIC.split(","), map(_basic_row, launches))
    _write_csv(folder / "PipeUtilization.csv", _PIPES.split(), blocks)
    _write_csv(folder / "Memory.csv", _MEMORY.split(), blocks)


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
            row[f"{core}_{PIPE_COLUMNS[pipe]}_ratio"] = time / max(cycles, 1)
        yield row if block.dropped else row | _traffic(launch, block, busy)


def _traffic(launch: LaunchRecord, block: BlockTrace, busy: dict[int, int]) -> Row:
    chip, core, cycles, moved = launch.chip, block.kind.value, block.end - block.start, traffic.moved_bytes([block])

    def rate(size_bytes: int, time: int = cycles) -> float:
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
        row[f"{name}_bw_usage_rate(%){suffix}"] = 100 * moved[path] / (link.bytes_per_cycle * max(cycles, 1))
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
