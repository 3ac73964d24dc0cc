"""What is wrong with how a block or a launch ends: state left set, output left unwritten, or a hang."""

from collections.abc import Sequence

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import ERROR, NOTE, WARNING, Detail, Moment
from ascemu.emulator.hardware.architecture import FIX, PIPE_NAMES, S, event_name, flag_parts
from ascemu.emulator.memory import intervals
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.launch import LaunchState
from ascemu.emulator.timing.pipes import AWAIT, DRAIN, PipeStep
from ascemu.emulator.trace import SET


def check_block(block: BlockState) -> None:
    for key, signal in block.left_set():
        flag = f"{event_name(key)} id {key & 7}"
        message = f"{block} ends with {flag} still set. It stays set, and lets a wait of the next kernel through early"
        detail = Detail(message, f"wait for {flag} before the kernel ends")
        block.report("flag-misuse", ERROR, (signal.site,), detail, seq=signal.seq)
    registers = block.registers
    for name, site, repair in (
        ("atomic", registers.atomic_site, "call SetAtomicNone after the last atomic copy"),
        ("mask mode", registers.counter_mode_site, "call SetMaskNorm before the kernel ends"),
        ("mask", registers.mask_site, "call ResetMask before the kernel ends"),
    ):
        if site:
            message = f"{block} ends with its {name} register changed, and the next kernel inherits that"
            block.report("leftover-state", WARNING, (site,), Detail(message, repair))


def check_outputs(run: LaunchState) -> None:
    """Says which part of each argument the launch wrote, if it wrote only a part."""
    if run.log.filled_all() and not run.truncated:
        return
    stores: dict[Allocation, list[tuple[int, intervals.Runs]]] = {allocation: [] for allocation in run.truncated}
    for footprint in run.log.footprints(stores_only=True):
        stores.setdefault(footprint.allocation, []).append((footprint.site, footprint.runs))
    for allocation, parts in stores.items():
        written = intervals.union(intervals.NOTHING, *(runs for _, runs in parts))
        if written.size == allocation.size_bytes or (allocation not in run.names and allocation not in run.truncated):
            continue
        missing = intervals.complement(written, 0, allocation.size_bytes)
        message = (
            f"{run.name} writes {written.size} of the {allocation.size_bytes} bytes of {run.name_of(allocation)}, "
            f"and leaves bytes {missing}"
        )
        tails = run.truncated.get(allocation, {})
        causes = [site for site, lost in tails.items() if intervals.intersection(_runs(lost), missing).size]
        if causes:
            cause = causes[0]
            message += f". The copy at {sites.location(cause)} dropped its tail"
            run.report("unwritten-output", ERROR, (cause,), Detail(message, "store the tail with DataCopyPad"))
        elif parts and allocation not in run.scratch:
            run.report("unwritten-output", NOTE, (parts[-1][0],), Detail(message), run.names.get(allocation))


def _runs(ranges: list[tuple[int, int]]) -> intervals.Runs:
    return intervals.merged(*np.array(ranges).T)


def unended_waits(block: BlockState) -> list[Moment]:
    """The waits and barriers that hold up a block which is about to be abandoned."""
    steps = [step for _, step in block.pipes.held_up() if step.seq and step.kind in (AWAIT, DRAIN)]
    waits = [block.moment(step.site, step.seq) for step in steps]
    if block.waiting is not None:  # A wait for another core has taken a number, if it is to have a row.
        has_row = block.seq not in block.pipes.issued()[-1:, 0]
        waits.append(block.moment(block.waiting[1], block.seq if has_row else 0))
    return waits


def report_deadlock(run: LaunchState, blocks: Sequence[BlockState]) -> None:
    """Lists who waits for what, and who should have signalled. Blocks that wait alike are told once."""
    groups: dict[tuple[int, ...], list[tuple[BlockState, list[str]]]] = {}
    for block in blocks:
        waits = [wait for _, step in block.pipes.held_up() if (wait := _wait(block, step))]
        if block.waiting is not None:
            reason, site = block.waiting
            waits.append((site, f"S waits at {sites.location(site)} for {reason()}"))
        groups.setdefault(tuple(site for site, _ in waits), []).append((block, [text for _, text in waits]))
    lines = []
    for (block, texts), *others in groups.values():
        lines.append(f"\n    {block}" + (f", and {len(others)} more alike:" if others else ":"))
        lines += [f"\n      {text}" for text in texts]
    repair = "give each wait a set that is reached on every path, and that does not itself come after the wait's pipe"
    if run.started < run.block_dim:
        lines.append(f"\n    {run.block_dim - run.started} of the {run.block_dim} blocks have no core to start on")
        if any(block.waiting for block in blocks):
            repair = f"blocks that wait for each other must all run at once: launch at most {run.started}"
    places = list(dict.fromkeys(site for group in groups for site in group if site))
    moments = tuple(moment for group in groups.values() for moment in unended_waits(group[0][0]))
    detail = Detail(f"{run.name} hangs:{''.join(lines)}", repair, moments=moments)
    run.machine.findings.report("deadlock", ERROR, places, detail, launch=run.number, fatal=True)


def _wait(block: BlockState, step: PipeStep) -> tuple[int, str] | None:
    kind, pipe, code, site, signal = step.kind, step.pipe, step.code, step.site, step.argument
    operations, line = block.machine.operations, sites.location(site)
    if pipe != S and step in block.backlog.steps[block.backlog.head :]:
        return site, f"S cannot issue {line}: the queue of {PIPE_NAMES[pipe]} is full"
    if kind == DRAIN:
        return (site, f"S waits at {line} for every pipe to drain") if step.seq else None
    if kind != AWAIT:
        return None
    key = operations[code].flag
    if operations[code].unit_flag:
        partner = "Mmad with unitFlag 3 hands over" if pipe == FIX else "Fixpipe with unitFlag 3 frees"
        return site, f"{PIPE_NAMES[pipe]} waits at {line} for the unit flag: no {partner} all the L0C that it uses"
    source = PIPE_NAMES[flag_parts(key)[0]]
    if signal.seq:
        cause = f"{source} never reaches its set at {sites.describe(signal.site)}"
    else:
        sets = [
            (operations[c].flag, s) for _, c, s in block.pipes.issued()[-2000:].tolist() if operations[c].kind == SET
        ]
        same = [s for flag, s in sets if flag == key]
        other = [(flag, s) for flag, s in sets if flag != key and flag >> 3 == key >> 3]
        cause = f"{source} should set it, and no such set is issued"
        if same:
            cause = f"earlier waits used up {source}'s sets, the last at {sites.describe(same[-1])}"
        elif other:
            cause += f" ({sites.describe(other[-1][1])} sets id {other[-1][0] & 7})"
    return site, f"{PIPE_NAMES[pipe]} waits at {line} for {event_name(key)} id {key & 7}: {cause}"
