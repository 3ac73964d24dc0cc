"""The template parameters of a kernel, and the tiling keys that their values pack into."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

import attrs

from ascemu.cpp.operators import types
from ascemu.emulator.diagnostics.errors import UsageError

_KINDS: Final = ("DTYPE", "DATATYPE", "FORMAT", "UINT", "BOOL")
_RANGE, _LIST = range(2)
_INPUT, _OUTPUT = 100_000_000, 900_000_000
_MOST_LISTED = 100_000
# KernelMetaType, by the numbers that ASCENDC_TPL_AIV_ONLY and its kin have.
_KERNEL_TYPES: Final = {0: 0, 1: 1, 4: 2, 5: 3, 6: 4, 7: 5}
_SPIES: Final = {
    **{f"{kind}_{end}(n, ...)": f"@{end} {kind} #n __VA_ARGS__ @" for kind in _KINDS for end in ("DECL", "SEL")},
    "KERNEL_TYPE_DECL(n, ...)": "@DECL KERNEL #n __VA_ARGS__ @",
    "SHARED_KERNEL_TYPE_SEL(n, ...)": "@SEL KERNEL #n __VA_ARGS__ @",
    "KERNEL_TYPE_SEL(...)": '@SEL KERNEL "" __VA_ARGS__ @',
    "TILING_STRUCT_SEL(...)": '@SEL STRUCT "" __VA_ARGS__ @',
    "DETERMINISTIC_SEL(...)": "",
    "ARGS_DECL(n, ...)": "__VA_ARGS__;",
    "ARGS_SEL(...)": "@BEGIN __VA_ARGS__",
    "SEL(...)": "__VA_ARGS__;",
}
#: Put before a source, this leaves its declarations and selections in the preprocessed text.
SPY: Final = '#include "ascendc/host_api/tiling/template_argument.h"\n' + "".join(
    f"#undef ASCENDC_TPL_{name.partition('(')[0]}\n#define ASCENDC_TPL_{name} {body}\n" for name, body in _SPIES.items()
)
_ITEM = r'@{}\s+(\w+)\s+"(\w*)"([^@]*)@'


def number(text: str, code: str) -> int | None:
    """The value of a literal, a type's code, a sum of those, or a constant that `code` sets to one."""
    total = 0
    for term in re.sub(r"[()\s]|__ascemu_\w+\s*\+|\b\w+::|static_cast<[^>]*>", "", text).split("+"):
        if literal := re.fullmatch(r"(0[xX][\da-fA-F]+|[\d']+)[uUlL]*", term):
            total += int(literal[1].replace("'", ""), 16 if literal[1][:2] in ("0x", "0X") else 10)
        elif term in ("true", "false") or term.removeprefix("C_") in types.CODES.numbers:
            total += types.CODES.numbers.get(term.removeprefix("C_"), term == "true")
        else:
            values = set(re.findall(rf"\bconst(?:expr)?\b[\w :]* {re.escape(term)}\s*=\s*([^;]*);", code))
            value = number(values.pop(), "") if len(values) == 1 else None
            if value is None:
                return None
            total += value
    return total


class TemplateParameter(NamedTuple):
    name: str
    kind: str
    bits: int
    values: list[int]


class KeySelection(NamedTuple):
    """One `ASCENDC_TPL_ARGS_SEL`: the values that it allows, and the struct and kind of kernel that it names."""

    allowed: dict[str, list[int]]
    struct: str | None
    kind: int | None


class KeyInstance(NamedTuple):
    """The instance that a key stands for. `kind` is a KernelMetaType."""

    arguments: list[str]
    struct: str | None
    kind: int | None


def _numbers(text: str, name: str, code: str) -> list[int]:
    found = []
    for word in filter(str.strip, text.split(",")):
        value = number(word, code)
        if value is None:
            raise UsageError(f"the template parameter {name} is declared with {word.strip()}, which is not a number")
        found.append(value)
    return found


