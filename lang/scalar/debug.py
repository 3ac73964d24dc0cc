"""Printing, dumping, marks in the timeline, and stopping a kernel."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Sequence
from typing import Any, Final, NoReturn

import numpy as np

from ascemu.emulator.block import Block
from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import ALL, GM, L0C, L1, SPACE_NAMES, UB
from ascemu.emulator.memory.tensor import Tensor
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import GlobalAddress, ShapeInfo
from ascemu.lang.pyasc.notes import rejected
from ascemu.lang.scalar.system import SYSTEM_COUNTER_MHZ, get_system_cycle
from ascemu.lang.values.constexpr import Constant
from ascemu.lang.values.numbers import RUNTIME_CLASSES

__all__ = [
    "ascendc_assert", "dump_acc_chk_point", "dump_tensor", "metrics_prof_start", "metrics_prof_stop",
    "print_time_stamp", "printf", "static_assert", "trace_start", "trace_stop", "trap",
]  # fmt: skip

MAX_DUMP_BYTES: Final = 30 * 1024
_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d*)?)(?:hh?|ll?|[zjt])?(.?)", re.DOTALL)
_ALL_ONES = (1 << 64) - 1


class DebugSwitches:
    """A block's ASCENDC_DUMP and ASCENDC_TIME_STAMP_ON."""

    def __init__(self) -> None:
        self.prints = True
        self.time_stamps = False


def _write(block: Block, text: str) -> None:
    if block.state(DebugSwitches).prints:
        sys.stdout.write(text)
        sys.stdout.flush()


def _converted(flags: str, letter: str, value: Any) -> str:
    value = value.address if isinstance(value, GlobalAddress) else value
    value = value.item() if isinstance(value, np.generic) else value
    if letter == "s" and isinstance(value, str):
        return f"%{flags}s" % value
    if letter in "fFeEgG" and isinstance(value, float):
        return f"%{flags}{letter}" % value
    if letter in "dic" and isinstance(value, int):
        return f"%{flags}{letter}" % (value & 0xFF if letter == "c" else value)
    if letter in "uxXop" and isinstance(value, int):  # the device widens every integer to 64 bits
        return f"%{flags}s" % hex(value & _ALL_ONES) if letter == "p" else f"%{flags}{letter}" % (value & _ALL_ONES)
    block, site = here()
    message = f"%{letter} cannot print a {getattr(value, 'type_name', type(value).__name__)}: the device prints garbage"
    block.report("bad-argument", WARNING, (site,), Detail(message, "use %d, %u or %x for integers and %f for floats"))
    return str(value)


def formatted(text: str, values: Sequence[Any]) -> str:
    """`text` with C's conversions filled in."""
    conversions = [match for match in _CONVERSION.finditer(text) if match[2] != "%"]
    for match in conversions:
        if not match[2] or match[2] not in "diuxXopcsfFeEgG":
            raise Fault("bad-argument", f"printf has no conversion {match[0]!r}", "write %% for a percent sign")
    if len(conversions) != len(values):
        raise Fault("bad-argument", f"the format {text!r} takes {len(conversions)} values, and is given {len(values)}")
    remaining = iter(values)
    return _CONVERSION.sub(lambda m: "%" if m[2] == "%" else _converted(m[1], m[2], next(remaining)), text)


def printf(desc: str, *params: Any) -> None:
    """C's printf. A backslash and an n also end a line, since pyasc copies the text into C++ source."""
    if not isinstance(desc, str):
        raise Fault("bad-argument", f"printf's first argument is the format, not {desc!r}")
    _write(here()[0], formatted(desc.replace("\\n", "\n"), params))


def _nested(cells: Sequence[str], dims: Sequence[int]) -> str:
    if len(dims) == 1:
        return f"[{','.join(cells)}]"
    step = len(cells) // dims[0]
    return "[" + ",\n".join(_nested(cells[at : at + step], dims[1:]) for at in range(0, len(cells), step)) + "]"


def _laid_out(cells: list[str], dims: Sequence[int]) -> str:
    count, remark = math.prod(dims), ""
    if count != len(cells):
        why = "data is not enough" if count > len(cells) else "dumpSize is greater than shapeSize"
        remark = f"shape is {list(dims)}, dumpSize is {len(cells)}, {why}.\n"
    return remark + _nested((cells + ["-"] * count)[:count], dims)


