"""What a running process has registered: its kernels, its launchers and its tables in GM."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ascemu.cpp.bridge.tables import Table
from ascemu.cpp.bridge.wire import CParameter, RemoteFunction


class KernelEntry(NamedTuple):
    """`key` names it in every build of its source, and `address` is of the function that runs a block from bytes.

    `kind` is the KernelMetaType that it declares for `tiling_key`, or -1.
    """

    key: str
    name: str
    parameters: list[str]
    slots: list[CParameter]
    address: int
    tiling_key: int
    kind: int
    is_batch: bool  # by __schedmode__(1)

    def pack(self, values: Sequence[Any]) -> bytes:
        """A launch's argument bytes, from pointers and numbers that are in range, and structs' bytes."""
        return b"".join(
            value if isinstance(value, bytes) else np.array(value).astype(slot.numpy).tobytes()
            for slot, value in zip(self.slots, values, strict=True)
        )

    def pointers(self, arguments: bytes) -> dict[str, int]:
        """The pointers among a launch's argument bytes, by name."""
        found, start = {}, 0
        for name, slot in zip(self.parameters, self.slots, strict=True):
            if slot.is_pointer:
                found[name] = int.from_bytes(arguments[start : start + slot.size_bytes], "little")
            start += slot.size_bytes
        return found


class Entries:
    """From the lists that `ascemu/launch.h` puts, each of which begins with what it describes."""

    def __init__(self, listed: Sequence[Sequence[Any]]) -> None:
        self.kernels: dict[str, KernelEntry] = {}
        #: The same by address. Libraries that are built from one source have the same keys.
        self.kernels_at: dict[int, KernelEntry] = {}
        self.launchers: dict[str, RemoteFunction] = {}
        self.tables: list[Table] = []
        for what, *fields in listed:
            if what == "kernel":
                key, names, slots = fields[0], fields[1], fields[6:]
                name, *parameters = names.split()
                # A pack has one name for all of its arguments.
                parameters += [f"{parameters[-1]}{n}" for n in range(1, len(slots) - len(parameters) + 1)]
                typed = [CParameter.of(*slot) for slot in slots]
                kernel = KernelEntry(key.lstrip("*"), name, parameters[: len(slots)], typed, *fields[2:6])
                self.kernels[kernel.key] = self.kernels_at[kernel.address] = kernel
            elif what == "launcher":
                self.launchers[fields[0]] = fields[1]
            else:
                self.tables.append(Table(*fields))

    def named(self, name: str) -> list[KernelEntry]:
        """The kernels that have this name, with or without their namespace."""
        exact = [kernel for kernel in self.kernels.values() if kernel.name == name]
        return exact or [kernel for kernel in self.kernels.values() if kernel.name.endswith(f"::{name}")]
