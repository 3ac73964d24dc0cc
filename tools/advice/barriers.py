"""Barriers that order nothing that needs it, or more than needs it."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics import sites, source
from ascemu.emulator.hardware.architecture import ALL, PIPE_NAMES
from ascemu.emulator.trace import BARRIER
from ascemu.tools.advice.buffers import buffers
from ascemu.tools.advice.study import Study
from ascemu.tools.analysis.edits import Edits, Handshake
from ascemu.tools.analysis.spans import distinct
from ascemu.tools.record import Advice

Handshakes = tuple[Handshake, ...]

_MOST_LINES: Final = 12
_MOST_HANDSHAKES: Final = 3
_NAMES_A_BARRIER: Final = re.compile(r"barrier|PIPE_|^$", re.IGNORECASE)
_CALLS_A_BARRIER: Final = re.compile(r"barrier\w*\s*[(<]", re.IGNORECASE)


class _BarrierLine(NamedTuple):
    """A line that is just a barrier. Editing it changes all of its `stacks`, so they are judged together."""

    site: int
    stacks: list[int]
    pipe: int


def synchronisation(study: Study) -> Iterator[Advice]:
    """Advice on barriers, then on buffers, whose number only matters once the barriers are out of the way."""
    if study.launch.gm_accesses is None:
        return

    def saving(changes: dict[int, Handshakes]) -> float:
        return study.saving(study.synchronised(Edits(barriers=changes))) if changes else 0

    lines = _own_barriers(study)
    every: dict[int, Handshakes] = {site: () for line in lines for site in line.stacks}
    changes = safe_changes(study) if every and study.is_promising(study.synchronised(Edits(barriers=every))) else {}
    needless = {site: handshakes for site, handshakes in changes.items() if not handshakes}

    def words(chosen: Container[int]) -> dict[int, str]:
        ordered = sorted(lines, key=lambda line: sites.location(line.site))
        return {line.site: _words(changes[line.stacks[0]]) for line in ordered if line.stacks[0] in chosen}

    removed = saving(needless)
    narrowed = saving(changes) if changes != needless else removed
    if study.is_worthwhile(removed):
        message = "These barriers order nothing that the kernel needs"
        yield Advice.at("needless-barrier", removed, message, words(needless))
    if study.is_worthwhile(narrowed - removed):
        message = "PIPE_ALL stops every pipe, and the kernel needs less than that"
        yield Advice.at("wide-barrier", narrowed, message, words(changes))
    if study.is_worthwhile(removed):
        changes, narrowed = {}, 0
    for advice in buffers(study, Edits(barriers=changes), words(changes)):
        if study.is_worthwhile(advice.cycles - narrowed):
            yield advice


def safe_changes(study: Study) -> dict[int, Handshakes]:
    """For barriers that could be less, what would do instead. Any or all of the changes may be made, in every block."""
    lines = _own_barriers(study)
    distinct = {}
    for block in study.trace:
        if np.isin(block.rows["site"], [site for line in lines for site in line.stacks]).any():
            needs = study.dependencies(block)
            distinct[needs.signature] = needs
    changes: dict[int, Handshakes] = {}

    def lost(line: _BarrierLine, handshakes: Handshakes) -> list[tuple[int, int]]:
        """The pairs of pipes that would lack an order that they need."""
        edits = Edits(barriers=changes | dict.fromkeys(line.stacks, handshakes))
        pairs: set[tuple[int, int]] = set()
        for needs in distinct.values():
            rows, sources = np.nonzero(needs.violations(edits).either)
            pairs |= set(zip(sources.tolist(), needs.pipes[rows].tolist(), strict=True))
        return sorted(pairs)

    for line in lines:
        if not lost(line, ()):
            changes |= dict.fromkeys(line.stacks, ())
    for line in (line for line in lines if line.pipe == ALL and line.stacks[0] not in changes):
        handshakes = tuple(lost(line, ()))
        if lost(line, handshakes):
            continue
        for pair in handshakes if len(handshakes) > 1 else ():
            if not lost(line, fewer := tuple(other for other in handshakes if other != pair)):
                handshakes = fewer
        if len(handshakes) <= _MOST_HANDSHAKES:
            changes |= dict.fromkeys(line.stacks, handshakes)
    return changes


def _own_barriers(study: Study) -> list[_BarrierLine]:
    """The lines that are just a barrier, the costliest first. Those inside other calls or a library do not count."""
    codes: defaultdict[int, set[int]] = defaultdict(set)
    for block in study.trace:
        for both in distinct(block.rows["site"].astype(np.int64) << 32 | block.rows["code"]):
            codes[both >> 32].add(both & 0xFFFFFFFF)
    through: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
    for site in codes:
        for frame in sites.location(site).frames:
            through[frame.place].add(site)
    rows = study.block.rows[study.block.column("kind") == BARRIER]
    lines = []
    for place in dict.fromkeys(sites.location(site).frames[0].place for site in distinct(rows["site"])):
        stacks = through[place]
        code, *others = set().union(*(codes[site] for site in stacks))
        if not others and _NAMES_A_BARRIER.search(source.line(*place)):
            pipe = study.trace.operations[code].flag
            lines += [_BarrierLine(site, own, pipe) for site, own in _editable(stacks, through)]

    def stalled(line: _BarrierLine) -> int:
        own = rows[np.isin(rows["site"], line.stacks)]
        return int((own["end"] - own["start"]).sum()) + len(own)

    return sorted(filter(stalled, lines), key=stalled, reverse=True)[:_MOST_LINES]


def _editable(
    stacks: set[int], through: Mapping[tuple[str, int], set[int]], depth: int = 0
) -> Iterator[tuple[int, list[int]]]:
    """Where to edit a barrier: at its callers if it is in a function that is named for it and issues nothing else."""
    places = [sites.location(site) for site in sorted(stacks)]
    callers = dict.fromkeys(place.frames[depth + 1].place for place in places if len(place.frames) > depth + 1)
    groups = [through[caller] for caller in callers if _CALLS_A_BARRIER.search(source.line(*caller))]
    if sorted(site for group in groups for site in group) == sorted(stacks):
        for group in groups:
            yield from _editable(group, through, depth + 1)
    elif not any(place.is_foreign(place.frames[depth]) for place in places):
        yield sites.common(sites.site_of_stack(place.frames[depth:]) for place in places), sorted(stacks)


def _words(handshakes: Handshakes) -> str:
    parts = [
        f"PipeBarrier<PIPE_{PIPE_NAMES[first]}>"
        if first == second
        else f"a set and a wait of {PIPE_NAMES[first]}_{PIPE_NAMES[second]}"
        for first, second in handshakes
    ]
    return f"replace it with {', and '.join(parts)}" if parts else "delete it"
