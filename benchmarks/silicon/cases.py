"""The 32 cases: their settings, their measured times, and what the emulator predicts."""

import csv
import itertools
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import attrs

from ascemu import host
from ascemu.emulator.chip import Chip
from silicon.cube_kernel import Matmul
from silicon.vector_kernels import Add, Banks, CubeLoads, Loads, SharedLoads, ToFractals
from silicon.workload import Workload

MEASURED = Path(__file__).with_name("measured.csv")
PIPES = ("S", "MTE2", "MTE1", "M", "FIX", "V", "MTE3")
_FAMILIES = {"add": "add", "bank": "bank", "copy": "copy", "mmbasic": "matmul", "mmlib": "matmul", "nd2nz": "nd2nz"}
_MATMUL = Matmul(share=Fraction(1, 4))
_UNBUFFERED = Matmul(steps=(1, 1), slots=1, share=Fraction(1, 8))
_ONE_CORE = attrs.evolve(_UNBUFFERED, cores=1, part=(8192, 8192), warm=True)
_TWO_PASSES = attrs.evolve(_MATMUL, part=(1024, 1536), passes=2, unit_flag=False)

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
    "mmlib_4": attrs.evolve(_MATMUL, steps=(2, 4), unit_flag=False),
    "mmlib_5": attrs.evolve(_MATMUL, unit_flag=False),
    "mmlib_6": _TWO_PASSES,
    "mmlib_7": _TWO_PASSES,  # it differs only in the library's bookkeeping
    "mmlib_8": attrs.evolve(_TWO_PASSES, unit_flag=True),
    "nd2nz_145": ToFractals(cores=48),
}


class Case(NamedTuple):
    """`measured` has microseconds for "task" and for each pipe whose time is published."""

    name: str
    exact: bool
    mhz: int
    measured: Mapping[str, float]

    @property
    def family(self) -> str:
        return _FAMILIES[self.name.partition("_")[0]]


class Result(NamedTuple):
    case: Case
    share: Fraction
    predicted: Mapping[str, float]

    def error(self, quantity: str = "task") -> float:
        return self.predicted[quantity] / self.case.measured[quantity] - 1


def load_cases(path: Path = MEASURED) -> dict[str, Case]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    found = {}
    for number, row in enumerate(rows, 2):
        if row.get("case") not in WORKLOADS or not (row.get("mhz") and row.get("task")):
            raise ValueError(f"{path}:{number} needs `mhz`, `task` and a `case` among {', '.join(WORKLOADS)}")
        measured = {key: float(row[key]) for key in ("task", *PIPES) if row.get(key)}
        if not all(value > 0 for value in (int(row["mhz"]), *measured.values())):
            raise ValueError(f"{path}:{number} has a figure that is not above 0; leave out what was not measured")
        found[row["case"]] = Case(row["case"], row.get("fidelity") != "library", int(row["mhz"]), measured)
    return found


def predict(workload: Workload, chip: Chip) -> dict[str, float]:
    """Microseconds for the task and each pipe, starting from an empty L2."""
    with host.Device(chip, timing_only=True, checks=False) as device:
        buffers = [device.empty(length, dtype) for length, dtype in workload.buffers()]
        for _ in range(1 + workload.warm):
            launch = workload.launch(buffers)
        pipes = {pipe: us / workload.share for pipe, us in launch.pipes_us.items()}
        return {"task": workload.timed_us(launch, buffers), **pipes}


def run(case: Case, chip: Chip, whole: bool = False) -> Result:
    """Runs a case at the clock that it was measured at: its stated share, or else the `whole` of it."""
    workload = WORKLOADS[case.name]
    if whole:
        workload = attrs.evolve(workload, share=Fraction(1), warm=False)
    return Result(case, workload.share, predict(workload, attrs.evolve(chip, mhz=case.mhz)))


def ranked_pairs(results: Sequence[Result]) -> list[tuple[Result, Result]]:
    """The exact cases of one family of which the second is more than 10% slower on silicon."""
    return [
        (fast, slow)
        for fast, slow in itertools.permutations([result for result in results if result.case.exact], 2)
        if fast.case.family == slow.case.family and slow.case.measured["task"] > 1.1 * fast.case.measured["task"]
    ]


def misranked(results: Sequence[Result]) -> list[tuple[str, str]]:
    return [
        (fast.case.name, slow.case.name)
        for fast, slow in ranked_pairs(results)
        if fast.predicted["task"] >= slow.predicted["task"]
    ]
