"""Takes a run's record from one process to another. The file is for that alone, and is not a format to keep."""

import pickle
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.isa.instruction import Instruction, Operand
from ascemu.emulator.trace import ROW
from ascemu.tools.record import RunRecord

_FLAGS = ("leaves_garbage", "leaves_filler", "ordered", "estimated", "whole_blocks", "verbatim", "flops")


class _StoredType(NamedTuple):
    """What an operand keeps of its data type."""

    numpy: np.dtype[Any]


def _has_run(*_: object) -> None:
    raise AssertionError("a record's instruction cannot be run again")


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A record needs an instruction's operands and cost, but not the closures that compute its values."""
        if isinstance(value, Instruction):
            make: Any = partial(Instruction, **{name: getattr(value, name) for name in _FLAGS})
            return make, (value.name, value.pipe, value.operands, _has_run, value.cost)
        if isinstance(value, Operand):
            make = partial(Operand, offset=value.offset, mask=value.mask, alignment=value.alignment)
            return make, (value.access, value.space, _StoredType(value.dtype), value.shape, value.strides)
        return NotImplemented


def _numbered() -> list[sites.Site]:
    return [sites.location(site) for site in range(len(sites.extensions))]


def write(path: Path, run: RunRecord, status: int) -> None:
    with path.open("wb") as file:
        _Pickler(file, pickle.HIGHEST_PROTOCOL).dump((attrs.evolve(run, advice={}), status, _numbered()))


def read(path: Path) -> tuple[RunRecord, int]:
    """The run, with this process's numbers for its sites, and the status."""
    with path.open("rb") as file:
        run, status, theirs = pickle.load(file)
    ours = np.array([sites.UNKNOWN, *map(sites.number_of, theirs[1:])], np.uint32)
    for launch in (launch for device in run.devices for launch in device.launches):
        tables = [np.frombuffer(block.packed, ROW) for block in launch.trace]
        for table in tables if launch.gm_accesses is None else [*tables, launch.gm_accesses]:
            table["site"] = ours[table["site"]]
        for block in launch.trace:
            block.buffers = {place: int(ours[site]) for place, site in block.buffers.items()}
    return run, status
