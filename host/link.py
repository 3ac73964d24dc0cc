"""The time that copies take: on the link between host and device, and within the device."""

import math
from typing import NamedTuple

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.machine import Machine


class Transfer(NamedTuple):
    """An `upload`, `download`, `copy` or `memset` that has run. `stream` is None for a blocking one."""

    kind: str
    stream: int | None
    size_bytes: int
    start: int
    end: int
    site: sites.Site


class HostLink:
    """Serves one transfer at a time on each of its channels, such as the two directions of the link."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._free_at: dict[str, int] = {}
        self.transfers: list[Transfer] = []

    def reserve(self, kind: str, stream: int | None, size_bytes: int, site: int, *, in_gm: bool) -> int:
        """Takes the next turn for a transfer, and returns the cycles until it ends.

        One that stays `in_gm` runs at the rate of HBM, or at half of that if it both reads and writes.
        """
        chip, now = self._machine.chip, self._machine.now
        channel, gb_per_s = kind, chip.host_gb_per_s
        if in_gm:
            channel, gb_per_s = "hbm", chip.hbm_gb_per_s / (1 if kind == "memset" else 2)
        start = max(now, self._free_at.get(channel, 0))
        self._free_at[channel] = start + math.ceil(size_bytes * chip.mhz / (gb_per_s * 1000))
        end = self._free_at[channel] + round(chip.host_copy_us * chip.mhz)
        self.transfers.append(Transfer(kind, stream, size_bytes, start, end, sites.location(site)))
        return end - now
