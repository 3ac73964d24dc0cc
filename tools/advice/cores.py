"""Work that is not spread over the cores as well as it could be."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import cycle
from typing import Final

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import MTE2
from ascemu.emulator.trace import WORK
from ascemu.tools.advice.study import Study
from ascemu.tools.analysis import sizes
from ascemu.tools.analysis.dependencies import local_operands
from ascemu.tools.analysis.loops import Loop, loops, shortened, transfers
from ascemu.tools.analysis.parts import BlockPart, TimedStep
from ascemu.tools.record import Advice
from ascemu.tools.text import counted

_NEARLY: Final = 0.9  # of the best saving, for which equal shares are preferred


def cores(study: Study) -> Iterator[Advice]:
    yield from _launch_overhead(study)
    if study.trace.joins or len(study.trace.blocks) > study.launch.block_dim:  # blocks that work together
        return
    if study.launch.block_dim > _available(study):
        yield from _extra_blocks(study)
    elif (loop := _shareable_loop(study)) is not None:
        tiles = _Tiles(study, loop)
        yield from _idle_cores(study, tiles)
        yield from _uneven_shares(study, tiles)


class _Tiles:
    """The tiles of all blocks, to be dealt out afresh. Each new block does as the critical one, with full tiles."""

    def __init__(self, study: Study, loop: Loop) -> None:
        self._parts, self._part, self._loop = study.forecast.parts.all, study.part, loop
        places = {id(part.steps): part.steps for part in self._parts}
        self._moves = {key: transfers(steps) for key, steps in places.items()}
        anchor = self._part.steps[loop.marks[0]].key
        self.own = len(loop.marks)
        self.count = sum(len(self._moves[id(part.steps)].get(anchor, ())) for part in self._parts)

    def most(self, blocks: int) -> int:
        return -(-self.count // blocks)

    def dealt(self, blocks: int) -> list[BlockPart]:
        addresses: defaultdict[Hashable, list[int]] = defaultdict(list)
        for part in self._parts:
            for key, places in self._moves[id(part.steps)].items():
                addresses[key] += [part.addresses[part.steps[index].row] for index in places]
        streams = {key: cycle(found) for key, found in addresses.items()}
        steps_for, found = cache(self._with_tiles), []
        for index in range(blocks):
            steps, moves = steps_for(min((self.count + blocks - 1 - index) // blocks, self.own))
            found.append(BlockPart(self._part.block, steps, {row: next(streams[key]) for row, key in moves}))
        return found

    def _with_tiles(self, tiles: int) -> tuple[list[TimedStep], list[tuple[int, Hashable]]]:
        steps, loop = self._part.steps, self._loop
        first = {step.key: step for step in steps[loop.marks[0] : loop.marks[1]] if sizes.cost_of(step) is not None}
        kept = []
        for _, step in shortened(steps, [(loop, tiles)]):
            full = first.get(step.key, step) if step.kind == WORK else step
            kept.append(full._replace(row=step.row) if full is not step and full.timing[0] > step.timing[0] else step)
        return kept, [(step.row, step.key) for step in kept if step.operand is not None]


def _idle_cores(study: Study, tiles: _Tiles) -> Iterator[Advice]:
    """More blocks shorten each one's loop, but take longer to launch and share the same HBM."""
    launch, available = study.launch, _available(study)

    def roughly(blocks: int) -> float:
        return launch.cycles * (tiles.most(blocks) + 1) / (tiles.own + 1) + study.overhead_cycles(blocks)

    choices = range(launch.block_dim + 1, min(available, tiles.count) + 1)
    if not (hopeful := [blocks for blocks in choices if study.is_worthwhile(study.task_cycles - roughly(blocks))]):
        return
    best = min(hopeful, key=roughly)
    equal = [blocks for blocks in hopeful if tiles.count % blocks == 0]
    tried = {best, min(equal or hopeful, key=roughly), min(hopeful[: hopeful.index(best) // 2 + 1], key=roughly)}
    savings = {blocks: study.saving_with(tiles.dealt(blocks), blocks) for blocks in sorted(tried)}
    best = max(savings, key=lambda blocks: savings[blocks] * (1 if blocks in equal else _NEARLY))
    message = f"The launch has {counted(launch.block_dim, 'block')}, and the chip can run {available} at once"
    words = f"share the {tiles.count:,} tiles among {best} blocks, {'at most ' * (best not in equal)}"
    yield Advice.at("idle-cores", savings[best], message, _at_launch(study, f"{words}{tiles.most(best):,} to each"))


def _uneven_shares(study: Study, tiles: _Tiles) -> Iterator[Advice]:
    blocks = study.launch.block_dim
    if blocks <= tiles.count and tiles.most(blocks) < tiles.own:
        message = f"Block {study.block.block_idx} has {tiles.own:,} of the {tiles.count:,} tiles, and the launch waits"
        words = f"give the blocks equal shares, of at most {counted(tiles.most(blocks), 'tile')}"
        yield Advice.at("uneven-cores", study.saving_with(tiles.dealt(blocks)), message, _at_launch(study, words))


def _extra_blocks(study: Study) -> Iterator[Advice]:
    """Blocks that take turns, with too few left to fill the cores in the last."""
    turns = Counter(block.core for block in study.trace)
    (core, most), ratio = turns.most_common(1)[0], study.launch.block_dim / len(turns)
    if most > min(turns.values()) and study.is_worthwhile(study.launch.cycles * (1 - ratio / most)):
        parts = study.forecast.parts.edited(lambda part: sizes.scaled(study.chip, part.steps, ratio / (most - 1)))
        saving = study.saving_with(sizes.laid_apart(parts[: (most - 1) * len(turns)]))
        message = f"{core} runs {most} blocks in turn while other cores run fewer, and the launch waits for it"
        words = f"share the work equally among {(most - 1) * len(turns)} blocks"
        yield Advice.at("uneven-cores", saving, message, _at_launch(study, words))


def _launch_overhead(study: Study) -> Iterator[Advice]:
    """A short kernel on many cores. The forecast is cautious: it has the blocks as they are take turns on fewer."""
    launch = study.launch
    used = min(launch.block_dim, _available(study))

    def roughly(blocks: int) -> float:
        turns = -(-launch.block_dim // blocks) / -(-launch.block_dim // used)
        return launch.cycles * turns + study.overhead_cycles(blocks)

    best = min(range(1, used + 1), key=roughly)
    if best < used and study.is_worthwhile(study.task_cycles - roughly(best)):
        message = (
            f"Starting {counted(used, 'block')} takes {launch.overhead_us:.1f} us of the task's {launch.task_us:.1f}"
        )
        words = f"share the work among {counted(best, 'block')}, in tiles that still fit"
        yield Advice.at(
            "launch-overhead", study.saving_with(study.forecast.parts.all, best), message, _at_launch(study, words)
        )


def _shareable_loop(study: Study) -> Loop | None:
    """The outermost loop, if each time round it stores somewhere new and takes no result from the time before.

    If another loop copies too, the two may be passes over one row, which blocks cannot share.
    """
    _, steps, addresses = study.part
    recurring = {key: marks for key, marks in transfers(steps).items() if len(marks) > 1}
    stores = [
        marks for marks in recurring.values() if (operand := steps[marks[0]].operand) is not None and operand.writes
    ]
    marks = min(stores, key=len, default=[])
    if not marks or len({addresses[steps[index].row] for index in marks}) < len(marks):
        return None
    found = loops(steps, marks)
    if len(found) != 1 or not recurring.keys() <= found[0].body or _carries_results(study, steps, found[0]):
        return None
    return found[0]


def _carries_results(study: Study, steps: Sequence[TimedStep], loop: Loop) -> bool:
    """Whether the loop's first tile reads bytes that it has not written, and that the loop computes."""
    body = [step for step in steps[loop.first : loop.marks[1]] if step.kind == WORK and step.key in loop.body]
    spans = [
        (step.pipe, operand, address + operand.start, address + operand.end)
        for step in body
        for operand, address in sorted(local_operands(study.block, step.code), key=lambda one: not one[0].reads)
    ]
    firsts: dict[tuple[int, int, int], int] = {}
    for turn, (pipe, operand, start, end) in enumerate(spans):
        if operand.writes:
            firsts.setdefault((operand.space, start, end), -1 if pipe == MTE2 else turn)
    for turn, (_, operand, start, end) in enumerate(spans):
        writes = [
            at for (space, low, high), at in firsts.items() if space == operand.space and low < end and start < high
        ]
        if operand.reads and min(writes, default=-1) >= turn:
            return True
    return False


def _available(study: Study) -> int:
    """How many blocks of the launch can run at once."""
    return study.chip.cube_cores if study.launch.kernel_type.cube_cores else study.chip.vector_cores


def _at_launch(study: Study, words: str) -> dict[int, str]:
    """A change to make at the launch's line.

    A stripped program has no lines for its host code, but its kernels keep theirs. The change is then shown at the
    first line of the kernel that ran.
    """
    if study.launch.site.line:
        return {sites.number_of(study.launch.site): words}
    first = next((step.site for step in study.part.steps if step.site), sites.UNKNOWN)
    in_kernel = first and sites.site_of_stack(sites.location(first).frames[-1:])
    return {in_kernel: f"where this kernel is launched, {words}"}
