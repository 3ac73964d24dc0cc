"""An operator's definition as data, and the matching of a call to it."""

from __future__ import annotations

import enum
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final, NamedTuple

import attrs
import numpy as np

from ascemu.cpp.operators import types
from ascemu.emulator.diagnostics.errors import NotEmulated, UsageError

CHIP: Final = "ascend910b"
COMMUNICATES: Final = "it communicates between cards, and there is no link between them"
ND: Final = "FORMAT_ND"
#: In the order of the alternatives that `OpAttrDef` keeps.
ATTRIBUTE_KINDS: Final = ("bool", "float", "int", "str", "list_bool", "list_float", "list_int", "list_list_int")
_ALL, _DTYPE, _FORMAT = range(3)  # ops::FollowType
_COMBINATIONS_SHOWN = 24


class Presence(enum.IntEnum):
    OPTIONAL = 1
    REQUIRED = 2
    DYNAMIC = 3


@attrs.frozen
class TensorDescription:
    """What an operator's host functions are told of a tensor. With no `dtype`, the definition chooses one."""

    shape: tuple[int, ...]
    dtype: str | None
    format: str = ND
    values: bytes | None = None


#: For each declared parameter its tensors: none if it is absent, and any number if it is dynamic.
Tensors = Sequence[Sequence[TensorDescription]]


@attrs.frozen
class Parameter:
    """A declared input or output. `types` and `formats` hold what each column allows."""

    name: str
    presence: Presence
    types: tuple[tuple[str, ...], ...]
    formats: tuple[tuple[str, ...], ...]
    #: The input whose type, or format, it always has.
    type_of: str | None
    format_of: str | None
    is_value_dependent: bool
    is_scalar: bool
    is_scalar_list: bool
    is_made_contiguous: bool
    ignores_contiguous: bool
    converts_to: str | None
    version: int
    shape_depends_on_compute: bool
    #: What an output holds before the launch, for all columns or for each: a type's name and the value's bits.
    initial_values: tuple[tuple[int, int], ...]


@attrs.frozen
class Attribute:
    name: str
    kind: str
    is_required: bool
    default: Any
    version: int

    def converted(self, value: Any, operator: str) -> Any:
        try:
            return _converted(self.kind, value)
        except TypeError:
            kind = self.kind.replace("list_", "list of ")
            raise UsageError(f"attribute {self.name} of {operator} is of type {kind}, but is given {value!r}") from None


def _converted(kind: str, value: Any) -> Any:
    if kind.startswith("list_"):
        if isinstance(value, str | bytes) or not isinstance(value, Iterable):
            raise TypeError
        return [_converted(kind.removeprefix("list_"), item) for item in value]
    if kind == "str" and isinstance(value, str):
        return value
    if kind == "bool" and isinstance(value, np.bool_ | numbers.Integral) and value in (0, 1):
        return bool(value)
    if kind == "int" and isinstance(value, numbers.Integral) and -(1 << 63) <= int(value) < 1 << 63:
        return int(value)
    if kind == "float" and isinstance(value, numbers.Real):
        return float(value)
    raise TypeError


class Column(NamedTuple):
    """One supported combination: a type and a format for every parameter, present or not."""

    number: int
    inputs: tuple[tuple[str, str], ...]
    outputs: tuple[tuple[str, str], ...]


