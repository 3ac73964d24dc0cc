"""Element-wise calls."""

from collections.abc import Callable

from ascemu.emulator.isa.vector.elementwise import counted
from ascemu.lang._call import here
from ascemu.lang.tensor import LocalTensor


def _binary(name: str) -> Callable[[LocalTensor, LocalTensor, LocalTensor, int], None]:
    def call(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int) -> None:
        block, site = here()
        block.issue(counted(name, count, dst.dtype, src0.dtype, src1.dtype), site, (dst, src0, src1))

    return call


def _with_scalar(name: str) -> Callable[[LocalTensor, LocalTensor, float, int], None]:
    def call(dst: LocalTensor, src: LocalTensor, scalar: float, count: int) -> None:
        block, site = here()
        block.issue(counted(name, count, dst.dtype, src.dtype), site, (dst, src), dst.dtype.convert(scalar))

    return call


add, sub, mul = map(_binary, ("Add", "Sub", "Mul"))
adds, muls = map(_with_scalar, ("Adds", "Muls"))


def duplicate(dst: LocalTensor, scalar: float, count: int) -> None:
    block, site = here()
    block.issue(counted("Duplicate", count, dst.dtype), site, (dst,), dst.dtype.convert(scalar))