def _dump(call: str, tensor: Tensor, desc: int, first: int, count: int, shape: ShapeInfo | None) -> None:
    block, site = here()
    if not isinstance(tensor, Tensor) or min(first, count) < 0 or (shape and min(shape.dims, default=0) < 1):
        raise Fault("bad-argument", f"{call} takes a tensor, sizes of 0 or more, and a shape without an empty side")
    require_bound(call, tensor)
    space, dtype = tensor.space, tensor.dtype
    if space not in (GM, UB, L1, L0C) or dtype.bits < 8:
        raise Fault(
            "bad-argument", f"{call} prints whole bytes of GM, UB, L1 and L0C, not {dtype} in {SPACE_NAMES[space]}"
        )
    if not block.state(DebugSwitches).prints or (space != GM and space not in block.core.memories):
        return
    size = dtype.sizeof()
    if count * size > MAX_DUMP_BYTES:
        message = f"{call} of {count * size} bytes prints nothing: one call takes at most {MAX_DUMP_BYTES}"
        block.report("bad-argument", WARNING, (site,), Detail(message, "dump it in parts"))
        return
    available = max(tensor.room // size - first, 0)
    if count > available:
        message = f"{call} asks for {count} elements where the tensor has {available}"
        block.report("out-of-bounds", ERROR, (site, tensor.root), Detail(message, "dump fewer elements"))
        count = available
    block.barrier(ALL, site)  # as on the device, so that a dump can hide a race
    if block.held:
        block.catch_up()
    memory = block.machine.arena.bytes if space == GM else block.core.memories[space].bytes
    start = tensor.address + first * size
    values = memory[start : start + count * size].view(dtype.numpy)
    cells = [f"{float(value):f}" if dtype.is_float() else str(value) for value in values]
    heading = f"desc={desc}, addr={start:#x}, data_type={dtype}, position={SPACE_NAMES[space]}, dump_size={count}"
    body = f"[{', '.join(cells)}]" if shape is None else _laid_out(cells, shape.dims)
    _write(block, f"DumpTensor: {heading}\n{body}\n")


def dump_tensor(tensor: Tensor, desc: int, dump_size: int, shape_info: ShapeInfo | None = None) -> None:
    """Waits for every pipe, then prints `dump_size` elements under the label `desc`."""
    _dump("DumpTensor", tensor, desc, 0, int(dump_size), shape_info)


def dump_acc_chk_point(tensor: Tensor, index: int, count_off: int, dump_size: int) -> None:
    """As `dump_tensor`, from element `count_off`, under the label `index`."""
    _dump("DumpAccChkPoint", tensor, index, int(count_off), int(dump_size), None)


def _mark(name: str) -> None:
    block, site = here()
    block.scalar.spend(name, block.chip.issue_cycles, site)


def print_time_stamp(desc_id: int) -> None:
    """Marks the timeline. With ASCENDC_TIME_STAMP_ON it also prints the system counter."""
    block, site = here()
    _mark(f"TimeStamp {desc_id}")
    if block.state(DebugSwitches).time_stamps:
        entry = int(block.trace.start * SYSTEM_COUNTER_MHZ // block.chip.mhz)
        fields = f"timeStamp is {get_system_cycle()}, pcPtr is {4 * sites.location(site).line}, entry is {entry}"
        _write(block, f"descId is {desc_id}, rsv is 0, {fields}.\n")


def metrics_prof_start() -> None:
    """Marks in the timeline where the profiled part begins."""
    _mark("MetricsProfStart")


def metrics_prof_stop() -> None:
    """Marks in the timeline where the profiled part ends."""
    _mark("MetricsProfStop")


def trace_start(trace_id: int) -> None:
    """Marks in the timeline where the part with this number begins."""
    _mark(f"TraceStart {trace_id}")


def trace_stop(trace_id: int) -> None:
    """Marks in the timeline where the part with this number ends."""
    _mark(f"TraceStop {trace_id}")


def trap() -> NoReturn:
    """Stops the kernel with an error."""
    raise Fault("trap", f"{here()[0]} called Trap")


def ascendc_assert(condition: object, fmt: str = "", *args: Any) -> None:
    """Unless `condition` holds, stops the kernel with an error that carries a printf-style message."""
    if not condition:
        words = formatted(fmt, args).strip()
        raise Fault("assertion", f"an assertion failed in {here()[0]}" + (f": {words}" if words else ""))


def static_assert(test: object, message: str | None = None) -> None:
    """Raises AssertionError unless a compile-time condition holds."""
    test = Constant.unwrap(test)
    if type(test) in RUNTIME_CLASSES:
        rejected("static_assert on a run-time value")
    if not test:
        raise AssertionError(message or "static_assert failed")
