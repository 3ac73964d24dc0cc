"""What the child's call stacks stand for: a target in Python, and a site in the user's source."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from ascemu.cpp.bridge.symbols import Described, Symbols
from ascemu.cpp.bridge.wire import Shape
from ascemu.emulator.diagnostics import sites


class StackFacts(NamedTuple):
    #: The text that the header gave for the call: the path of a callable, and keywords.
    target: str
    site: int
    #: One entry for each value of the reply.
    shapes: list[Shape]
    #: If one call is on the stack twice, that call's site.
    recursion: int


class Stacks:
    """Works out each stack when it is first met. Stacks with the same lines have the same site.

    `ask` has the child describe a stack, and `described` finds the debug information of a file that it has loaded.
    """

    def __init__(self, ask: Callable[[int], list[Any]], described: Callable[[str], Described | None]) -> None:
        self._ask, self._described = ask, described
        self._symbols: dict[str, Symbols | None] = {}
        self._known: dict[int, StackFacts] = {}

    def _frames(self, file: str, address: int) -> list[sites.Frame]:
        if file not in self._symbols:
            described = self._described(file)
            self._symbols[file] = Symbols(described) if described else None
        symbols = self._symbols[file]
        return symbols.frames(address) if symbols else []

    def facts(self, stack: int) -> StackFacts:
        if stack not in self._known:
            target, shapes, *places = self._ask(stack)
            pairs = list(zip(places[::2], places[1::2], strict=True))
            site = sites.site_of_stack([frame for pair in pairs for frame in self._frames(*pair)])
            repeated = [pair for pair, count in Counter(pairs).items() if count > 1 and self._frames(*pair)]
            recursion = sites.site_of_stack(self._frames(*repeated[0])[:1]) if repeated else 0
            self._known[stack] = StackFacts(target, site, shapes, recursion)
        return self._known[stack]

    def close(self) -> None:
        for symbols in filter(None, self._symbols.values()):
            symbols.close()
