"""Runs inside gdb, where it makes a LocalTensor or a GlobalTensor print as its elements.

It uses nothing of ascemu, which gdb's own Python may not have.
"""

import re
import struct
from collections.abc import Iterator
from typing import Any

import gdb  # type: ignore

_TENSOR = re.compile(r"AscendC::(Local|Global)Tensor<")


def _extent(handle: int, position: int, address: int) -> tuple[int, int]:
    """Asks the emulator where a whole tensor is, and for its size. The calls that are queued run first.

    Other blocks may run meanwhile, and must not stop at a breakpoint.
    """
    enabled = [point for point in gdb.breakpoints() if point.enabled]
    for point in enabled:
        point.enabled = False
    try:
        call = f"((long* (*)(long, long, long)) __ascemu_extent)({handle}, {position}, {address})"
        found = gdb.parse_and_eval(call)
        return int(found[0]), int(found[1])
    finally:
        for point in enabled:
            point.enabled = True


class _Printer:
    def __init__(self, value: Any, kind: str) -> None:
        self._kind, self._value = kind, value
        self._element = value.type.strip_typedefs().template_argument(0).strip_typedefs()
        if str(self._element).startswith("AscendC::TensorTrait<"):
            self._element = self._element.template_argument(0).strip_typedefs()
        self._start = self._count = 0

    def to_string(self) -> str:
        name, value = f"{self._kind}Tensor<{self._element}>", self._value
        if self._kind == "Global":
            part = value["__ascemu_part"]
            start, size = _extent(0, 0, int(part["key"]))
        else:
            fields = value["address_"]
            part, position = fields["__ascemu_part"], int(fields["logicPos"]["value"])
            start, size = _extent(int(part["whole"]["__ascemu_handle"]), position, int(fields["bufferAddr"]["value"]))
            size = min(size, int(fields["dataLen"]["value"]) or size) if position else size
        if not start:
            return f"{name} that points nowhere"
        offset, length = int(part["offset_bits"]) // 8, int(part["length_bits"]) // 8
        size = min(size - offset, length) if length >= 0 else size - offset
        self._start, self._count = start + offset, max(size, 0) // self._element.sizeof
        return f"{name} of {self._count}"

    def children(self) -> Iterator[tuple[str, Any]]:
        for index in range(self._count):
            address = self._start + index * self._element.sizeof
            if str(self._element).endswith("bfloat16_t"):
                bits = bytes(gdb.selected_inferior().read_memory(address, 2))
                yield f"[{index}]", gdb.Value(struct.unpack("<f", b"\0\0" + bits)[0]).cast(gdb.lookup_type("float"))
            else:
                element = gdb.Value(address).cast(self._element.pointer()).dereference()
                yield f"[{index}]", int(element) if self._element.code == gdb.TYPE_CODE_INT else element

    def display_hint(self) -> str:
        return "array"


def _printer(value: Any) -> "_Printer | None":
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    match = _TENSOR.match(value.type.strip_typedefs().unqualified().tag or "")
    return _Printer(value, match[1]) if match else None


gdb.pretty_printers.append(_printer)
