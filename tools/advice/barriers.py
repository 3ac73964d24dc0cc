"""Barriers that order nothing that needs it, or more than needs it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Final

import numpy as np

from ascemu.emulator import sites
from ascemu.emulator.architecture import ALL, PIPE_NAMES
from ascemu.emulator.trace import BARRIER, BlockTrace
from ascemu.tools.advice.buffers import buffers
from ascemu.tools.advice.study import Advice, Study
from ascemu.tools.analysis.edits import Edits, Handshake
from ascemu.tools.spans import distinct

Handshakes = tuple[Handshake, ...]

_MOST_LINES: Final = 12
_MOST_HANDSHAKES: Final = 3
_NAMES_A_BARRIER: Final = re.compile(r"barrier|PIPE_|^$", re.IGNORECASE)


def synchronisation(study: Study) -> Iterator[Advice]:
    """Advice on barriers, then on buffers, whose number only matters once the barriers are out of the way."""
    if study.launch.gm_accesses is None or not study.is_worthwhile(study.launch.cycles - study.floor):
        return

    def saving(changes: dict[int, Handshakes]) -> float:
        return study.saving(study.forecast.cycles(Edits(barriers=changes))) if changes else 0

    lines = _own_barriers(study.block)
    changes = safe_changes(study) if study.is_worthwhile(saving(dict.fromkeys(lines, ()))) else {}
    words = {site: _words(handshakes) for site, handshakes in changes.items()}
    needless = {site: handshakes for site, handshakes in changes.items() if not handshakes}
    if study.is_worthwhile(removed := saving(needless)):
        message = "These barriers order nothing that the kernel needs"
        yield Advice.at("needless-barrier", removed, message, {site: words[site] for site in needless})
    else:
        removed, needless = 0, {}
    if study.is_worthwhile(narrowed := saving(changes) - removed):
        message = "PIPE_ALL stops every pipe, and the kernel needs less than that"
        yield Advice.at(
            "wide-barrier", narrowed, message, {site: words[site] for site in words if site not in needless}
        )
    elif not needless:
        yield from buffers(study, Edits(barriers=changes), words)
        return
    yield from buffers(study, Edits(), {})


def safe_changes(study: Study) -> dict[int, Handshakes]:
    """For barriers that could be less, what would do instead. Any or all of the changes may be made, in every block."""
    lines = _own_barriers(study.block)
    distinct = {}
    for block in study.trace:
        if np.isin(block.rows["site"], list(lines)).any():
            needs = study.dependencies(block)
            distinct[needs.signature] = needs
    changes: dict[int, Handshakes] = {}

    def lost(site: int, handshakes: Handshakes) -> list[tuple[int, int]]:
        """The pairs of pipes that would lack an order that they need."""
        pairs: set[tuple[int, int]] = set()
        for needs in distinct.values():
            rows, sources = np.nonzero(needs.violations(Edits(barriers=changes | {site: handshakes})).either)
            pairs |= set(zip(sources.tolist(), needs.pipes[rows].tolist(), strict=True))
        return sorted(pairs)

    for site in lines:
        if not lost(site, ()):
            changes[site] = ()
    for site in (site for site, pipe in lines.items() if pipe == ALL and site not in changes):
        handshakes = tuple(lost(site, ()))
        if lost(site, handshakes):
            continue
        for pair in handshakes if len(handshakes) > 1 else ():
            if not lost(site, fewer := tuple(other for other in handshakes if other != pair)):
                handshakes = fewer
        if len(handshakes) <= _MOST_HANDSHAKES:
            changes[site] = handshakes
    return dict(sorted(changes.items(), key=lambda item: sites.location(item[0])))


def _own_barriers(block: BlockTrace) -> dict[int, int]:
    """The pipe of each line that is just a barrier, the costliest first. Those inside other calls do not count."""
    rows, stalled, pipes = block.rows, Counter[int](), {}
    for site in distinct(rows["site"][block.column("kind") == BARRIER]):
        own = rows[rows["site"] == site]
        if (own["code"] == own["code"][0]).all() and _NAMES_A_BARRIER.search(sites.location(site).text):
            stalled[site] = int((own["end"] - own["start"]).sum()) + len(own)
            pipes[site] = block.operations[int(own["code"][0])].flag
    return {site: pipes[site] for site, _ in stalled.most_common(_MOST_LINES)}


def _words(handshakes: Handshakes) -> str:
    parts = [
        f"PipeBarrier<PIPE_{PIPE_NAMES[source]}>"
        if source == target
        else f"a set and a wait of {PIPE_NAMES[source]}_{PIPE_NAMES[target]}"
        for source, target in handshakes
    ]
    return f"replace it with {', and '.join(parts)}" if parts else "delete it"
