"""Decides what a call in a kernel really calls."""

from __future__ import annotations

import builtins
import functools
import os
import sys
from collections.abc import Callable
from types import CodeType, FunctionType, MethodType
from typing import Any

from ascemu.emulator.checks.timing_only import Skipped
from ascemu.emulator.diagnostics import sites
from ascemu.host.structs import Struct
from ascemu.lang.memory.tensor import BaseTensor
from ascemu.lang.pyasc.notes import RUN, is_shipped, note, rejected
from ascemu.lang.syntax import functions, loops, support
from ascemu.lang.syntax.parameters import constant_parameters
from ascemu.lang.values.constexpr import Constant
from ascemu.lang.values.numbers import (
    PYTHON_NUMBERS,
    RUNTIME_CLASSES,
    Bit,
    Int32,
    Int64,
    RuntimeNumber,
    UInt64,
    runtime,
    runtime_class,
)
from ascemu.lang.values.structs import kernel_class

# Library calls whose result is a run-time number in pyasc, and its type there.
_RESULTS: dict[str, type[RuntimeNumber]] = {
    **dict.fromkeys(("get_size", "get_length", "get_position", "get_user_tag", "get_shape_size"), Int32),
    **dict.fromkeys(("shape", "original_shape", "get_tensor_count_in_que", "alloc_event_id", "fetch_event_id"), Int32),
    **dict.fromkeys(("has_idle_buffer", "has_tensor_in_que", "vacant_in_que"), Bit),
    **dict.fromkeys(("get_phy_addr", "get_base_addr", "get_gather_mask_remain_count"), UInt64),
    "get_icache_preload_status": Int64,
}
_LOADS = ("get_value", "read_gm_by_pass_dcache")  # their result has the type of what they read
LIBRARY: set[Any] = set()  # its functions and classes that were met, and need no help
_helpers: dict[tuple[int, bool], tuple[CodeType, CodeType | None]] = {}


class DeviceFunction:
    """A function that pyasc compiles: a kernel, or something that one calls."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        if not isinstance(fn, FunctionType):
            raise TypeError(f"jit takes a function, not a {type(fn).__name__}")
        functools.update_wrapper(self, fn)
        self.fn = fn
        self._source = functions.source_of(fn)  # now, in case the file is edited before the first launch
        self._variants: dict[bool, Callable[..., Any]] = {}

    def compiled(self, intercepted: bool) -> Callable[..., Any]:
        """The rewritten function. If `intercepted`, its every call goes through `callee`."""
        variant = self._variants.get(intercepted)
        if variant is None:
            code = _rewrite(self.fn, self._source, intercepted, constant_parameters(self.fn))
            variant = self._as_written if code is None else functions.with_code(self.fn, code)
            self._variants[intercepted] = variant
        return variant

    def _as_written(self, *args: Any, **kwargs: Any) -> Any:
        code = self.fn.__code__
        if not functions.is_rewritten(code):
            message = (
                f"pyasc would reject {self.fn.__name__}(), whose source cannot be found; it runs here with "
                "Python's arithmetic instead of C's, so put it in a file"
            )
            note(message, site=sites.site_of(code.co_filename, code.co_firstlineno))
        return self.fn(*args, **kwargs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """In a kernel, a device call. On the host, the function runs as plain Python."""
        run = RUN.get()
        return (self.fn if run is None else self.compiled(run.interceptor is not None))(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)


def _rewrite(
    function: FunctionType, source: str, intercepted: bool, constants: dict[str, Any] | None = None
) -> CodeType | None:
    return functions.rewrite(function, source, _SUPPORT, None if intercepted else _is_direct, constants)


def is_library(target: Any) -> bool:
    """Whether a function or class is the emulator's, leaving out the kernels that it ships."""
    module = getattr(target, "__module__", None) or ""
    return module.startswith("ascemu.") and not module.startswith("ascemu.kernels")


def is_function(target: Any) -> bool:
    """Whether `target` is a function, be it Python's or a compiled one of the library."""
    return hasattr(type(target), "__code__") and type(target) is not MethodType


def _is_direct(target: Any) -> bool:
    return is_function(target) and is_library(target) and target.__name__ not in (*_RESULTS, *_LOADS)


def is_users(function: FunctionType) -> bool:
    """Whether a function may be part of a kernel: it is not installed, or its module uses the language."""
    file = function.__code__.co_filename
    if sites.is_internal(file) or is_shipped(file):
        return False
    if not file.startswith((os.path.dirname(os.__file__) + os.sep, "<frozen")) and f"-packages{os.sep}" not in file:
        return True
    language = sys.modules["ascemu.lang"]
    return any(value is language or isinstance(value, DeviceFunction) for value in function.__globals__.values())


def _helper(function: FunctionType, intercepted: bool) -> FunctionType:
    """A function without `jit`, rewritten if it is the user's so that run-time numbers keep their arithmetic."""
    code = function.__code__
    known = _helpers.get((id(code), intercepted))
    if known is None:
        wanted = is_users(function) and not functions.is_rewritten(code)
        rewritten = _rewrite(function, functions.source_of(function), intercepted) if wanted else None
        known = _helpers[id(code), intercepted] = code, rewritten
    return function if known[1] is None else functions.with_code(function, known[1])


