"""What can be checked only when a kernel's definition and tiling are known."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from ascemu import host
from ascemu.cpp.operators.layouts import Number, disagreement
from ascemu.cpp.programs.program import Program
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.launch import KernelRun
from ascemu.emulator.memory import intervals
from ascemu.emulator.state.gm_log import Footprint
from ascemu.lang.calling.origin import here


class NamedBuffer(NamedTuple):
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
    """Where a launch's tiling is, as the kernel points to it, and what the host wrote there."""

    pointer: int = 0
    size_bytes: int = 0
    layout: Sequence[Number] = ()
    #: The kernel's structs whose fields have been held against those.
    compared: set[int] = attrs.Factory(set)


class _KernelStructs:
    """The layouts of the structs that a process reads. It sends each once."""

    def __init__(self, _: Program) -> None:
        self.layouts: dict[int, list[Number]] = {}


def tiling_read(
    pointer: int, size_bytes: int, is_whole: bool, struct: int, fields: Sequence[Any], program: Program
) -> None:
    """The kernel reads a struct. With GET_TILING_DATA, it takes that for the whole of the tiling."""
    block, site = here(False)
    given, layouts = block.run.state(GivenTiling), program.kept(_KernelStructs).layouts
    layouts.setdefault(struct, []).extend(map(Number._make, fields))
    if pointer != given.pointer:
        return
    read, written = round_up(size_bytes, 8), round_up(given.size_bytes, 8)
    difference: tuple[object, object] | None = None
    if read > written or (is_whole and read < written):
        difference = f"a tiling struct of {size_bytes} bytes", given.size_bytes
    elif read == written and layouts[struct] and struct not in given.compared:
        given.compared.add(struct)
        difference = disagreement(layouts[struct], given.layout)
    if difference:
        message = f"the kernel reads {difference[0]}, but the tiling function wrote {difference[1]}"
        repair = "use one struct on both sides" if written else "call SetDataSize on GetRawTilingData()"
        block.report("tiling-mismatch", WARNING, (site,), Detail(message, repair))


def written_inputs(
    run: KernelRun, stores: Sequence[Footprint], inputs: Sequence[NamedBuffer], outputs: Sequence[NamedBuffer]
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


def unwritten_outputs(run: KernelRun, stores: Sequence[Footprint], outputs: Sequence[NamedBuffer], kernel: int) -> None:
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
