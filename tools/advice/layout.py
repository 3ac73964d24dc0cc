"""Work that is cut too fine or laid out badly: small tiles, short or unaligned copies, bank conflicts, scalar loops."""

from collections.abc import Callable, Iterator
from typing import Final

import numpy as np

from ascemu.emulator import sites
from ascemu.emulator.architecture import UB, CoreKind, S, V
from ascemu.emulator.dtypes import Array
from ascemu.emulator.timing.costs import TransferCost
from ascemu.tools.advice.study import Advice, Study
from ascemu.tools.spans import distinct
from ascemu.tools.text import counted

_FEWEST_TILES: Final = 8  # enough to keep a pipeline full for most of its run
_MOST_LINES: Final = 4
_MOST_CALLERS: Final = 3  # of one line, that are listed apart
_PADDINGS: Final = (32, 64, 128, 256, 512, 4096, 65536)


def small_tiles(study: Study) -> Iterator[Advice]:
    """Every tile pays the same latencies, start-ups and flags, however little it holds."""
    forecast, (site, tiles), used = study.forecast, study.loop, study.used_bytes.get(UB)
    if study.block.kind is not CoreKind.VECTOR or not used:
        return
    factor = 1 << max(min(tiles // _FEWEST_TILES, study.chip.ub_bytes // used), 1).bit_length() - 1
    if factor > 1:
        # A short transfer's penalty is slack that more data fills.
        start_up = forecast.occupancy - forecast.steady - forecast.penalty
        penalty = np.where(study.block.column("pipe") == V, forecast.penalty * factor, 0)
        grown = np.maximum(start_up + factor * forecast.steady + penalty, forecast.occupancy)
        as_many = forecast.cycles(occupancy=grown)
        first = min((grown + forecast.latency).sum() / tiles, as_many)
        cycles = study.saving(first + (as_many - first) * (tiles / factor - 1) / (tiles - 1))
        message = (
            f"A block works through {tiles:,} tiles in {used / study.chip.ub_bytes:.1%} of UB, "
            "and each pays the same latencies however little it holds"
        )
        yield Advice.at("small-tiles", cycles, message, {site: f"make the tiles {factor} times as long"})


def penalties(study: Study) -> Iterator[Advice]:
    """The cycles that the timing model charged to poor layouts."""
    block, penalty = study.block, study.forecast.penalty
    on_vector = block.column("pipe") == V

    def conflict(row: int) -> str:
        operation = block.operations[int(block.rows["code"][row])]
        instruction, addresses = operation.instruction, operation.addresses
        assert instruction is not None
        trials = [(moved, by) for by in _PADDINGS for moved in sorted(set(addresses), reverse=True)]
        left = [
            instruction.cost.timing(study.chip, instruction, tuple(at + by * (at >= moved) for at in addresses)).penalty
            for moved, by in trials
        ]
        if min(left) >= penalty[row]:
            return "no one padding helps, so change the strides or move several buffers"
        moved, by = trials[left.index(min(left))]
        return f"put {by} bytes of padding before the tensor at UB address {moved}" + ", for a start" * bool(min(left))

    def burst(row: int) -> str:
        operation = block.operations[int(block.rows["code"][row])]
        if operation.instruction is None or not isinstance(cost := operation.instruction.cost, TransferCost):
            return "move longer, aligned rows"
        # The link charges for length. Whatever the memory system adds to that is for the addresses.
        short = 2 * cost.timing(study.chip, operation.instruction, operation.addresses).penalty >= penalty[row]
        change = "move more at a time" if short else "start each row on a 512-byte boundary of GM"
        return f"it moves {counted(cost.bursts, 'row')} of {cost.burst_bytes:,} bytes; {change}"

    message = "Vector operands meet in the same banks of UB"
    yield from _without(study, "bank-conflicts", message, penalty * on_vector, conflict)
    message = "Copies with short or unaligned rows use only part of their link"
    yield from _without(study, "short-copies", message, penalty * ~on_vector, burst)


def scalar_work(study: Study) -> Iterator[Advice]:
    block = study.block
    accesses = (block.column("pipe") == S) & np.isin(block.column("name"), ["GetValue", "SetValue"])
    message = "The scalar unit handles one element at a time, and issues nothing meanwhile"
    lost = study.forecast.occupancy * accesses
    yield from _without(study, "scalar-loop", message, lost, lambda _: "use a vector instruction or a copy")


def _without(study: Study, kind: str, message: str, lost: Array, words: Callable[[int], str]) -> Iterator[Advice]:
    """The advice to stop losing these cycles of each row, at the lines that lose most."""
    places = study.block.rows["site"]
    by_line: dict[sites.Site, list[int]] = {}
    for site in distinct(places[lost != 0]):
        by_line.setdefault(sites.location(site), []).append(site)

    def lost_at(stacks: list[int]) -> Array:
        cycles: Array = lost * np.isin(places, stacks)
        return cycles

    worst = sorted(by_line.values(), key=lambda stacks: -lost_at(stacks).sum())[:_MOST_LINES]
    lines = {}
    for stacks in worst:
        for group in [[site] for site in stacks] if len(stacks) <= _MOST_CALLERS else [stacks]:
            own = lost_at(group)
            lines[sites.common(group)] = f"{own.sum():,.0f} cycles: {words(int(own.argmax()))}"
    if lines:
        cycles = study.forecast.cycles(occupancy=study.forecast.occupancy - sum(map(lost_at, worst)))
        yield Advice.at(kind, study.saving(cycles), message, lines)
