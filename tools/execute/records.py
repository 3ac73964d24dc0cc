"""Takes a run's record from one process to another. The file is for that alone, and is not a format to keep."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ascemu.emulator import sites
from ascemu.emulator.instruction import Instruction
from ascemu.emulator.trace import ROW
from ascemu.tools.record import DeviceRecord, Run


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A record needs an instruction's operands and cost, but not the closures that compute its values."""
        if isinstance(value, Instruction):
            return object.__new__, (type(value),), {**vars(value), "effect": None, "flow": None}
        return NotImplemented


def _numbered() -> list[sites.Site]:
    return [sites.location(site) for site in range(len(sites.extensions))]


def write(path: Path, run: Run, status: int) -> None:
    with path.open("wb") as file:
        _Pickler(file, pickle.HIGHEST_PROTOCOL).dump((list(run.devices), status, _numbered()))


def read(path: Path) -> tuple[Sequence[DeviceRecord], int]:
    """The devices, with this process's numbers for their sites, and the status."""
    with path.open("rb") as file:
        devices, status, theirs = pickle.load(file)
    ours = np.array([sites.UNKNOWN, *map(sites.number_of, theirs[1:])], np.uint32)
    for launch in (launch for device in devices for launch in device.launches):
        tables = [np.frombuffer(block.packed, ROW) for block in launch.trace]
        for table in tables if launch.gm_accesses is None else [*tables, launch.gm_accesses]:
            table["site"] = ours[table["site"]]
        for block in launch.trace:
            block.buffers = {place: int(ours[site]) for place, site in block.buffers.items()}
    return devices, status
