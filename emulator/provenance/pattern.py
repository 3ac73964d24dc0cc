"""What the wrong elements of an output have in common: the cores, tiles and places in a tile that stored them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory import intervals
from ascemu.emulator.provenance.explanation import Elements, cores_listed, listed
from ascemu.emulator.provenance.why import argument_of, history_of
from ascemu.emulator.state.launch import LaunchState


class _Tile(NamedTuple):
    """One store. `number` counts its block's earlier ones to the argument, and `wrong` has places within it."""

    block: int
    number: int
    site: int
    size: int
    wrong: Array


def pattern(run: LaunchState, name: str, wrong: Array) -> list[str]:
    """Sentences about the elements of an argument for which `wrong` is true."""
    history = history_of(run)
    argument, left = argument_of(history, name), wrong.ravel().copy()
    size = (argument.end - argument.start) // left.size
    entries = history.entries[history.storing(intervals.span(argument.start, argument.end))]
    counts = Counter(entries["block"].tolist())
    totals, tiles = dict(counts), []
    for address, code, site, block in entries[["address", "code", "site", "block"]][::-1].tolist():
        starts, ends = run.log.operand(code).runs.shifted(address - argument.start)
        starts, ends = np.clip([starts // size, -(-ends // size)], 0, left.size).tolist()
        parts = [left[start:end] for start, end in zip(starts, ends, strict=True)]
        counts[block] -= 1
        tiles.append(_Tile(block, counts[block], site, sum(map(len, parts)), np.flatnonzero(np.concatenate(parts))))
        for part in parts:  # The latest store answers for an element.
            part.fill(False)
    sentences = list(_of_stores(run, tiles, totals))
    if left.any():
        sentences.append(f"nothing stores {Elements(name, np.flatnonzero(left).tolist())}")
    return sentences


def _of_stores(run: LaunchState, tiles: list[_Tile], totals: dict[int, int]) -> Iterator[str]:
    bad = [tile for tile in tiles if len(tile.wrong)]
    if not bad:
        return
    cores, used = ({run.trace.blocks[tile.block].core for tile in some} for some in (bad, tiles))
    lines = ", ".join(dict.fromkeys(sites.describe(tile.site) for tile in reversed(bad)))
    yield f"they are in {len(bad):,} of the {len(tiles):,} tiles stored to it, at {lines}"
    if len(used) > 1:
        spared = f"every core but {cores_listed(used - cores)}" if used - cores else f"all {len(used)}"
        yield f"cores: {spared if len(cores) > len(used) / 2 else f'only {cores_listed(cores)}, of {len(used)}'}"
    longest = max(tile.size for tile in tiles)
    if all(tile.size < longest for tile in bad):
        yield f"tiles: only tails, of {listed(tile.size for tile in bad)} elements where a full tile has {longest}"
    elif max(totals.values()) > 1:
        numbers = {tile.number for tile in bad}
        if all(tile.number == totals[tile.block] - 1 for tile in bad):
            yield "tiles: only the last of a block"
        elif len(numbers) < max(totals.values()):
            yield f"tiles: only number {listed(numbers)} of a block's {max(totals.values())}, counting from 0"
    places = np.unique(np.concatenate([tile.wrong for tile in bad]))
    if len(places) < max(tile.size for tile in bad):
        yield f"within a tile: only element {listed(places.tolist())}"
