"""What a vector core's setters leave for its next request to the cube core.

On a card they fill one message, which every request sends and then clears. So a setting counts only if the next
request is the product that it was meant for.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware.architecture import UB
from ascemu.lang.adv.matmul.relay.link import MatmulLink
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import BaseTensor


class Staged(NamedTuple):
    """A copy in GM of `size` elements in UB, of which the first `written` had been written when it was made."""

    copy: BaseTensor
    size: int
    written: int
    site: int

    def take(self, name: str, count: int) -> BaseTensor:
        """The copy, for a product that reads `count` elements of it."""
        if count > self.written:
            block, site = here()
            message = f"the product reads {count} elements of {name}, which had {self.written} written when it was set"
            repair = "write all of it first: a tensor in UB is copied as soon as it is set"
            block.report("uninitialized", ERROR, (site, self.site), Detail(message, repair))
        return self.copy


def stage(link: MatmulLink, key: Hashable, tensor: BaseTensor, count: int) -> Staged:
    """Copies the start of a tensor in UB to the system workspace."""
    block, site = here()
    copy, bits = link.send(key, tensor, count, spare=True), tensor.dtype.bits
    marks = block.core.memories[UB].marks[tensor.address : tensor.address + count * bits // 8]
    unwritten = np.flatnonzero(marks if block.machine.checks else marks[:0])
    return Staged(copy, count, int(unwritten[0]) * 8 // bits if len(unwritten) else count, site)


class NextRequest:
    """The settings, by name, that have been made since the last product began."""

    def __init__(self) -> None:
        self._made: set[str] = set()
        self._lost: dict[str, str] = {}  # each with the call that cleared it

    def add(self, setting: str) -> None:
        self._made.add(setting)
        self._lost.pop(setting, None)

    def drop(self, setting: str) -> None:
        self._made.discard(setting)
        self._lost.pop(setting, None)

    def displace(self, call: str) -> None:
        """`call` is a request of its own, which does not carry the settings so far."""
        self._lost = dict.fromkeys(self._made, call) | self._lost

    def clear(self) -> None:
        self._made, self._lost = set(), {}

    def send(self) -> set[str]:
        """The settings of the product that now begins, with an error for any that a card would not get."""
        block, site = here()
        made, lost = self._made, self._lost
        self.clear()
        if lost:
            call = min(lost.values())
            message = f"on a card this product does not get {' or '.join(sorted(lost))}: {call} clears earlier settings"
            block.report("bad-argument", ERROR, (site,), Detail(message, f"call {call} first"))
        elif not made & {"A", "B"}:
            message = "on a card this product computes nothing: only set_tensor_a or set_tensor_b starts a new one"
            block.report("bad-argument", ERROR, (site,), Detail(message, "set the tensors again before each product"))
        return made
