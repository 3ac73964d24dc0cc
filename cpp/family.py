"""The vocabulary in which a module under `cpp/api/` binds C++ declarations to Python."""

from __future__ import annotations

import copy
import enum
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from ascemu.cpp.declarations import (
    Class,
    Declaration,
    Enumeration,
    Function,
    Struct,
    Target,
    Text,
    TypeTemplate,
)
from ascemu.cpp.signature import split


class Family:
    """A module's bindings. The module keeps it in a variable named `api`; see docs/cpp.md."""

    def __init__(self, namespace: str = "AscendC") -> None:
        self.namespace = namespace
        self.declarations: list[Declaration] = []
        self.macros: list[str] = []
        self.headers: dict[str, bool] = {}
        self.refusals: dict[str, str] = {}

    def within(self, namespace: str) -> Family:
        """This same family, declaring in another namespace; `""` is the global one."""
        view = copy.copy(self)
        view.namespace = namespace
        return view

    def function(self, signature: str, target: Target, *, wait: bool | str = False, once: bool = False) -> None:
        """Bind one overload.

        `wait` (or a C++ condition) holds the caller until the call has run, though it returns
        nothing. `once` is for a whole number that is fixed for a block: it is asked for once.
        """
        self.declarations.append(Function(self.namespace, signature, target, wait=wait, once=once))

    def enum(
        self,
        name: str,
        members: type[enum.Enum] | Mapping[str, Any] | str,
        *,
        base: str = "int",
        scoped: bool = True,
    ) -> None:
        """Declare an enum: from a Python one, from names and values, or from `"A, B = 4"`.

        Python receives the member, the value, or in the last form the name.
        """
        numbered: dict[str, tuple[int, Any]] = {}
        if isinstance(members, str):
            number = -1
            for part in split(members):
                key, _, given = (text.strip() for text in part.partition("="))
                number = int(given, 0) if given else number + 1
                numbered[key] = (number, key)
        else:
            values = members if isinstance(members, Mapping) else members.__members__
            for position, (key, value) in enumerate(values.items()):
                plain = getattr(value, "value", value)
                numbered[key] = (int(plain) if isinstance(plain, int) else position, value)
        self.declarations.append(Enumeration(self.namespace, name, numbered, base, scoped))

    def struct(
        self,
        head: str,
        fields: str,
        make: Target = SimpleNamespace,
        *,
        counts: Sequence[int] = (),
        aggregate: bool = False,
        aliases: Mapping[str, str] | None = None,
        body: str = "",
    ) -> None:
        """Declare a struct that arrives as `make(field_name=...)`.

        Its constructors take no field, all of them, or the first few as listed in `counts`.
        An `aggregate` has none, and so accepts designated initialisers. `aliases` gives fields a second name.
        """
        arities = None if aggregate else counts
        declared = Struct(self.namespace, head, fields, make, arities, False, body)
        declared.aliases = aliases or {}
        self.declarations.append(declared)

    def tiling(self, name: str, fields: str, make: Target = SimpleNamespace) -> None:
        """Declare a tiling struct: global, in `AscendC::tiling` and in `optiling`."""
        self.declarations.append(Struct("AscendC::tiling", name, fields, make, None, True, ""))
        for namespace in ("", "optiling"):
            self.within(namespace).text(f"using ::AscendC::tiling::{name};")

    def type_template(self, head: str, make: Target = SimpleNamespace, *, body: str = "") -> None:
        """Declare a template that, as a template argument, arrives as `make(its_argument=...)`."""
        self.declarations.append(TypeTemplate(self.namespace, head, make, body))

    def handle(self, head: str, *, body: str = "") -> Class:
        """Declare a class whose objects live in Python. Bind its members on the result."""
        declared = Class(self.namespace, head, body)
        self.declarations.append(declared)
        return declared

    def text(self, text: str, names: Sequence[str] | None = None) -> None:
        """Add C++ as it stands, without macros: constants, aliases, traits, small overloads."""
        self.declarations.append(Text(self.namespace, text, names))

    def macro(self, head: str, replacement: str = "") -> None:
        """Define a macro for the user's code."""
        self.macros.append(f"#define {head} {' '.join(replacement.split())}")

    def header(self, *paths: str, containers: bool = False) -> None:
        """Let the user include these. With `containers` they bring `<vector>` and `<string>`."""
        self.headers.update(dict.fromkeys(paths, containers))

    def refuse(self, names: str, reason: str) -> None:
        """Say why these names, separated by spaces, are not emulated."""
        self.refusals.update(dict.fromkeys(names.split(), reason))
