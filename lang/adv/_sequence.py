"""Tools for library functions that are written from basic instructions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ascemu.emulator.hardware.architecture import V, round_up
from ascemu.emulator.hardware.dtypes import DataType, float32
from ascemu.lang import vector
from ascemu.lang.adv._edges import Call
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import LocalTensor

#: Issues a basic instruction, ordered before the next.
Run = Callable[..., None]


@contextmanager
def sequence(call: Call) -> Iterator[Run]:
    """The work of a call, as a run of dependent instructions."""
    block, site = here()

    def run(instruction: Callable[..., object], *arguments: Any) -> None:
        instruction(*arguments)
        if not block.auto_sync:
            block.barrier(V, site)

    with call.running():
        yield run


def slices(scratch: LocalTensor, dtype: DataType, *counts: int) -> list[LocalTensor]:
    """Tensors of these lengths, one after another in the scratch."""
    whole, start, found = scratch.reinterpret_cast(dtype), 0, []
    for count in counts:
        found.append(whole[start])
        start += round_up(count * dtype.sizeof()) // dtype.sizeof()
    return found


def chunks(count: int, chunk: int) -> Iterator[tuple[int, int]]:
    """The start and length of each piece."""
    return ((start, min(chunk, count - start)) for start in range(0, count, chunk))


def widened(run: Run, src: LocalTensor, staging: LocalTensor, count: int) -> LocalTensor:
    """`src` in float32: itself, or a copy in `staging`."""
    if src.dtype is float32:
        return src
    run(vector.cast, staging, src, vector.RoundMode.CAST_NONE, count)
    return staging


def store(run: Run, dst: LocalTensor, result: LocalTensor, count: int) -> None:
    """Brings a float32 result into `dst`, unless it is there already."""
    if dst.dtype is not float32:
        run(
            vector.cast,
            dst,
            result,
            vector.RoundMode.CAST_RINT if dst.dtype.name == "bfloat16" else vector.RoundMode.CAST_NONE,
            count,
        )
    elif dst.address != result.address:
        run(vector.muls, dst, result, 1.0, count)