def _typed(kind: type[RuntimeNumber], function: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = function(*args, **kwargs)
    if type(result) not in PYTHON_NUMBERS:
        return result
    return runtime(result) if kind is Int32 else kind.convert(result)


def _load(source: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    value = function(*args, **kwargs)
    if type(value) is Skipped:
        return value
    source = source or (*args, *kwargs.values())[0]
    return runtime_class(source.dtype.name)(value) if source.dtype.bits >= 8 else runtime(value)


def _construct(cls: type[Any], initialise: Any, /, *args: Any, **kwargs: Any) -> Any:
    instance = object.__new__(cls)
    initialise(instance, *args, **kwargs)
    return instance


def _class(cls: type[Any]) -> Any:
    if cls is Constant:
        return Constant.unwrap
    if issubclass(cls, Struct):
        return kernel_class(cls)
    if is_library(cls):
        LIBRARY.add(cls)
    elif type(cls).__call__ is type.__call__ and cls.__new__ is object.__new__:  # type: ignore[comparison-overlap]
        initialise = callee(cls.__init__)
        if initialise is not cls.__init__ and not is_library(cls.__init__):
            return functools.partial(_construct, cls, initialise)
    return cls


def _keeping_type(builtin: Callable[..., Any]) -> Callable[..., Any]:
    """`min`, `max` or `abs`, whose result is a run-time number whichever operand it came from."""

    def call(*args: Any, **kwargs: Any) -> Any:
        result = builtin(*args, **kwargs)
        if type(result) is Int32:
            return result
        kind = next((type(value) for value in args if type(value) in RUNTIME_CLASSES), None)
        if kind is None or type(result) not in PYTHON_NUMBERS:
            return result
        return kind.convert(result) if isinstance(result, int) or issubclass(kind, float) else runtime(result)

    return call


def _conversion(builtin: type[Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        if args and type(args[0]) in RUNTIME_CLASSES:
            rejected(f"{builtin.__name__}() of a run-time number (use its cast method)")
        return builtin(*args, **kwargs)

    return call


_min, _max = _keeping_type(min), _keeping_type(max)


def min_of_two(a: Any, b: Any) -> Any:
    """`min(a, b)`, quickly for the usual operands."""
    return (b if b < a else a) if type(a) is Int32 is type(b) else _min(a, b)


def max_of_two(a: Any, b: Any) -> Any:
    """`max(a, b)`, quickly for the usual operands."""
    return (b if b > a else a) if type(a) is Int32 is type(b) else _max(a, b)


_BUILTINS = {id(f): _keeping_type(f) for f in (min, max, abs)} | {id(f): _conversion(f) for f in (int, float)}


def callee(target: Any) -> Any:
    """What to call where the source calls `target`."""
    kind = type(target)
    run = RUN.get()
    interceptor = None if run is None else run.interceptor
    if kind is MethodType:
        function = target.__func__
        if function in LIBRARY:
            return target if interceptor is None else interceptor.wrap(target)
        if not is_library(function):
            return MethodType(callee(function), target.__self__)
    elif kind is FunctionType and not is_library(target):
        return _helper(target, interceptor is not None)
    elif isinstance(target, DeviceFunction):
        return target._variants.get(interceptor is not None) or target.compiled(interceptor is not None)
    elif id(target) in _BUILTINS:
        return _BUILTINS[id(target)]
    elif isinstance(target, type):
        target = target if target in LIBRARY else _class(target)
        return interceptor.wrap(target) if interceptor is not None and is_library(target) else target
    elif kind is functools.partial:
        return functools.partial(callee(target.func), *target.args, **target.keywords)
    elif isinstance(target, BaseTensor):
        return callee(target.get_value)
    elif is_library(target):
        function = target
    else:
        call = getattr(kind, "__call__", None)  # noqa: B004
        return MethodType(callee(call), target) if isinstance(call, FunctionType | DeviceFunction) else target
    name, owner = getattr(function, "__name__", ""), getattr(target, "__self__", None)
    if interceptor is not None:
        target = interceptor.wrap(target)
    if name in _LOADS:
        return functools.partial(_load, owner, target)
    if name in _RESULTS:
        return functools.partial(_typed, _RESULTS[name], target)
    if kind is MethodType:
        LIBRARY.add(function)
    return target


class _Indirect:
    """Stands for an object while one of its methods is looked up."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def __getattr__(self, name: str) -> Any:
        return callee(getattr(self._owner, name))


def receiver(owner: Any) -> Any:
    """What to call a method on where the source calls it on `owner`."""
    if type(owner) in LIBRARY:
        return owner
    if is_library(type(owner)) and not isinstance(owner, Struct | Constant):
        LIBRARY.add(type(owner))
    return _Indirect(owner)


def loop(target: Any, strict: bool) -> Any:
    """What to call where a `for` statement's header calls `target`."""
    if target is builtins.range:
        return loops.range if strict else loops.helper_range
    if not strict:
        if target is loops.range:
            rejected("asc.range in a function without @jit")
    elif target is not loops.range and target is not loops.static_range:
        rejected("a loop over anything but range or static_range")
    return callee(target)


_SUPPORT = support.namespace(
    LIBRARY=LIBRARY, callee=callee, loop=loop, max_of_two=max_of_two, min_of_two=min_of_two, receiver=receiver
)
