"""Finds the families under `cpp/api/`, and picks the declarations that a program needs."""

from __future__ import annotations

import functools
import importlib
import pkgutil
import re
from collections import defaultdict
from collections.abc import Iterable

from ascemu.cpp import api
from ascemu.cpp.declarations import Class, Declaration, Function, Text
from ascemu.cpp.family import Family
from ascemu.cpp.signature import IDENTIFIER

_CONTAINER = re.compile(r"\bstd::(vector|string|map)\b")
_CUBE_ONLY = "#ifdef ASCENDC_CUBE_ONLY\n__ascemu_cube_only__\n#endif\n"


class Registry:
    """The declarations of some families, by name and by number."""

    def __init__(self, families: dict[str, Family]) -> None:
        self.families = families
        self.by_name: dict[str, list[Declaration]] = defaultdict(list)
        self.by_number: dict[int, Declaration] = {}
        self.family_of: dict[int, str] = {}
        for module, family in families.items():
            for declaration in family.declarations:
                members = declaration.members if isinstance(declaration, Class) else []
                if self._add(declaration, module):
                    for name in dict.fromkeys(declaration.names):
                        self.by_name[name].append(declaration)
                    for member in members:
                        self._add(member, module)

    def _add(self, declaration: Declaration, module: str) -> bool:
        if declaration.number in self.by_number:
            if isinstance(declaration, Text):
                return False
            raise ValueError(
                f"{declaration.names[0]} is declared in both cpp/api/{module}.py "
                f"and cpp/api/{self.family_of[declaration.number]}.py"
            )
        self.by_number[declaration.number] = declaration
        self.family_of[declaration.number] = module
        return True

    def function(self, number: int) -> Function:
        """The binding that a message names."""
        found = self.by_number[number]
        assert isinstance(found, Function)
        return found

    def _needs(self, declaration: Declaration) -> list[Declaration]:
        called = set(IDENTIFIER.findall(declaration.body))
        return [
            other
            for name in dict.fromkeys(declaration.mentions())
            for other in self.by_name.get(name, ())
            if other is not declaration and (name in called or not other.is_function)
            # Of several pieces of text with one name, only the later may build on the earlier.
            if name not in declaration.names or self._precedes(other, declaration)
        ]

    @functools.cached_property
    def _positions(self) -> dict[int, int]:
        return {number: position for position, number in enumerate(self.by_number)}

    def _precedes(self, first: Declaration, second: Declaration) -> bool:
        if isinstance(first, Text) != isinstance(second, Text):
            return isinstance(second, Text)
        return self._positions[first.number] < self._positions[second.number]

    def select(self, names: Iterable[str]) -> tuple[list[Declaration], list[Declaration]]:
        """What a program with these identifiers needs, each after what it builds on.

        The second list has the declarations that need the standard containers.
        """
        late: dict[int, bool] = {}
        ordered: tuple[list[Declaration], list[Declaration]] = ([], [])

        def visit(declaration: Declaration) -> bool:
            if declaration.number not in late:
                late[declaration.number] = False
                inherited = [visit(other) for other in self._needs(declaration)]
                is_late = any(inherited) or bool(_CONTAINER.search(declaration.code))
                late[declaration.number] = is_late
                ordered[is_late].append(declaration)
            return late[declaration.number]

        wanted = [found for name in set(names) for found in self.by_name.get(name, ())]
        for declaration in sorted(wanted, key=lambda d: self._positions[d.number]):
            visit(declaration)
        return ordered

    def namespaces(self) -> set[str]:
        """Every namespace that has a declaration."""
        return {declaration.namespace for declaration in self.by_number.values()} - {""}

    def render(self, declarations: Iterable[Declaration]) -> str:
        """The C++ for these declarations."""
        pieces = []
        for declaration in declarations:
            source = declaration.code
            if declaration.namespace:
                source = f"namespace {declaration.namespace} {{ {source}\n}}"
            pieces.append(f'# 1 "<ascemu {declaration.names[0]}>"\n{source}\n')
        return "".join(pieces)

    def headers(self) -> dict[str, str]:
        """The text of the generated headers, by path."""
        files = {
            path: _CUBE_ONLY + "#include <ascemu/containers.h>\n" * containers
            for family in self.families.values()
            for path, containers in family.headers.items()
        }
        macros = [macro for family in self.families.values() for macro in family.macros]
        namespaces = [f"namespace {name} {{}}" for name in sorted(self.namespaces())]
        return {**files, "ascemu_generated.h": "\n".join([*namespaces, *macros, ""])}

    def refusals(self) -> dict[str, str]:
        """Why certain names are not emulated."""
        return {k: v for family in self.families.values() for k, v in family.refusals.items()}


@functools.cache
def load(modules: tuple[str, ...] | None = None) -> Registry:
    """The registry of these modules of `cpp/api/`, or of all."""
    if modules is None:
        modules = tuple(sorted(info.name for info in pkgutil.iter_modules(api.__path__)))
    imported = {name: importlib.import_module(f"{api.__name__}.{name}") for name in modules}
    return Registry({name: m.api for name, m in imported.items() if hasattr(m, "api")})