def _without_strays(listed: str, code: str) -> str:
    """The toolkit passes over a name in a selection that nothing defines."""
    words = (word.strip() for word in listed.split(","))
    return ",".join(w for w in words if not w.isidentifier() or number(w, code) is not None or f"{w} =" in code)


def _expanded(given: Sequence[int]) -> list[int]:
    """A UINT's values, from its form and what follows that."""
    if given[0] == _LIST:
        return list(given[1:])
    end = 2 + 2 * given[1]
    ranges = (range(low, high + 1) for low, high in zip(given[2:end:2], given[3:end:2], strict=False))
    return [*itertools.chain(*ranges), *(() if given[0] == _RANGE else given[end:])]


@attrs.frozen
class Template:
    parameters: list[TemplateParameter]
    selections: list[KeySelection]

    @classmethod
    def read(cls, text: str) -> Template | None:
        """From text that was preprocessed after `SPY`."""
        parameters: dict[str, TemplateParameter] = {}
        for kind, name, listed in re.findall(_ITEM.format("DECL"), text):
            values, bits = _numbers(listed, name, text), 1 if kind == "BOOL" else 8
            if kind == "UINT":
                bits, values = values[0], _expanded(values[1:])
            parameters.setdefault(name, TemplateParameter(name, kind, bits, values))
        selections = []
        for part in text.split("@BEGIN")[1:]:
            allowed, struct, kernel_type = {}, None, None
            for kind, name, listed in re.findall(_ITEM.format("SEL"), part):
                if kind == "STRUCT":
                    struct = " ".join(listed.split())
                elif name:
                    values = _numbers(_without_strays(listed, text), name, text)
                    allowed[name] = _expanded(values) if kind == "UINT" else values
                else:
                    kernel_type = _numbers(listed, "of the kernel's type", text)[0]
            selections.append(KeySelection(allowed, struct, kernel_type))
        return cls(list(parameters.values()), selections) if parameters else None

    def keys(self) -> Iterator[int]:
        """Every key that a selection allows."""
        for selection in self.selections:
            choices, shift = [], 0
            for p in self.parameters:
                allowed = [value for value in selection.allowed.get(p.name, p.values) if value < _INPUT]
                if p.kind == "UINT":
                    allowed = [p.values.index(value) for value in allowed if value in p.values]
                choices.append([code << shift for code in allowed])
                shift += p.bits
            if math.prod(map(len, choices)) <= _MOST_LISTED:
                yield from map(sum, itertools.product(*choices))

    def choice(
        self, key: int, inputs: Sequence[tuple[str, str]], outputs: Sequence[tuple[str, str]]
    ) -> KeyInstance | None:
        """None if no selection allows the key. A selection may stand for the type of an input or an output."""

        def resolved(value: int) -> int:
            if value < _INPUT:
                return value
            dtype = (inputs[value - _INPUT] if value < _OUTPUT else outputs[value - _OUTPUT])[0]
            return types.CODES.numbers.get(dtype, value)

        values: dict[str, int] = {}
        arguments, kind = [], None
        for p in self.parameters:
            key, code = divmod(key, 1 << p.bits)
            if p.kind == "UINT" and code >= len(p.values):
                return None
            values[p.name] = code = p.values[code] if p.kind == "UINT" else code
            arguments.append(types.in_cpp(types.CODES.get(code, "")) if p.kind == "DATATYPE" else str(code))
            kind = code if p.kind == "KERNEL" else kind
        is_typed = {p.name for p in self.parameters if p.kind in ("DTYPE", "DATATYPE")}
        for selection in [] if key else self.selections or [KeySelection({}, None, None)]:
            allowed = {n: [*map(resolved, vs)] if n in is_typed else vs for n, vs in selection.allowed.items()}
            if all(value in allowed.get(name, [value]) for name, value in values.items()):
                chosen = kind if selection.kind is None else selection.kind
                return KeyInstance(arguments, selection.struct, None if chosen is None else _KERNEL_TYPES.get(chosen))
        return None
