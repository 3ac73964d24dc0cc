"""Pipes that wait for a buffer to come free: because there are too few, or for no reason.

Both show when each such wait is made to take the set of one tile earlier, as it would with one more buffer.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from ascemu.emulator.architecture import PIPE_NAMES, SPACE_NAMES
from ascemu.emulator.dtypes import Array
from ascemu.emulator.trace import BlockTrace
from ascemu.tools.advice.study import Advice, Study
from ascemu.tools.analysis.dependencies import local_operands
from ascemu.tools.analysis.edits import Edits, Handshake, repeated_waits
from ascemu.tools.spans import distinct

#: For each line that makes buffers, their memory and the size of each by its address.
Buffers = dict[int, tuple[int, dict[int, int]]]


def buffers(study: Study, edits: Edits, also: dict[int, str]) -> Iterator[Advice]:
    """The advice for a block whose barriers have had some edits. `also` has those edits in words."""
    waits = repeated_waits(study.block, edits)
    if not waits:
        return
    needs = study.dependencies(study.block)
    strict: set[Handshake] = set()
    strict_lines: dict[int, str] = {}
    short: list[tuple[Handshake, Buffers]] = []
    for pair, places in waits.items():
        violations = needs.violations(edits._replace(lagged=frozenset({*strict, pair})))
        if violations.stale.any():
            continue
        if violations.clobbered.any():
            short.append((pair, _overwritten(study.block, np.flatnonzero(violations.clobbered.any(axis=1)))))
        else:
            strict.add(pair)
            words = f"{PIPE_NAMES[pair[1]]} need wait only for the {PIPE_NAMES[pair[0]]} work of one tile earlier"
            strict_lines |= {site: f"{also[site]}; {words}" if site in also else words for site in places}

    def saving(lagged: Iterable[Handshake]) -> float:
        return study.saving(study.forecast.cycles(edits._replace(lagged=frozenset(lagged))))

    if strict:
        message = "The buffers alternate, but waits keep their tiles from overlapping. Give each buffer its own flag"
        yield Advice.at("no-overlap", saving(strict), message, also | strict_lines)
    single = [(pair, found) for pair, found in short if any(len(sizes) == 1 for _, sizes in found.values())]
    chosen = single or short
    lines = {site: made for _, found in chosen for site, made in found.items() if not single or len(made[1]) == 1}
    full = [
        SPACE_NAMES[space]
        for space, used in study.used_bytes.items()
        if used + sum(max(sizes.values()) for at, sizes in lines.values() if at == space) > study.chip.capacity(space)
    ]
    if lines and (single or not full):
        cycles = saving(pair for pair, _ in chosen)
        words_at = {
            site: f"use {len(sizes) + 1} buffers, not {len(sizes)}" for site, (_, sizes) in sorted(lines.items())
        }
        if single:
            message = "With one buffer, a tile cannot start until the one before has left it"
            room = f". {' and '.join(full)} has no room for a second, so make the tiles smaller too" if full else ""
            yield Advice.at("single-buffer", cycles, message + room, words_at | also)
        else:
            yield Advice.at(
                "more-buffers", cycles, "Pipes still wait for a buffer to come free, and more fit", words_at | also
            )


def _overwritten(block: BlockTrace, rows: Array) -> Buffers:
    """The buffers that the lines of some rows write, by the line that made them."""
    found: Buffers = {}
    for site in distinct(block.rows["site"][rows]):
        own = np.isin(block.column("pipe"), block.column("pipe")[rows]) & (block.rows["site"] == site)
        for code in distinct(block.rows["code"][own]):
            for operand, address in local_operands(block, code):
                holders = [
                    (start - end, start, made)
                    for (space, start, end), made in block.buffers.items()
                    if space == operand.space and start <= address < end
                ]
                size, start, made = max(holders, default=(-operand.end, address, site))
                if operand.writes:
                    found.setdefault(made, (operand.space, {}))[1][start] = -size
    return found
