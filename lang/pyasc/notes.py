"""The notes that say where pyasc would treat a kernel otherwise, and the state of the block that draws them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, Protocol

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import NOTE

_SHIPPED = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "kernels", "")


class Interceptor(Protocol):
    """Stands between a kernel and the library, as `insert_sync` does."""

    def wrap(self, function: Any) -> Any:
        """What to call in place of a function, class or bound method of the library."""

    def scoped(self, iterations: Iterable[Any]) -> Iterator[Any]:
        """The iterations of a run-time loop, each of them a scope."""


class JitRun:
    """One block's run of a `jit` kernel. The containers are shared by the blocks of the launch."""

    __slots__ = ("constants", "interceptor", "noted", "report")

    def __init__(
        self, report: Callable[[str, str, int], None], noted: set[object], constants: dict[object, Any]
    ) -> None:
        self.report = report  # takes a severity, a message and a site
        self.noted = noted
        self.constants = constants  # the first value that each ConstExpr parameter had
        self.interceptor: Interceptor | None = None


RUN: ContextVar[JitRun | None] = ContextVar("run", default=None)  # each greenlet has its own


def is_shipped(file: str) -> bool:
    """Whether a file holds one of the emulator's own kernels."""
    return file.startswith(_SHIPPED)


def note(message: str, severity: str = NOTE, site: int = sites.UNKNOWN) -> None:
    """Say once per launch, at the kernel's line, that pyasc would not treat it as Python does."""
    run = RUN.get()
    if run is None:
        return
    key = (message, site or sites.caller())
    if key not in run.noted:
        run.noted.add(key)
        if severity != NOTE or not is_shipped(sites.location(key[1]).frames[0].file):
            run.report(severity, *key)


def note_at(remark: tuple[str, str, int]) -> None:
    """`note`, for a message whose file and line are known beforehand. Repeats cost next to nothing."""
    run = RUN.get()
    if run is not None and remark not in run.noted:
        run.noted.add(remark)
        note(remark[0], site=sites.site_of(*remark[1:]))


def rejection(what: str) -> str:
    """The words for something that runs here and that pyasc does not compile."""
    return f"pyasc would reject {what}; it runs here as Python"


def rejected(what: str) -> None:
    """Note such a thing."""
    note(rejection(what))