@attrs.frozen
class Definition:
    """What `OP_ADD` registered, with this chip's overrides."""

    type: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attributes: tuple[Attribute, ...]
    settings: Mapping[str, str]
    #: The inputs, by position, whose values its host functions read.
    read_on_host: frozenset[int]
    launches_with_empty_outputs: bool
    communicates: bool
    has_tiling: bool
    infers_shapes: bool
    infers_types: bool
    #: Whether `AddConfig` names the chip.
    is_configured: bool

    @classmethod
    def of(cls, facts: Any) -> Definition:
        """From what `ascemu/operator_driver.h` sends."""
        inputs, outputs = _merged(facts.inputs, facts.chip_inputs), _merged(facts.outputs, facts.chip_outputs)
        columns = max((len(p.type_column) for p in (*inputs, *outputs)), default=0) or 1
        attributes = (
            Attribute(a.name, ATTRIBUTE_KINDS[a.kind], a.is_required, a.value if a.has_default else None, a.version)
            for a in facts.attributes
        )
        return cls(
            facts.type,
            tuple(_parameter(p, columns, False) for p in inputs),
            tuple(_parameter(p, columns, bool(facts.computed_shapes >> n & 1)) for n, p in enumerate(outputs)),
            tuple(attributes),
            dict(facts.settings),
            frozenset(n for n, p in enumerate(inputs) if p.is_value_dependent or facts.read_on_host >> n & 1),
            facts.launches_with_empty_outputs,
            facts.communicates,
            facts.has_tiling,
            facts.infers_shapes,
            facts.infers_types,
            facts.is_configured,
        )

    def attribute_values(self, given: Mapping[str, Any]) -> list[Any]:
        """Every attribute's value, in order."""
        if unknown := given.keys() - {attribute.name for attribute in self.attributes}:
            declared: list[Parameter | Attribute] = [*self.inputs, *self.outputs, *self.attributes]
            names = ", ".join(dict.fromkeys(item.name for item in declared))
            raise UsageError(f"{self.type} has nothing named {', '.join(sorted(unknown))}; it has {names}")
        values = []
        for attribute in self.attributes:
            value = given.get(attribute.name)
            value = attribute.default if value is None else value
            if value is None and attribute.is_required:
                raise UsageError(f"{self.type} needs its attribute {attribute.name}")
            if value is None:
                value = [] if attribute.kind.startswith("list_") else "" if attribute.kind == "str" else 0
            values.append(attribute.converted(value, self.type))
        return values

    def match(self, inputs: Tensors, outputs: Tensors) -> Column:
        """The first column that allows these types, preferring one with these formats."""
        column = self.find(inputs, outputs)
        if column is None:
            raise UsageError(self._mismatch([*inputs, *outputs]))
        return column

    def find(self, inputs: Tensors, outputs: Tensors) -> Column | None:
        if self.communicates:
            raise NotEmulated(self.type, COMMUNICATES)
        for parameter, tensors in zip(self.inputs, inputs, strict=True):
            if parameter.presence is Presence.REQUIRED and not tensors:
                raise UsageError(f"{self.type} needs its input {parameter.name}")
        given = [*inputs, *outputs]

        def misfits(column: Column) -> int:
            pairs = zip((*column.inputs, *column.outputs), given, strict=True)
            return sum(tensor.format != layout for (_, layout), tensors in pairs for tensor in tensors)

        return min(self._fitting(given), key=misfits, default=None)

    def columns(self) -> list[Column]:
        """Every combination. Where one allows a list of types, the first stands for the list."""
        return self._fitting([() for _ in (*self.inputs, *self.outputs)])

    def _fitting(self, given: Tensors) -> list[Column]:
        count = max((len(parameter.types) for parameter in (*self.inputs, *self.outputs)), default=1)
        return [column for number in range(count) if (column := self._fit(number, given))]

    def _fit(self, number: int, given: Tensors) -> Column | None:
        chosen: list[tuple[str, str]] = []
        parameters = (*self.inputs, *self.outputs)
        for parameter, tensors in zip(parameters, given, strict=True):
            allowed, layouts = parameter.types[number], parameter.formats[number]
            dtype = next((tensor.dtype for tensor in tensors if tensor.dtype), allowed[0] if allowed else "")
            layout = next((tensor.format for tensor in tensors if tensor.format in layouts), layouts[0])
            if not parameter.type_of and dtype not in allowed:
                return None
            chosen.append((dtype, layout))
        places = {parameter.name: place for place, parameter in enumerate(self.inputs)}
        for place, (parameter, tensors) in enumerate(zip(parameters, given, strict=True)):
            dtype = chosen[places.get(parameter.type_of or "", place)][0]
            if any(tensor.dtype not in (None, dtype) for tensor in tensors):
                return None
            chosen[place] = dtype, chosen[places.get(parameter.format_of or "", place)][1]
        return Column(number, tuple(chosen[: len(self.inputs)]), tuple(chosen[len(self.inputs) :]))

    def _mismatch(self, given: Tensors) -> str:
        pairs = zip((*self.inputs, *self.outputs), given, strict=True)
        typed = [(p, names) for p, ts in pairs if (names := list(dict.fromkeys(t.dtype for t in ts if t.dtype)))]

        def allowed(parameter: Parameter, number: int) -> str:
            if parameter.type_of:
                return f"as {parameter.type_of}"
            return " or ".join(map(types.shown, parameter.types[number]))

        rows = [", ".join(f"{p.name}: {allowed(p, n)}" for p, _ in typed) for n in range(len(typed[0][0].types))]
        rows = list(dict.fromkeys(rows))
        if len(rows) > _COMBINATIONS_SHOWN:
            rows[_COMBINATIONS_SHOWN:] = [f"and {len(rows) - _COMBINATIONS_SHOWN} more"]
        call = ", ".join(f"{p.name}: {' and '.join(map(types.shown, names))}" for p, names in typed)
        return "\n  ".join([f"{self.type} does not take {call}. It takes", *rows])


def _merged(common: list[Any], overrides: list[Any]) -> list[Any]:
    merged = {parameter.name: parameter for parameter in common}
    for override in overrides:
        for fields in (("type_column", "type_list"), ("format_column", "format_list"), ("is_value_dependent",)):
            if override.name in merged and not any(getattr(override, field) for field in fields):
                vars(override).update({field: getattr(merged[override.name], field) for field in fields})
        merged[override.name] = override
    return list(merged.values())


def _parameter(facts: Any, columns: int, shape_depends_on_compute: bool) -> Parameter:
    def by_column(column: list[str], listed: list[str]) -> tuple[tuple[str, ...], ...]:
        return tuple((column[min(n, len(column) - 1)],) if column else tuple(listed) for n in range(columns))

    to = facts.converts_to or None
    is_typed = bool(to and to.startswith("DT_"))
    follows = facts.follows or None
    return Parameter(
        name=facts.name,
        presence=Presence(facts.presence if facts.presence in tuple(Presence) else Presence.OPTIONAL),
        types=by_column([], [str(to)]) if is_typed else by_column(facts.type_column, facts.type_list),
        formats=by_column(facts.format_column, facts.format_list or [ND]),
        type_of=(None if is_typed else to) or (follows if facts.follows_in in (_ALL, _DTYPE) else None),
        format_of=follows if facts.follows_in in (_ALL, _FORMAT) else None,
        is_value_dependent=facts.is_value_dependent,
        is_scalar=facts.is_scalar,
        is_scalar_list=facts.is_scalar_list,
        is_made_contiguous=facts.is_made_contiguous,
        ignores_contiguous=facts.ignores_contiguous,
        converts_to=to,
        version=facts.version,
        shape_depends_on_compute=shape_depends_on_compute or facts.shape_depends_on_compute,
        initial_values=tuple(map(tuple, facts.initial_values)),
    )
