"""What a call stack of the child's stands for: a site in the user's source, and the Python that is called there."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ascemu.cpp import targets, wire
from ascemu.cpp.child import DESCRIBE
from ascemu.cpp.symbols import Symbols
from ascemu.emulator import sites
from ascemu.emulator.findings import WARNING
from ascemu.lang._call import here

if TYPE_CHECKING:
    from ascemu.cpp.program import Program


class Call(NamedTuple):
    """`shapes` has one entry for each value of the reply."""

    run: Callable[..., Any]
    site: int
    shapes: list[wire.Shape]


class Stacks:
    """Works out each stack when it is first met. Stacks with the same lines have the same site."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._symbols = {str(image.path): Symbols(image) for image in program.image}
        if not program.serving:
            self._symbols[""] = self._symbols.pop(str(program.image.path))
        self._described: dict[int, tuple[str, int, list[wire.Shape]]] = {}
        self._recursions: dict[int, int] = {}  # for a stack that holds one call twice, that call's site

    def describe(self, stack: int) -> tuple[str, int, list[wire.Shape]]:
        """Its target, its site and the shapes of its reply."""
        if stack not in self._described:
            target, shapes, *places = self._program.ask(DESCRIBE, stack)
            pairs = list(zip(places[::2], places[1::2], strict=True))
            frames = [frame for file, at in pairs if file in self._symbols for frame in self._symbols[file].frames(at)]
            self._described[stack] = target, sites.site_of_stack(frames), shapes
            if repeated := [pair for pair, count in Counter(pairs).items() if count > 1 and pair[0] in self._symbols]:
                self._recursions[stack] = sites.site_of_stack(self._symbols[repeated[0][0]].frames(repeated[0][1])[:1])
        return self._described[stack]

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
        for symbols in self._symbols.values():
            symbols.close()
