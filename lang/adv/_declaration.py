"""The decorator that makes a Python function a library function. adding-a-library-function.md has the recipe."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from types import MappingProxyType
from typing import Any, Final, NamedTuple, ParamSpec, Protocol, TypeVar, cast

from ascemu.emulator.checks.operands import skipped
from ascemu.emulator.hardware.architecture import CoreKind
from ascemu.host.tiling import TmpSize
from ascemu.lang.adv._conduct import Conduct
from ascemu.lang.calling.origin import here, library

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

#: Parameters that most of the host's C++ functions have: a source, and the two outputs of a size or of a factor.
SOURCE: Final = "const TensorShape& shape, const uint32_t typeSize"
SIZES: Final = "uint32_t& maxValue, uint32_t& minValue"
FACTORS: Final = "uint32_t& maxLiveNodeCount, uint32_t& extraBuf"


class CppForm(NamedTuple):
    """A function in Ascend C, given as the vendor's signatures.

    `header` is the vendor's header, such as "math/erf". Each signature in `kernel` calls the function, and each in
    `host` calls the calculator beside it. A parameter reaches the Python parameter of the same name in snake_case, and
    one whose name is in a comment is dropped. Two short forms save writing: `[...]` gives an overload with that
    parameter and one without, and a bare name is a `const LocalTensor<T>&`, or for `tempBuffer` one of bytes.

    `records` has the tilings and parameter records to declare, by their C++ names. With `constructors`, a parameter
    record has a constructor from all its fields; otherwise it is an aggregate.
    """

    header: str
    kernel: Sequence[str] = ()
    host: Mapping[str, Callable[..., Any]] = MappingProxyType({})
    records: Mapping[str, type] = MappingProxyType({})
    constructors: bool = False


class FunctionDeclaration:
    """What is known of a function besides its body. `library_function` says what each field is."""

    def __init__(self, name: str, conduct: Mapping[str, Conduct], cpp: CppForm | None, short_passes: bool) -> None:
        self.name, self.conduct, self.cpp, self.short_passes = name, conduct, cpp, short_passes


@cache
def conduct_in(declaration: FunctionDeclaration, cases: frozenset[str]) -> Conduct:
    """The last of a function's rows whose cases all hold."""
    return next(row for needs, row in reversed([*declaration.conduct.items()]) if cases.issuperset(needs.split()))


class RunningFunction:
    """The library function that a block is in, from which the helpers that it calls learn its conduct."""

    declaration: FunctionDeclaration | None = None


class LibraryFunction(Protocol[P, T_co]):
    """A function of `asc.adv`. `tmp_size` is the calculator of its scratch."""

    declaration: FunctionDeclaration
    tmp_size: Callable[..., TmpSize]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T_co: ...


def no_scratch(*_: object, **__: object) -> TmpSize:
    return TmpSize(0, 0)


def library_function(
    name: str,
    *,
    conduct: Conduct | Mapping[str, Conduct],
    scratch: Callable[..., TmpSize] = no_scratch,
    cpp: CppForm | None = None,
    short_passes: bool = False,
) -> Callable[[Callable[P, T]], LibraryFunction[P, T | None]]:
    """Declares the function that the vendor calls `name`. In a mixed kernel the cube core passes over its calls.

    `conduct` is one row, or rows by the cases that they are for, such as `{"": STAGED, "half reuse": APART}`. A call
    takes the last row whose cases all hold, so the first must be for "". `scratch` becomes the function's `tmp_size`.
    `short_passes` says that the vendor's code makes do with half of that calculator's minimum.
    """
    rows = {"": conduct} if isinstance(conduct, Conduct) else conduct
    if next(iter(rows), None) != "":
        raise ValueError(f'the first row of {name}\'s conduct must be for "", which fits every call')
    declaration = FunctionDeclaration(name, rows, cpp, short_passes)

    def declare(function: Callable[P, T]) -> LibraryFunction[P, T | None]:
        @wraps(function)
        def on_vector_cores(*args: P.args, **kwargs: P.kwargs) -> T | None:
            block, site = here()
            if block.core.kind is not CoreKind.VECTOR:
                skipped(block, function.__name__, site)
                return None
            running = block.state(RunningFunction)
            outer, running.declaration = running.declaration, declaration
            try:
                return function(*args, **kwargs)
            finally:
                running.declaration = outer

        declared = cast("LibraryFunction[P, T | None]", library(on_vector_cores))
        declared.declaration, declared.tmp_size = declaration, scratch
        return declared

    return declare
