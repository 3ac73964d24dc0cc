"""What each kernel's compiled code can reach, from which its kind follows, as in the vendor's build.

Every function and variable is in a section of its own, so an object file's relocations are its call graph. A call
that needs the vector or the cube unit stores to a variable named `__ascemu_uses_*`.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from ascemu.emulator.hardware.architecture import KernelType

_SECTION = np.dtype("u4,u4,u8,u8,u8,u8,u4,u4,u8,u8")  # name, type, flags, address, offset, size, link, info, ...
_SYMBOL = np.dtype([("name", "u4"), ("info", "u1"), ("other", "u1"), ("section", "u2"), ("", "u8"), ("", "u8")])
_RELOCATION = np.dtype([("", "u8"), ("", "u4"), ("symbol", "u4"), ("", "i8")])
_SYMBOLS, _RELOCATIONS, _NO_BITS, _INITIALISERS, _WIDE_INDICES, _LOADED = 2, 4, 8, 14, 18, 2
_MARK = "__ascemu_uses_"
# A member of the struct that holds a kernel's body. Without the N, this is the name that `typeid` gives the struct.
_KERNEL = re.compile(r"_Z(Z(?!Z).*?E)N(\d+__ascemu_kernel_[0-9a-f]{8})")

Node = str | tuple[int, int]  # A symbol that all objects see, or a section of one object.


class Graph:
    """The references among the functions and variables of some object files."""

    def __init__(self, objects: Sequence[Path]) -> None:
        self._edges: dict[Node, list[Node]] = {}
        self._kernels: dict[Node, str] = {}
        self._initialisers: list[Node] = []
        self._blank: set[Node] = set()  # variables that the file gives no value
        for number, path in enumerate(objects):
            self._read(number, path.read_bytes())

    def _read(self, number: int, data: bytes) -> None:
        start, count = struct.unpack_from("Q12xH", data, 40)
        count = count or np.frombuffer(data, _SECTION, 1, start).item()[5]
        sections = np.frombuffer(data, _SECTION, count, start).tolist()

        def content(section: tuple[int, ...]) -> bytes:
            return data[section[4] : section[4] + section[5]]

        table = next(section for section in sections if section[1] == _SYMBOLS)
        symbols, names = np.frombuffer(content(table), _SYMBOL), content(sections[table[6]])
        homes = symbols["section"].astype(np.uint32)
        for section in sections:
            if section[1] == _WIDE_INDICES:
                homes = np.where(homes == 0xFFFF, np.frombuffer(content(section), np.uint32), homes)
        nodes: list[Node] = []
        for at, info, home in zip(symbols["name"].tolist(), symbols["info"].tolist(), homes.tolist(), strict=True):
            name = names[at : names.index(b"\0", at)].decode(errors="replace")
            nodes.append(name if info >> 4 else (number, home))
            if home and info >> 4:
                self._edges.setdefault(name, [(number, home)])
            if home and (kernel := _KERNEL.match(name)):
                self._kernels[number, home] = kernel[1] + kernel[2]
        for index, section in enumerate(sections):
            if section[1] == _NO_BITS:
                self._blank.add((number, index))
            elif section[1] == _INITIALISERS:
                self._initialisers.append((number, index))
            elif section[1] == _RELOCATIONS and sections[section[7]][2] & _LOADED:
                used = np.frombuffer(content(section), _RELOCATION)["symbol"].tolist()
                self._edges[number, section[7]] = [nodes[index] for index in used]

    def _from(self, root: Node, avoiding: Collection[Node] = ()) -> Iterator[Node]:
        """The nearest first."""
        found, seen = [root], {root, *avoiding}
        for node in found:
            yield node
            fresh = [other for other in dict.fromkeys(self._edges.get(node, ())) if other not in seen]
            seen.update(fresh)
            found += fresh

    def uses(self) -> dict[str, list[str]]:
        """The marks that each kernel reaches, by its key."""
        marks: dict[str, set[str]] = {}
        for root, key in self._kernels.items():
            reached = (node for node in self._from(root) if isinstance(node, str) and node.startswith(_MARK))
            marks.setdefault(key, set()).update(mark.removeprefix(_MARK) for mark in reached)
        return {key: sorted(found) for key, found in marks.items()}

    def needs_initialisers(self) -> bool:
        """Whether a kernel may use a variable that gets its value when the program is loaded."""
        set_up = {node for root in self._initialisers for node in self._from(root, self._kernels)} & self._blank
        return any(not set_up.isdisjoint(self._from(root)) for root in self._kernels)

    def kernel_behind(self, symbol: str) -> str:
        """The key of the kernel that a variable points to."""
        return next(self._kernels[node] for node in self._from(symbol) if node in self._kernels)


def kind(uses: Collection[str], on_cube: Collection[str] | None) -> KernelType:
    """The kind of a kernel that declares none. `on_cube` is what it uses in the cube cores' build, if they have one."""
    if "cube" not in (uses if on_cube is None else on_cube):
        return KernelType.AIV_ONLY
    # Where both kinds of core run the same code, its copies may all be the cube core's.
    is_vector_work = "move" in uses and "cube" not in uses if on_cube is not None else "core_type" in uses
    return KernelType.MIX_AIC_1_2 if "vector" in uses or is_vector_work else KernelType.AIC_ONLY
