"""What a call stack of the child's stands for: a site in the user's source, and the Python that is called there."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ascemu.cpp.bridge import targets, wire
from ascemu.cpp.bridge.channel import DESCRIBE
from ascemu.cpp.bridge.symbols import Symbols
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import WARNING
from ascemu.lang.calling.origin import here

if TYPE_CHECKING:
    from ascemu.cpp.programs.program import Program


class Call(NamedTuple):
    """`shapes` has one entry for each value of the reply."""

    run: Callable[..., Any]
    site: int
    shapes: list[wire.Shape]


class Stacks:
    """Works out each stack when it is first met. Stacks with the same lines have the same site."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._symbols: dict[str, Symbols | None] = {}
        self._described: dict[int, tuple[str, int, list[wire.Shape]]] = {}
        self._recursions: dict[int, int] = {}  # for a stack that holds one call twice, that call's site

    def _frames(self, file: str, address: int) -> list[sites.Frame]:
        if file not in self._symbols:
            described = self._program.described(file)
            self._symbols[file] = Symbols(described) if described else None
        symbols = self._symbols[file]
        return symbols.frames(address) if symbols else []

    def describe(self, stack: int) -> tuple[str, int, list[wire.Shape]]:
        """Its target, its site and the shapes of its reply."""
        if stack not in self._described:
            target, shapes, *places = self._program.ask(DESCRIBE, stack)
            pairs = list(zip(places[::2], places[1::2], strict=True))
            frames = [frame for pair in pairs for frame in self._frames(*pair)]
            self._described[stack] = target, sites.site_of_stack(frames), shapes
            if repeated := [pair for pair, count in Counter(pairs).items() if count > 1 and self._frames(*pair)]:
                self._recursions[stack] = sites.site_of_stack(self._frames(*repeated[0])[:1])
        target, site, shapes = self._described[stack]
        if self._program.is_pythons:
            own, callers = (sites.location(part).frames if part else () for part in (site, sites.caller()))
            site = sites.site_of_stack([*own, *(frame for frame in callers if not sites.is_library(frame.file))])
        return target, site, shapes

    def call(self, stack: int, in_kernel: bool) -> Call:
        text, site, shapes = self.describe(stack)
        path, *keywords = text.split()
        run = targets.resolve(path)
        if in_kernel and getattr(run, "__module__", "").endswith(".debug"):
            run = self._shown(run)
        if in_kernel and (again := self._recursions.get(stack)):
            message = "a kernel cannot recurse as it runs. It runs here, but would not build for a card"
            here(False)[0].report("not-ascend-c", WARNING, (again,), message)
        context = {"program": self._program, "site": site}
        if wanted := {name: context[name] for name in context.keys() & targets.parameters(path)}:
            run = functools.partial(run, **wanted)
        run = targets.with_keywords(run, keywords)
        return Call(run if in_kernel else sites.called_from(site, run), site, shapes)

    def _shown(self, run: Callable[..., Any]) -> Callable[..., Any]:
        """A kernel that only prints has done something, though its trace is empty."""

        def showing(*arguments: Any, **keywords: Any) -> Any:
            self._program.work_of(here()[0]).has_worked = True
            return run(*arguments, **keywords)

        return showing

    def close(self) -> None:
        for symbols in filter(None, self._symbols.values()):
            symbols.close()
