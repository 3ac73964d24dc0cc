"""Pipes that wait for a buffer to come free: because there are too few, or for no reason.

Both show when each such wait is made to take the set of one tile earlier, as it would with one more buffer.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import EVENT_IDS, PIPE_NAMES, SPACE_NAMES, UB, CoreKind, S
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.trace import BlockTrace
from ascemu.tools.advice.names import Made, made
from ascemu.tools.advice.study import Study
from ascemu.tools.analysis import sizes
from ascemu.tools.analysis.dependencies import local_operands
from ascemu.tools.analysis.edits import Edits, Handshake, repeated_waits
from ascemu.tools.analysis.parts import BlockPart, TimedStep
from ascemu.tools.record import Advice

#: For some handshakes, the buffers of which there must be one more if their waits are to lag.
Wanted = Mapping[Handshake, Sequence[Made]]


def buffers(study: Study, edits: Edits, also: dict[int, str]) -> Iterator[Advice]:
    """The advice for a block whose barriers have had some edits. `also` has those edits in words."""
    # What passes through the scalar unit's registers is not in the trace, so its handshakes stay as they are.
    waits = {pair: places for pair, places in repeated_waits(study.block, edits).items() if S not in pair}
    if not waits:
        return
    needs = study.dependencies(study.block)
    strict: set[Handshake] = set()
    strict_lines: dict[int, str] = {}
    wanted: dict[Handshake, list[Made]] = {}
    for pair, places in waits.items():
        violations = needs.violations(edits._replace(lagged=frozenset({*strict, pair})))
        if violations.stale.any():
            continue
        if violations.clobbered.any():
            if found := _overwritten(study.block, np.flatnonzero(violations.clobbered.any(axis=1))):
                wanted[pair] = found
        elif all(site in edits.barriers or _is_own_wait(site) for site in places):
            strict.add(pair)
            words = f"{PIPE_NAMES[pair[1]]} need wait only for the {PIPE_NAMES[pair[0]]} work of one tile earlier"
            strict_lines |= {site: f"{also[site]}; {words}" if site in also else words for site in places}
    if strict:
        message = "The buffers alternate, but waits keep their tiles from overlapping. Give each buffer its own flag"
        saving = study.saving(study.synchronised(edits._replace(lagged=frozenset(strict))))
        yield Advice.at("no-overlap", saving, message, also | strict_lines)
    single = {pair: found for pair, found in wanted.items() if any(len(one.ranges) == one.tensors for one in found)}
    if single:
        message = "With one buffer, a tile cannot start until the one before has left it"
        options = list(_with_more(study, edits, single, also, "single-buffer", message))
        if not _fits(study, single):
            options += _with_halves(study, edits, single, also, message)
    else:
        message = "Pipes still wait for a buffer to come free, and more fit"
        options = list(_with_more(study, edits, wanted, also, "more-buffers", message))
    yield from sorted(options, key=lambda advice: -advice.cycles)[:1]


def _is_own_wait(site: int) -> bool:
    """Whether a line waits for a flag that the user chose, rather than for a queue's or a library's."""
    place = sites.location(site)
    return not place.within and "wait" in place.text.lower()


def _with_more(
    study: Study, edits: Edits, wanted: Wanted, also: dict[int, str], kind: str, message: str
) -> Iterator[Advice]:
    """One more of all the buffers that are wanted or, if those do not fit, of each handshake's."""
    for chosen in [wanted] if _fits(study, wanted) else [{pair: wanted[pair]} for pair in wanted]:
        if chosen and _fits(study, chosen):
            yield Advice.at(kind, _saving(study, edits, chosen), message, _words(chosen) | also)


def _saving(study: Study, edits: Edits, chosen: Wanted) -> int:
    grown = [one for one in _each(chosen) if one.space == UB]

    def place(address: int) -> int:
        return address + sum(one.tensors * one.size_bytes for one in grown if one.ranges[-1][1] <= address)

    def edit(part: BlockPart) -> list[TimedStep]:
        return sizes.moved(study.chip, study.synchronised(edits._replace(lagged=frozenset(chosen)))(part), place)

    return study.saving(edit)


def _with_halves(study: Study, edits: Edits, wanted: Wanted, also: dict[int, str], message: str) -> Iterator[Advice]:
    """Tiles of half the length, timed as each block running twice. That fills its pipeline once too often."""
    if study.block.kind is CoreKind.VECTOR and not study.trace.joins:
        lagged = study.synchronised(edits._replace(lagged=frozenset(wanted)))
        if study.is_promising(lagged):
            halves = study.forecast.parts.edited(lambda part: sizes.scaled(study.chip, lagged(part), 0.5))
            message += f". {SPACE_NAMES[UB]} has no room for a second, so make the tiles half as long too"
            saving = study.saving_with(sizes.laid_apart(halves, copies=2))
            yield Advice.at("single-buffer", saving, message, _words(wanted) | also)


def _each(wanted: Wanted) -> list[Made]:
    return sorted({one for found in wanted.values() for one in found}, key=lambda one: (one.space, one.ranges))


def _fits(study: Study, wanted: Wanted) -> bool:
    each = _each(wanted)
    return all(
        sum(one.tensors * one.size_bytes for one in each if one.space == space) <= study.room(space)
        for space in {one.space for one in each}
    )


def _words(wanted: Wanted) -> dict[int, str]:
    words = {}
    for one in _each(wanted):
        count = len(one.ranges)
        words[one.site] = f"give {one.name} {count + 1} buffers, not {count}"
        if one.tensors > 1:
            each = count // one.tensors
            words[one.site] = f"give each of the {one.tensors} tensors from here {each + 1} buffers, not {each}"
    return words


def _overwritten(block: BlockTrace, rows: Array) -> list[Made]:
    """The buffers that the lines of some rows write. There are none unless all are the user's to multiply.

    There are also none if a queue would have too few flags for one more of each.
    """
    pipes, places, every = block.column("pipe"), block.rows["site"], made(block)
    used: defaultdict[tuple[Made, int], set[int]] = defaultdict(set)
    own = np.isin(pipes, pipes[rows]) & np.isin(places, places[rows])
    for code, site in set(block.rows[own][["code", "site"]].tolist()):
        for operand, address in local_operands(block, code):
            if operand.writes:
                holder = next((one for one in every if one.holds(operand.space, address)), None)
                if holder is None or not holder.is_users:
                    return []
                used[holder, site].add(max(start for start, _ in holder.ranges if start <= address))
    found, flags = [], 0
    for holder in {holder for holder, _ in used}:
        starts = [starts for (one, _), starts in used.items() if one == holder]
        each, in_use = max(map(len, starts)), len(set().union(*starts))
        found.append(holder._replace(tensors=len(holder.ranges) // each))
        flags += in_use + in_use // each
    return found if flags <= EVENT_IDS else []
