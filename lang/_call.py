"""Where a call comes from: the running block, and the user's line."""

from collections.abc import Callable
from functools import wraps
from sys import _getframe
from typing import ParamSpec, TypeVar

from greenlet import getcurrent

from ascemu.emulator.block import Block
from ascemu.emulator.errors import UsageError
from ascemu.emulator.sites import caller, calls_in

P = ParamSpec("P")
T = TypeVar("T")

# Compiled functions have no frames, so then the search for the user's starts at the innermost one.
_DEPTH = 2 if __file__.endswith(".py") else 0


def here() -> tuple[Block, int]:
    """The running block, and the site of the call to the function that calls this."""
    try:
        block: Block = getcurrent().block  # type: ignore[attr-defined]
    except AttributeError:
        raise UsageError("this can be called only in a running kernel: launch it as kernel[block_dim](...)") from None
    if block.site:
        return block, block.site
    frame = _getframe(_DEPTH)
    code = frame.f_code
    if code is not block.code:
        calls = calls_in(code)
        if calls is None:
            return block, caller(frame.f_back)
        block.code, block.calls = code, calls
    return block, block.calls.get(frame.f_lasti) or caller(frame)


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
