"""The cases: their settings, their measured times, and what the emulator predicts."""

import csv
import itertools
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import attrs
import numpy as np

from ascemu import host
from ascemu.emulator.hardware.architecture import MTE2, PIPE_NAMES, CoreKind, S
from ascemu.emulator.hardware.chip import DEFAULT_CHIP, Chip, load_chip
from ascemu.emulator.timing.likeness import likeness
from silicon import ordinary, split
from silicon.cube_kernel import Matmul
from silicon.vector_kernels import Add, Banks, CubeLoads, Loads, SharedLoads, ToFractals
from silicon.workload import Preload, Workload

MEASURED = Path(__file__).with_name("measured.csv")
PIPES = ("S", "MTE2", "MTE1", "M", "FIX", "V", "MTE3")
#: The groups of cases. The model was fitted to the first two.
LONG, FITTED, SET_ASIDE = "long", "fitted", "set aside"
_FAMILIES = {"add": "add", "bank": "bank", "copy": "copy", "mmbasic": "matmul", "mmlib": "matmul", "nd2nz": "nd2nz"}
_MATMUL = Matmul(share=Fraction(1, 4))
_UNBUFFERED = Matmul(steps=(1, 1), slots=1, share=Fraction(1, 8), template="norm")
_ONE_CORE = attrs.evolve(_UNBUFFERED, cores=1, part=(8192, 8192), warm=True)
_MDL = attrs.evolve(_MATMUL, unit_flag=False, template="mdl")
_TWO_PASSES = attrs.evolve(_MDL, part=(1024, 1536), passes=2)

WORKLOADS: dict[str, Workload] = {
    "add_0": Add(cores=1, tile=4096, scalar=True, share=Fraction(1, 4096)),
    "add_1": Add(cores=1, tile=4096, share=Fraction(1, 16)),
    "add_3": Add(cores=48, tile=16384),
    "add_4": Add(cores=48, tile=16384, slots=2),
    "add_5": Add(cores=48, tile=16384, slots=2, bypass=True),
    "bank_1": Banks(src0=0, src1=0x10100, dst=0x20000),
    "bank_2": Banks(src0=0, src1=0x4000, dst=0x10000),
    "bank_3": Banks(src0=0, src1=0x10000, dst=0x14100),
    "bank_5": Banks(src0=0, src1=0x10100, dst=0x4020),
    "bank_6": Banks(src0=0, src1=0x10100, dst=0x10100),
    "copy_l1_1": CubeLoads(tile=(64, 64)),
    "copy_l1_2": CubeLoads(tile=(64, 256)),
    "copy_l1_3": CubeLoads(tile=(64, 256), shape=(12288, 12287)),
    "copy_l1_4": CubeLoads(tile=(64, 1024), passes=4),
    "copy_ub_1": Loads(tile=(1, 64), share=Fraction(1, 64)),
    "copy_ub_2": Loads(tile=(64, 64)),
    "copy_ub_3": Loads(tile=(64, 1024)),
    "copy_ub_4": Loads(tile=(64, 1024), shape=(12288, 12287)),
    "copy_ub_5": Loads(tile=(64, 1024), passes=4),
    "copy_ub_6": Loads(tile=(64, 1024), passes=4, slices=4),
    "copy_ub_7": SharedLoads(tile=(128, 64), shape=(6144, 512), bypass=True, staggered=False),
    "copy_ub_8": SharedLoads(tile=(128, 64), shape=(6144, 512), bypass=True, staggered=True),
    "mmbasic_1": _MATMUL,
    "mmlib_0": attrs.evolve(_ONE_CORE, tile=(64, 64), share=Fraction(1, 2048)),
    "mmlib_1": attrs.evolve(_ONE_CORE, share=Fraction(1, 256)),
    "mmlib_2": attrs.evolve(_UNBUFFERED, part=(4096, 683)),
    "mmlib_4": attrs.evolve(_MDL, steps=(2, 4)),
    "mmlib_5": _MDL,
    "mmlib_6": _TWO_PASSES,
    "mmlib_7": attrs.evolve(_TWO_PASSES, template="constant"),
    "mmlib_8": attrs.evolve(_TWO_PASSES, template="constant", unit_flag=True),
    "nd2nz_145": ToFractals(cores=48),
}


class Case(NamedTuple):
    """`measured` has microseconds for "task" and for each pipe whose time is published. With no `mhz`, the chip's."""

    name: str
    kernel: str
    group: str
    workload: Workload
    chip: str
    mhz: int
    measured: Mapping[str, float]
    exact: bool = True


