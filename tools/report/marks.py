"""Which instruction a finding is about."""

from typing import NamedTuple

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import Finding, Moment
from ascemu.emulator.hardware.architecture import S
from ascemu.emulator.trace import BlockTrace
from ascemu.tools.record import LaunchRecord, RunRecord


class Mark(NamedTuple):
    """`row` is None where the call issued nothing. It is then shown at `cycle`, which the scalar unit had reached."""

    launch: LaunchRecord
    moment: Moment
    row: int | None
    cycle: int


def marks_of(run: RunRecord, finding: Finding) -> list[Mark]:
    """One for each of the finding's moments, except those past the end of a trace that was cut short."""
    launch, marks = run.launch_of(finding), []
    if launch is None:
        return []
    for moment in finding.moments:
        block = launch.trace.blocks[moment.block]
        at = int(np.searchsorted(block.rows["seq"], moment.seq))
        if at < len(block) or not block.dropped:
            marks.append(
                Mark(launch, moment, _row_of_call(block, at, sites.number_of(moment.site)), _reached(block, at))
            )
    return marks


def _row_of_call(block: BlockTrace, first: int, site: int) -> int | None:
    """A call's own row may follow automatic flags, and the scalar unit's work that led up to the call."""
    for at in range(first, len(block)):
        row = block.rows[at]
        operation = block.operations[int(row["code"])]
        is_prelude = (operation.inserted or operation.estimated) and row["seq"] not in block.unended
        if row["site"] == site and not is_prelude:
            return at
        if not is_prelude and operation.accesses == 1:
            break
    return None


def _reached(block: BlockTrace, at: int) -> int:
    if not at:
        return block.start
    row = block.rows[at - 1]
    return int(row["end" if block.operations[int(row["code"])].pipe == S else "issue"])
