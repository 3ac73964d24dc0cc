"""Where a call comes from: the running block, and the user's call stack."""

from collections.abc import Callable
from functools import wraps
from types import CodeType, FrameType
from typing import ParamSpec, TypeVar

from greenlet import getcurrent

from ascemu.emulator import primitives
from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.sites import UNKNOWN, extended, extensions, is_internal

P = ParamSpec("P")
T = TypeVar("T")

#: By the identity of a kernel's code: that code, and the site at each offset.
_calls: dict[int, tuple[CodeType, list[int]]] = {}


def here(ends_run: bool = True) -> tuple[Block, int]:
    """The running block, and the site of the call to the function that calls this.

    Any call but a scalar access ends a run of those, and is charged the arithmetic that came before it.
    """
    try:
        block: Block = getcurrent().block  # type: ignore[attr-defined]
    except AttributeError:
        raise UsageError("this can be called only in a running kernel: launch it as kernel[block_dim](...)") from None
    if ends_run and block.scalar_run is not None:
        block.scalar_run.close()
    site = block.site
    if not site:
        frame = primitives.calling_frame()
        if primitives.identity(frame) != block.frame_id or primitives.code_of(frame) is not block.code:
            site = _stack(block, frame)
        else:
            offset = primitives.offset_of(frame)
            site = block.calls[offset]  # of a call in the kernel's own function, which has no callers
            if not site:
                site = block.calls[offset] = extended(UNKNOWN, frame)
    if ends_run:
        if block.operations > block.hidden_operations:
            block.scalar.compute(block.operations, site)
        block.operations = 0
    return block, site


def _stack(block: Block, innermost: FrameType) -> int:
    """The site of the frames from one outwards, as far as the kernel's own."""
    site = UNKNOWN
    frame: FrameType | None = innermost
    while frame is not None:
        code = primitives.code_of(frame)
        known = extensions[site]
        entry = known.get(primitives.offset_of(frame))
        while entry is not None and entry[0] is not code:
            entry = entry[2]
        site = extended(site, frame) if entry is None else entry[1]
        if code is block.code and primitives.identity(frame) == block.frame_id:
            return site
        frame = primitives.caller_of(frame)
    _find_kernel(block, innermost)
    return site


def _find_kernel(block: Block, frame: FrameType | None) -> None:
    """Notes the outermost of the user's frames. Holding the frame itself would keep its variables alive."""
    while frame is not None:
        if not is_internal(frame.f_code.co_filename):
            code = block.code = frame.f_code
            if id(code) not in _calls:
                _calls[id(code)] = code, [UNKNOWN] * len(code.co_code)
            block.frame_id, block.calls = id(frame), _calls[id(code)][1]
        frame = frame.f_back


def library(function: Callable[P, T]) -> Callable[P, T]:
    """Marks a function that issues many instructions, so that their common site is looked up once."""

    @wraps(function)
    def pinned(*args: P.args, **kwargs: P.kwargs) -> T:
        block, site = here()
        outer, block.site = block.site, site
        try:
            return function(*args, **kwargs)
        finally:
            block.site = outer

    return pinned