class Result(NamedTuple):
    case: Case
    share: Fraction
    predicted: Mapping[str, float]
    likeness: str

    def error(self, quantity: str = "task") -> float:
        return self.predicted[quantity] / self.case.measured[quantity] - 1


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def _times(row: Mapping[str, str]) -> dict[str, float]:
    return {key: float(row[key]) for key in ("task", *PIPES) if row.get(key)}


def load_cases() -> dict[str, Case]:
    """The long cases, then the ordinary ones that can be run."""
    found = {}
    for row in _rows(MEASURED):
        name, exact = row["case"], row["fidelity"] == "exact"
        family = _FAMILIES[name.partition("_")[0]]
        found[name] = Case(name, family, LONG, WORKLOADS[name], DEFAULT_CHIP, int(row["mhz"]), _times(row), exact)
    rows, set_aside = _rows(split.ORDINARY), split.set_aside()
    for kernel, (chip, workloads) in ordinary.KERNELS.items():
        group = SET_ASIDE if kernel in set_aside else FITTED
        for row, workload in zip([row for row in rows if row["kernel"] == kernel], workloads, strict=True):
            found[row["case"]] = Case(row["case"], kernel, group, workload, chip, int(row["mhz"] or 0), _times(row))
    return found


def load_measured(path: Path) -> dict[str, Case]:
    """The cases that a user's file names, with its times."""
    known, found = load_cases(), {}
    for number, row in enumerate(_rows(path), 2):
        if row.get("case") not in known or not (row.get("mhz") and row.get("task")):
            raise ValueError(f"{path}:{number} needs `mhz`, `task` and a `case` among {', '.join(known)}")
        case = known[row["case"]]._replace(mhz=int(row["mhz"]), measured=_times(row))
        if not all(value > 0 for value in (case.mhz, *case.measured.values())):
            raise ValueError(f"{path}:{number} has a figure that is not above 0; leave out what was not measured")
        found[case.name] = case
    return found


def predict(workload: Workload, chip: Chip) -> tuple[dict[str, float], str]:
    """Microseconds for the task and each pipe, and the kernels that it is like."""
    with host.Device(chip, timing_only=not workload.values, checks=False) as device:
        buffers = [
            device.to_device(np.ones(length, dtype.numpy)) if workload.values else device.empty(length, dtype)
            for length, dtype in workload.buffers()
        ]
        if workload.cached:
            Preload(sizes=[buffer.nbytes for buffer in buffers]).launch(buffers)
        for _ in range(1 + workload.warm):
            launch = workload.launch(buffers)
        task = workload.timed_us(launch, buffers)
        pipes = {pipe: us / workload.share for pipe, us in launch.pipes_us.items()}
        if launch.run.kernel_type.cube_cores:  # the profiler gives the cube cores' time where both kinds have a pipe
            cubes = [block for block in launch.trace if block.kind is CoreKind.CUBE]
            for pipe in (S, MTE2):
                cycles = fmean(block.busy_cycles(chip.issue_cycles)[pipe] for block in cubes)
                pipes[PIPE_NAMES[pipe]] = cycles / chip.mhz / workload.share
        return {"task": task, **pipes}, likeness(launch.run.kernel_type, launch.pipes_us, task)


def run(case: Case, chip: Chip | None = None, whole: bool = False) -> Result:
    """Runs a case at the clock that it was measured at: its stated share, or else the `whole` of it."""
    workload, chip = case.workload, chip or load_chip(case.chip)
    if whole:
        workload = attrs.evolve(workload, share=Fraction(1), warm=False)
    return Result(case, workload.share, *predict(workload, attrs.evolve(chip, mhz=case.mhz or chip.mhz)))


def ranked_pairs(results: Sequence[Result]) -> list[tuple[Result, Result]]:
    """The exact cases of one family of which the second is more than 10% slower on silicon."""
    return [
        (fast, slow)
        for fast, slow in itertools.permutations([result for result in results if result.case.exact], 2)
        if fast.case.kernel == slow.case.kernel and slow.case.measured["task"] > 1.1 * fast.case.measured["task"]
    ]


def misranked(results: Sequence[Result]) -> list[tuple[str, str]]:
    return [
        (fast.case.name, slow.case.name)
        for fast, slow in ranked_pairs(results)
        if fast.predicted["task"] >= slow.predicted["task"]
    ]
