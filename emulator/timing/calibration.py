"""Whether a launch resembles the kernels that the timing model was fitted to."""

from typing import Final

import attrs
import numpy as np

from ascemu.emulator.hardware.architecture import S
from ascemu.emulator.hardware.chip import Chip, load_chip
from ascemu.emulator.isa.costs import TransferCost, VectorCost
from ascemu.emulator.trace import CROSS_WAIT, WORK, Operation, Trace

FITTED_CHIPS: Final = ("Ascend910B1", "Ascend910B3", "Ascend910B4")
_SHARE: Final = 0.1  # of some core's time, above which an estimated cost matters
_VECTOR_UNITS: Final = (
    *("vadd", "vadds", "vsub", "vmul", "vmuls", "vmax", "vrelu", "vdiv", "vexp", "vln"),
    *("vcopy", "vectordup", "vconv", "vcmpv", "vcmpvs", "vsel", "vcadd", "vcmax"),
)
_LINKS: Final = ("gm_to_ub", "gm_to_l1", "ub_to_gm", "l1_to_l0a", "l1_to_l0b", "l0c_to_gm")
_BLOCKS_SAMPLED: Final = 72


def uncalibrated(trace: Trace) -> list[str]:
    """The reasons, each a short phrase, why a launch's time is an extrapolation. Empty if there is none."""
    reasons = []
    if not _is_fitted(trace.chip):
        reasons.append(f"a chip other than the built-in {', '.join(FITTED_CHIPS)}")
    found: set[str] = set()
    for block in trace.blocks[:_BLOCKS_SAMPLED]:
        codes, inverse = np.unique(block.rows["code"], return_inverse=True)
        times = np.bincount(inverse, block.rows["end"] - block.rows["start"])
        cycles: dict[str, float] = {}
        for code, time in zip(codes.tolist(), times.tolist(), strict=True):
            if reason := _estimate(trace.operations[code]):
                cycles[reason] = cycles.get(reason, 0) + time
        found.update(reason for reason, time in cycles.items() if time > _SHARE * (block.end - block.start))
    return reasons + sorted(found)


def _is_fitted(chip: Chip) -> bool:
    fields = attrs.astuple(chip, recurse=False)
    return chip.name in FITTED_CHIPS and fields == attrs.astuple(load_chip(chip.name), recurse=False)


def _estimate(operation: Operation) -> str:
    """What is estimated about an operation's time, if anything."""
    instruction = operation.instruction
    if operation.kind == CROSS_WAIT:
        return "waits for other cores"
    if operation.kind != WORK:
        return ""
    if operation.pipe == S:
        return "" if operation.size_bytes else "time spent on scalar arithmetic or scalar accesses to GM"
    if instruction is None:
        return ""
    cost = instruction.cost
    if instruction.estimated:
        return "library calls with estimated costs"
    if isinstance(cost, VectorCost) and cost.unit not in _VECTOR_UNITS:
        return "vector instructions that were not measured"
    if isinstance(cost, TransferCost) and cost.link not in _LINKS:
        return "transfers on paths that were not measured"
    return ""
