"""Follows garbage through GM within a launch, to tell a workspace's padding from a spoilt result.

A store that is partly garbage is judged when the launch ends. If the launch went on to read what it stored there, that
memory is a workspace: the store is a warning, and the error comes where the garbage reaches a result, if it does.
"""

from collections import Counter
from collections.abc import Callable
from typing import Final

import numpy as np

from ascemu.emulator.checks.unwritten import Origins
from ascemu.emulator.diagnostics.findings import ERROR, WARNING
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.operand import Operand

_SOUND: Final = 1
_GARBAGE: Final = 2


class StoredGarbage:
    """What a launch has stored in one allocation, from its first store of garbage there."""

    def __init__(self, allocation: Allocation, site: int) -> None:
        self.site = site
        self._start = allocation.start
        self._bytes = np.zeros(allocation.size_bytes, np.uint8)
        self._is_read_back = False
        self._counts: Counter[tuple[Origins, int, int]] = Counter()
        self._arrivals: dict[tuple[Origins, int, int], tuple[Callable[[], str], int]] = {}

    def store(self, operand: Operand, address: int, garbage: Array | None, is_atomic: bool) -> None:
        """`garbage` says which lanes are. An atomic store mends nothing."""
        view = operand.byte_view(self._bytes, address - self._start)
        new = np.uint8(_SOUND) if garbage is None else np.where(garbage, _GARBAGE, _SOUND).astype(np.uint8)[..., None]
        lanes = True if operand.mask is None else operand.mask[..., None]
        np.copyto(view, np.maximum(view, new) if is_atomic else new, where=lanes)

    def load(self, operand: Operand, address: int) -> Array:
        """Which lanes are garbage."""
        lanes: Array = operand.byte_view(self._bytes, address - self._start).max(axis=-1)
        if operand.mask is not None:
            lanes = lanes * operand.mask
        self._is_read_back |= bool(lanes.any())
        garbage: Array = lanes == _GARBAGE
        return garbage

    def defer(self, origins: Origins, mark: int, site: int, arrival: Callable[[], str], seq: int) -> None:
        self._counts[origins, mark, site] += 1
        self._arrivals.setdefault((origins, mark, site), (arrival, seq))

    def report(self) -> None:
        for (origins, mark, site), count in self._counts.items():
            arrival, seq = self._arrivals[origins, mark, site]
            for _ in range(count):
                origins.report(mark, site, arrival, WARNING if self._is_read_back else ERROR, seq)
