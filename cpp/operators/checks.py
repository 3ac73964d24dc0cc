"""What can be checked only when a kernel's definition and tiling are known."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from ascemu import host
from ascemu.cpp.program import Program
from ascemu.emulator import intervals
from ascemu.emulator.architecture import round_up
from ascemu.emulator.checks.gm_log import Footprint
from ascemu.emulator.findings import WARNING, Detail
from ascemu.emulator.launch import KernelRun
from ascemu.lang._call import here


class Argument(NamedTuple):
    name: str
    buffer: host.DeviceBuffer

    @property
    def span(self) -> intervals.Runs:
        return intervals.span(self.buffer.offset, self.buffer.offset + self.buffer.nbytes)

    def stores(self, footprints: Sequence[Footprint]) -> Iterator[tuple[int, intervals.Runs]]:
        """Each line that wrote to it, and the bytes, counted from the allocation's start."""
        for footprint in footprints:
            if footprint.allocation is self.buffer.allocation:
                runs = intervals.intersection(footprint.runs, self.span)
                if runs.size:
                    yield footprint.site, runs


@attrs.define
class GivenTiling:
    """Where a launch's tiling is, as the kernel points to it, and how much of it the host wrote."""

    pointer: int = 0
    size_bytes: int = 0


def tiling_read(pointer: int, size_bytes: int, is_whole: bool, program: Program) -> None:
    """The kernel reads a struct. With GET_TILING_DATA, it takes that for the whole of the tiling."""
    block, site = here(False)
    given = block.run.state(GivenTiling)
    read, written = round_up(size_bytes, 8), round_up(given.size_bytes, 8)
    if pointer == given.pointer and (read > written or (is_whole and read < written)):
        message = (
            f"the kernel reads a tiling struct of {size_bytes} bytes, but the tiling function wrote {given.size_bytes}"
        )
        repair = "use one struct on both sides" if written else "call SetDataSize on GetRawTilingData()"
        block.report("tiling-mismatch", WARNING, (site,), Detail(message, repair))


def written_inputs(
    run: KernelRun, stores: Sequence[Footprint], inputs: Sequence[Argument], outputs: Sequence[Argument]
) -> None:
    for argument in inputs:
        allocation = argument.buffer.allocation
        shared = (output.span for output in outputs if output.buffer.allocation is allocation)
        kept = intervals.complement(intervals.union(intervals.NOTHING, *shared), 0, allocation.size_bytes)
        for site, runs in argument.stores(stores):
            if (spoilt := intervals.intersection(runs, kept)).size:
                where = spoilt.shifted(-argument.buffer.offset)
                message = (
                    f"{run.name} writes bytes {where} of {argument.name}, which its definition declares as an input"
                )
                repair = "write to an output or the workspace, or declare an output of the same name"
                run.report("written-input", WARNING, (site,), Detail(message, repair))


def unwritten_outputs(run: KernelRun, stores: Sequence[Footprint], outputs: Sequence[Argument], kernel: int) -> None:
    """`kernel` is the site to name for an output that no line wrote."""
    for argument in outputs:
        buffer, parts = argument.buffer, list(argument.stores(stores))
        written = intervals.union(intervals.NOTHING, *(runs for _, runs in parts)).shifted(-buffer.offset)
        if written.size < buffer.nbytes and buffer.allocation not in run.truncated:
            message = (
                f"{run.name} writes {written.size} of the {buffer.nbytes} bytes of its output {argument.name}, "
                f"and leaves bytes {intervals.complement(written, 0, buffer.nbytes)}"
            )
            repair = "check that the tiling covers every element, or give the output an InitValue"
            site = parts[-1][0] if parts else kernel
            run.report("unwritten-output", WARNING, (site,), Detail(message, repair), argument.name)
