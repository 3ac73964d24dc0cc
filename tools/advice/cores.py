"""Work that is not spread over the cores as well as it could be."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Final

from ascemu.emulator import sites
from ascemu.emulator.timing.overhead import overhead_us
from ascemu.tools.advice.study import Advice, Study
from ascemu.tools.analysis.forecast import work_cycles
from ascemu.tools.text import counted

_UNEVEN: Final = 0.1  # how far the mean core's work must be below the busiest one's


def idle_cores(study: Study) -> Iterator[Advice]:
    """More blocks shorten each one's loop, but take longer to launch and share the same HBM."""
    launch, chip, tiles = study.launch, study.chip, study.loop[1]
    available = _available(study)
    fixed = min(study.tile_cycles, launch.cycles)

    def task_cycles(block_dim: int) -> float:
        rest = (launch.cycles - fixed) * (math.ceil(tiles * launch.block_dim / block_dim) - 1) / (tiles - 1)
        return max(fixed + rest, study.floor) + overhead_us(chip, launch.kernel_type, block_dim) * chip.mhz

    if choices := range(launch.block_dim + 1, min(available, tiles * launch.block_dim) + 1):
        best = min(choices, key=task_cycles)
        message = f"The launch has {counted(launch.block_dim, 'block')}, and the chip can run {available} at once"
        words = f"share the tiles among about {best} blocks" + (
            "; more would save less than they cost to launch" if best < 0.9 * choices[-1] else ""
        )
        yield Advice.at("idle-cores", study.task_cycles - task_cycles(best), message, {_line(study): words})


def launch_overhead(study: Study) -> Iterator[Advice]:
    """A short kernel on many cores. The forecast is cautious: it has all of a block's time grow with its share."""
    launch, chip = study.launch, study.chip
    used = min(launch.block_dim, _available(study))

    def task_cycles(block_dim: int) -> float:
        return launch.cycles * used / block_dim + overhead_us(chip, launch.kernel_type, block_dim) * chip.mhz

    best = min(range(1, used + 1), key=task_cycles)
    message = f"Starting {counted(used, 'block')} takes {launch.overhead_us:.1f} us of the task's {launch.task_us:.1f}"
    words = f"share the work among about {counted(best, 'block')}"
    yield Advice.at("launch-overhead", study.task_cycles - task_cycles(best), message, {_line(study): words})


def uneven_cores(study: Study) -> Iterator[Advice]:
    blocks = [block for block in study.trace if block.kind is study.block.kind]
    work, turns = Counter[str](), Counter(block.core for block in blocks)
    for block, cycles in zip(blocks, work_cycles(study.chip, blocks), strict=True):
        work[block.core] += cycles
    (core, most), mean = work.most_common(1)[0], work.total() / len(work)
    if mean < most * (1 - _UNEVEN):
        fixed = min(study.tile_cycles, study.launch.cycles / 2)
        saving = min((study.launch.cycles - fixed) * (1 - mean / most), study.launch.cycles - study.floor)
        message = f"{core} has {most / mean:.1f} times the work of the mean core, and the launch waits for it"
        words = "give the blocks equal shares"
        if turns[core] > min(turns.values()):
            words = f"use {len(work)} blocks, or a multiple: {core} runs {turns[core]} in turn while others run fewer"
        yield Advice.at("uneven-cores", saving, message, {_line(study): words})


def _available(study: Study) -> int:
    """How many blocks of the launch can run at once."""
    return study.chip.cube_cores if study.launch.kernel_type.cube_cores else study.chip.vector_cores


def _line(study: Study) -> int:
    return sites.number_of(study.launch.site)
