"""What the element-wise functions share, and the decorators that make one from its formula alone."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Final, Protocol

import numpy as np

from ascemu.emulator.hardware.dtypes import DataType, float32
from ascemu.host.library_tiling.elementwise import Temporaries
from ascemu.host.tiling import TmpSize
from ascemu.lang.adv._checks import FLOATS, common_type, count_of
from ascemu.lang.adv._conduct import Conduct
from ascemu.lang.adv._declaration import FACTORS, SIZES, SOURCE, CppForm, library_function
from ascemu.lang.adv._edges import NO_CASES, Cases
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._step import SingleStep, issue
from ascemu.lang.memory.tensor import LocalTensor

Formula = Callable[..., Any]
Calculators = Mapping[str, Callable[..., Any]]

#: How most of the C++ signatures begin.
REUSING: Final = "template <typename T, bool isReuseSource = false> void"

scratch_sizes: Final = lru_cache(maxsize=1024)(Temporaries.tmp_size)


class Unary(Protocol):
    tmp_size: Callable[..., TmpSize]

    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...


class Binary(Protocol):
    tmp_size: Callable[..., TmpSize]

    def __call__(
        self,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...


def factor_query(name: str, temporaries: Temporaries) -> Calculators:
    return {f"void Get{name}TmpBufferFactorSize(const uint32_t typeSize, {FACTORS})": temporaries.tmp_factor}


def usual_queries(name: str, temporaries: Temporaries) -> Calculators:
    """The two C++ functions by which the host asks for the scratch of most element-wise functions."""
    size = f"void Get{name}MaxMinTmpSize({SOURCE}, const bool reuseSource, {SIZES})"
    return {size: temporaries.tmp_size, **factor_query(name, temporaries)}


def usual_cpp(
    name: str, header: str, temporaries: Temporaries, sources: str = "src", host: Calculators | None = None
) -> CppForm:
    """Overloads with a count and without, and with scratch and without if the function ever needs any."""
    scratch = "[tempBuffer], " if temporaries.half or temporaries.full else ""
    signature = f"{REUSING} {name}(dst, {sources}, {scratch}[const uint32_t count])"
    return CppForm(header, [signature], usual_queries(name, temporaries) if host is None else host)


def in_float64(formula: Formula) -> Formula:
    return lambda *values: formula(*[np.asarray(value, np.float64) for value in values])


def apply(
    step: SingleStep,
    temporaries: Temporaries,
    dst: LocalTensor,
    sources: tuple[LocalTensor, ...],
    count: int | None,
    scratch: LocalTensor | None,
    reuse_source: bool,
    *scalars: Any,
    types: tuple[DataType, ...] = FLOATS,
    cases: Cases = NO_CASES,
) -> None:
    """Checks a call and issues its step. The case "reuse" holds if it overwrites its sources."""
    size = common_type(step.name, types, dst, *sources).sizeof()
    count = count_of(step.name, count, sources[0])
    read, reuse = [lanes(source, count) for source in sources], reuse_source and temporaries.overwrites_source(size)
    issue(
        step,
        [lanes(dst, count)],
        read,
        *scalars,
        scratch=scratch,
        sizes=scratch_sizes(temporaries, count or 1, size, reuse_source),
        spoilt=read if reuse else (),
        cases={"reuse": reuse, **cases},
    )


def _named_after(formula: Formula, call: Callable[..., None]) -> None:
    """Unlike `functools.wraps`, this leaves `call` its own signature."""
    for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(call, attribute, getattr(formula, attribute))


def unary(
    name: str,
    header: str,
    instructions: int,
    conduct: Conduct | Mapping[str, Conduct],
    temporaries: Temporaries,
    short_passes: bool = False,
    host: Calculators | None = None,
) -> Callable[[Formula], Unary]:
    """Makes a formula over a float64 array into a function that costs about that many vector `instructions`.

    `host` is for a function whose C++ calculators are not the usual two.
    """
    cpp = usual_cpp(name, header, temporaries, host=host)

    def declare(formula: Formula) -> Unary:
        step = SingleStep(name, in_float64(formula), instructions)

        def call(
            dst: LocalTensor,
            src: LocalTensor,
            count: int | None = None,
            temp_buffer: LocalTensor | None = None,
            is_reuse_source: bool = False,
        ) -> None:
            apply(step, temporaries, dst, (src,), count, temp_buffer, is_reuse_source)

        _named_after(formula, call)
        return library_function(
            name, conduct=conduct, scratch=temporaries.tmp_size, cpp=cpp, short_passes=short_passes
        )(call)

    return declare


def binary(
    name: str,
    header: str,
    instructions: int,
    conduct: Conduct | Mapping[str, Conduct],
    temporaries: Temporaries,
    types: tuple[DataType, ...] = FLOATS,
) -> Callable[[Formula], Binary]:
    """As `unary`, for a formula over two arrays. Integers reach it in their own type."""
    cpp = usual_cpp(name, header, temporaries, "src0, src1")

    def declare(formula: Formula) -> Binary:
        step = SingleStep(name, in_float64(formula) if float32 in types else formula, instructions)

        def call(
            dst: LocalTensor,
            src0: LocalTensor,
            src1: LocalTensor,
            count: int | None = None,
            temp_buffer: LocalTensor | None = None,
            is_reuse_source: bool = False,
        ) -> None:
            apply(step, temporaries, dst, (src0, src1), count, temp_buffer, is_reuse_source, types=types)

        _named_after(formula, call)
        return library_function(name, conduct=conduct, scratch=temporaries.tmp_size, cpp=cpp)(call)

    return declare
