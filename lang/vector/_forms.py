"""Overloading: a call has several forms, and the number, names and types of its arguments choose one.

`Forms` makes that choice once for each combination of argument types, and keeps it as a `ChosenForm`. That converts and
narrows the arguments, runs the form, and replays it when the same numbers come again (see `_replay.py`).
"""

import inspect
import re
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from itertools import repeat
from operator import attrgetter, index, is_
from types import UnionType
from typing import Annotated, Any, Final, get_args, get_origin

import attrs
import numpy as np

from ascemu.emulator.block import Block
from ascemu.emulator.checks.narrowing import narrow, narrow_fields, width_of
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.memory.tensor import Tensor
from ascemu.lang.calling.mistakes import mismatch
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import view_of
from ascemu.lang.vector._context import Mask, Repeats, VectorCall
from ascemu.lang.vector._replay import RecordingCall

Form = Callable[..., Any]
Converter = Callable[[Any], Any]
Narrower = Callable[[VectorCall, Any], Any]

#: The name in Ascend C of every vector call, by its name in Python.
CALLS: Final[dict[str, str]] = {}
#: How many calls are kept for each choice of a form. It changes no result, only the speed.
REPLAYS_KEPT: Final = 1024
#: Stands in `replays` for a call that reads the mask register. Its actions are kept under its key and the mask.
_BY_MASK: Final = object()


def _whole(kind: type) -> bool:
    return hasattr(kind, "__index__") and not issubclass(kind, np.ndarray)


def _words(mask: Any) -> tuple[int, ...]:
    if not all(_whole(type(word)) for word in mask):
        raise Fault("bad-argument", f"a bit mask is a list of 64-bit words, not {mask}")
    return tuple(map(index, mask))


def _switch(value: Any) -> bool:
    """Refuses a larger number, which is most likely the repeats of a mask form that lacks its strides."""
    if value not in (0, 1):
        message = f"{value} is given where the form with this many arguments takes True or False"
        raise Fault("bad-argument", message, "a mask and a number of repeats must be followed by the strides")
    return bool(value)


def _member(enumeration: type[Enum]) -> Converter:
    def member(value: Any) -> Enum:
        try:
            return enumeration(index(value))
        except ValueError:
            raise Fault("bad-argument", f"{value} is not a {enumeration.__name__}") from None

    return member


@cache
def _whole_fields(kind: Any) -> list[str]:
    return [field.name for field in attrs.fields(kind) if _plain(field.type) is int]


def _record(record: Any) -> Any:
    """Refuses a record whose whole-number fields hold anything else."""
    kind: Any = type(record)
    for name in _whole_fields(kind):
        value = getattr(record, name)
        if type(value) is not int and not _whole(type(value)):
            raise Fault("bad-argument", f"{kind.__name__}'s {name} must be a whole number, not {value!r}")
    return record


