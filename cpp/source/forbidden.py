"""Finds what a kernel does that the vendor's guide forbids on the device, though it compiles and runs here.

It reads the functions that are marked for the device and that the kernel names, directly or through others.
"""

from __future__ import annotations

import linecache
import re
from collections.abc import Iterator

from ascemu.cpp.source.functions import ON_DEVICE, on_device
from ascemu.cpp.source.unit import TopLevelItem, Unit

# Parts of the standard library that leave no code behind, such as traits and limits, are the device's too.
_LIBRARY = re.compile(
    r"\bstd\s*::\s*(vector|string|map|unordered_map|set|unordered_set|list|deque|queue|stack|function|unique_ptr"
    r"|shared_ptr|make_unique|make_shared|cout|cerr|\w*stream|thread|mutex|sort|stable_sort|fill|copy|accumulate|find"
    r"|memcpy|memset|malloc|make_tuple|tie|sqrt|exp|log|log2|pow|sin|cos|tan|tanh|erf|ceil|floor|round|fabs|fmod|rand)\b"
)
_KEYWORDS = {
    re.compile(r"(?<!operator )\bnew\b(?!\s*\()"): "`new` needs a heap, which a core lacks",
    re.compile(r"(?<![=\s])\s*\bdelete\b(?<!operator delete)"): "`delete` needs a heap, which a core lacks",
    re.compile(r"(?<![\w.>])(?:malloc|calloc|realloc)\s*\("): "`malloc` needs a heap, which a core lacks",
    re.compile(r"(?<![\w.>])(?:fopen|fread|fwrite)\s*\("): "a kernel has no files",
    re.compile(r"\b(?:throw\b(?!\s*\(\s*\))|try\s*\{)"): "a kernel has no exceptions",
    re.compile(r"\b(?:dynamic_cast|typeid)\b"): "a kernel has no run-time type information",
}
_CALL = re.compile(r"(?<![\w.])(?<!->)([A-Za-z_]\w*)\s*(?:<[^;(){}<>]*>\s*)?\(")
# A method, a variable or a type may have the name of a host function.
_NAMESAKE = re.compile(r"__aicore__[^;{}()]*\b(\w+)\s*\(|\bauto\b\s*&?\s*(\w+)\s*=|\b(?:struct|class|using)\s+(\w+)")

Place = tuple[str, int, str]


def _host_functions(unit: Unit) -> set[str]:
    """The names of the user's functions that are only ever defined for the host."""
    plain = [d for d in unit.definitions if d.is_function and "::" not in d.name]
    heads = {d: unit.head(d) for d in plain}
    on_host = {d.name for d in plain if d.body and not re.search(r"\bconstexpr\b", heads[d])}
    on_host -= {d.name for d in plain if ON_DEVICE.search(heads[d]) or "constexpr" in heads[d]}
    return on_host.difference(*_NAMESAKE.findall(unit.code))


class ForbiddenFinder:
    """Reads each definition of a unit once, however many kernels name it."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._on_host: set[str] | None = None
        self._found: dict[TopLevelItem, list[tuple[int, str]]] = {}

    def _is_on_host(self, name: str) -> bool:
        if self._on_host is None:
            self._on_host = _host_functions(self._unit)
        return name in self._on_host and not self._unit.has_elsewhere(rf"\b{name}\s*\(")

    def _reads_tiling(self, offset: int) -> bool:
        """A card's build defines these macros itself, so what a unit test puts behind them never gets there."""
        return "GET_TILING_DATA" in linecache.getline(*self._unit.site(offset))

    def _read(self, definition: TopLevelItem) -> Iterator[tuple[int, str]]:
        code = self._unit.code
        for start, body, end in on_device(self._unit, definition.start, definition.end):
            if virtual := re.compile(r"\bvirtual\b").search(code, start, body):
                yield virtual.start(), "a kernel cannot call a virtual function"
            for match in _LIBRARY.finditer(code, body, end):
                yield match.start(), f"std::{match[1]} is the host's standard library, which a kernel cannot use"
            for pattern, message in _KEYWORDS.items():
                yield from ((match.end() - 1, message) for match in pattern.finditer(code, body, end))
            for match in _CALL.finditer(code, body, end):
                if self._is_on_host(match[1]) and not self._reads_tiling(match.start()):
                    yield match.start(), f"{match[1]} is not marked __aicore__, so only the host can call it"

    def within(self, kernel: TopLevelItem) -> list[Place]:
        """The file, line and message for each thing that is forbidden."""
        places = []
        for definition in self._unit.reachable(kernel):
            if definition not in self._found:
                self._found[definition] = list(self._read(definition))
            places += [(*self._unit.site(offset), message) for offset, message in self._found[definition]]
        return sorted(set(places))