def _plain(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


def _narrower(parameter: inspect.Parameter) -> Narrower | None:
    """What brings an argument to the C width that its annotation, or its record's, gives."""
    annotation = parameter.annotation
    if get_origin(annotation) is not Annotated:
        is_record = isinstance(annotation, type) and attrs.has(annotation)
        return (lambda call, record: narrow_fields(call.block, call.site, call.name, record)) if is_record else None
    declared = get_args(annotation)[1]
    width, name = width_of(declared.type), declared.name or re.sub(r"_(.)", lambda m: m[1].upper(), parameter.name)
    assert width is not None
    unused_in_counter_mode = annotation == Repeats

    def narrowed(call: VectorCall, value: int) -> int:
        if unused_in_counter_mode and call.counter_mode:
            return width.wrap(value)
        return narrow(call.block, call.site, call.name, name, value, width)

    return narrowed


def _converter(wanted: Any, given: type) -> Converter | bool:
    """True if an argument of one type suits an annotation as it is, False if it cannot, or else its converter."""
    wanted = _plain(wanted)
    sequence = issubclass(given, Sequence | np.ndarray) and not issubclass(given, str)
    if wanted == Mask and sequence:
        return _words
    if isinstance(wanted, UnionType):
        return next(filter(None, (_converter(option, given) for option in get_args(wanted))), False)
    if given is wanted:
        return _record if attrs.has(given) else True
    if wanted is int:
        return _whole(given) and index
    if wanted is bool:
        return (_whole(given) or given is np.bool_) and _switch
    if wanted is float:
        return (hasattr(given, "__float__") or _whole(given)) and not sequence
    if get_args(wanted):
        return sequence and wanted != tuple[int, ...]
    if issubclass(wanted, Enum):
        return _whole(given) and not issubclass(given, Enum) and _member(wanted)
    return issubclass(given, wanted)


class ChosenForm:
    """The form that arguments of certain types choose, with a record of what it did for the values that it has met.

    The lists hold positions among the arguments, in which keyword arguments come after the positional ones.
    """

    def __init__(self, name: str, form: Form, keywords: list[str]) -> None:
        self.name = name
        self.form = form
        self.keywords = keywords
        self.conversions: list[tuple[int, Converter]] = []
        self.narrowings: list[tuple[int, Narrower]] = []
        self.tensors: list[int] = []
        self.plain: list[int] = []  # numbers, members and types
        self.lists: list[tuple[int, Callable[[Any], tuple[Any, ...]]]] = []  # records and masks, and how to list each
        self.scalar = -1
        self.is_kept = True
        self.replays: dict[tuple[Any, ...], Any] = {}

    def take(self, position: int, parameter: inspect.Parameter, given: Any, how: Converter | bool) -> None:
        """Notes what is to be done with one argument."""
        wanted = _plain(parameter.annotation)
        if not isinstance(how, bool):
            self.conversions.append((position, how))
        if narrower := _narrower(parameter):
            self.narrowings.append((position, narrower))
        if issubclass(given, Tensor):
            self.tensors.append(position)
        elif float in (wanted, *get_args(wanted)):
            self.is_kept &= self.scalar < 0
            self.scalar = position
        elif issubclass(given, int | np.integer | np.bool_ | Enum | DataType | None):
            self.plain.append(position)
        elif how is _words:
            self.lists.append((position, tuple))
        elif how is _record:
            self.lists.append((position, attrgetter(*[field.name for field in attrs.fields(given)])))
        else:
            self.is_kept = False

    def run(self, block: Block, site: int, values: list[Any]) -> Any:
        key = self._key(block, values)
        if key is None:
            return self._call(VectorCall(block, site, self.name), self._admitted(block, site, values))
        actions = self.replays.get(key)
        if actions is _BY_MASK:
            actions = self.replays.get((key, block.registers.mask))
        if actions is None:
            return self._record(block, site, values, key)
        if actions is False:
            return self._call(VectorCall(block, site, self.name), values)
        for action in actions:
            action.run(block, site, values)
        return None

    def _key(self, block: Block, values: list[Any]) -> tuple[Any, ...] | None:
        """Everything that the form's actions may depend on, or None if this call cannot be replayed."""
        if not self.is_kept:
            return None
        key = [block.registers.counter_mode, block.registers.saturation]
        for position in self.tensors:
            tensor = values[position]
            key.append(tensor.dtype)
        for position in self.plain:
            key.append(values[position])
        for position, listed in self.lists:
            numbers = listed(values[position])
            for number in numbers:
                if not isinstance(number, int) and not isinstance(number, np.integer):
                    return None
            key.append(numbers)
        return tuple(key)

    def _admitted(self, block: Block, site: int, values: list[Any]) -> list[Any]:
        return self._narrowed(block, site, self._converted(values))

    def _converted(self, values: list[Any]) -> list[Any]:
        values = list(values)
        for position, convert in self.conversions:
            values[position] = convert(values[position])
        return values

    def _narrowed(self, block: Block, site: int, values: list[Any]) -> list[Any]:
        values, call = list(values), VectorCall(block, site, self.name)
        for position, narrower in self.narrowings:
            values[position] = narrower(call, values[position])
        return values

    def _call(self, call: VectorCall, values: list[Any]) -> Any:
        if not self.keywords:
            return self.form(call, *values)
        count = len(values) - len(self.keywords)
        return self.form(call, *values[:count], **dict(zip(self.keywords, values[count:], strict=True)))

    def _record(self, block: Block, site: int, given: list[Any], key: tuple[Any, ...]) -> Any:
        """Runs the form and keeps its actions.

        If it cannot be replayed but the arguments needed no conversion, it keeps False, so that later calls skip that.
        """
        converted = self._converted(given)
        values = self._narrowed(block, site, converted)
        if not all(map(is_, values, converted)):
            return self._call(VectorCall(block, site, self.name), values)
        is_unchanged, mask = all(map(is_, values, given)), block.registers.mask
        for position in self.tensors:
            if sum(map(is_, values, repeat(values[position]))) > 1:
                values[position] = view_of(values[position], 0, values[position].site)
        recorder = RecordingCall(block, site, self.name, values, self.scalar)
        result = self._call(recorder, values)
        if len(self.replays) >= REPLAYS_KEPT:
            self.replays.clear()
        if recorder.actions is None or result is not None:
            if is_unchanged:
                self.replays[key] = False
        elif recorder.reads_mask:
            self.replays[key], self.replays[key, mask] = _BY_MASK, recorder.actions
        else:
            self.replays[key] = recorder.actions
        return result


@cache
def _parameter_list(form: Form) -> str:
    """A form's parameters as its documentation shows them, with the optional ones in brackets."""
    parameters = list(inspect.signature(form).parameters.values())[1:]
    return ", ".join([each.name if each.default is each.empty else f"[{each.name}]" for each in parameters])


class Forms:
    """Each form is a function of a `VectorCall` and then the user's arguments, whose annotations say what it takes."""

    def __init__(self, python_name: str, name: str, *forms: Form) -> None:
        CALLS[python_name] = name
        self.python_name = python_name
        self.name = name
        self._forms = forms
        self._chosen: dict[tuple[Any, ...], ChosenForm] = {}

    def run(self, block: Block, site: int, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        values = [*args, *kwargs.values()] if kwargs else list(args)
        kinds: list[Any] = [type(value) for value in values]
        if kwargs:
            kinds += kwargs
        key = tuple(kinds)
        choice = self._chosen.get(key)
        if choice is None:
            choice = self._chosen[key] = self._choose(args, kwargs)
        return choice.run(block, site, values)

    def _choose(self, args: Sequence[Any], kwargs: dict[str, Any]) -> ChosenForm:
        misfits: list[list[Fault]] = []
        for form in self._forms:
            signature = inspect.signature(form, eval_str=True)  # a compiled module keeps annotations as text
            try:
                bound = signature.bind(None, *args, **kwargs).arguments
            except TypeError:
                continue
            found = [
                (name if name in kwargs else position, _converter(signature.parameters[name].annotation, type(value)))
                for position, (name, value) in enumerate(list(bound.items())[1:])
            ]
            if all(how for _, how in found):
                choice = ChosenForm(self.name, form, list(kwargs))
                for (name, value), (where, how) in zip(list(bound.items())[1:], found, strict=True):
                    position = len(args) + list(kwargs).index(where) if isinstance(where, str) else where
                    choice.take(position, signature.parameters[name], type(value), how)
                return choice
            misfits.append(
                [
                    mismatch(self.python_name, name, _plain(signature.parameters[name].annotation), value)
                    for (name, value), (_, how) in zip(list(bound.items())[1:], found, strict=True)
                    if not how
                ]
            )
        given = [type(value).__name__ for value in args] + [f"{k}={type(v).__name__}" for k, v in kwargs.items()]
        message = f"no form of {self.python_name} takes ({', '.join(given)})"
        repair = f"call {' or '.join(self._signatures())}"
        if misfits:
            nearest = min(misfits, key=len)[0]
            message, repair = f"{nearest.message}: {message}", nearest.repair or repair
        raise Fault("bad-argument", message, repair)

    def _signatures(self) -> list[str]:
        return [f"{self.python_name}({text})" for text in dict.fromkeys(map(_parameter_list, self._forms))]

    def publish(self, function: Form) -> Form:
        """Gives the function that users call its name, and its forms as its documentation."""
        function.__name__ = function.__qualname__ = self.python_name
        function.__doc__ = "\n".join([f"Ascend C's {self.name}.\n", *self._signatures()])
        return function


def overloaded(python_name: str, name: str, *forms: Form) -> Form:
    """The call with these forms."""
    overloads = Forms(python_name, name, *forms)

    def function(*args: Any, **kwargs: Any) -> Any:
        block, site = here()
        return overloads.run(block, site, args, kwargs)

    return overloads.publish(function)
