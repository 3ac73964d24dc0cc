"""Overloading: a call has several forms, and the number, names and types of its arguments choose one."""

import inspect
import re
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from operator import index
from types import UnionType
from typing import Annotated, Any, Final, get_args, get_origin

import attrs
import numpy as np

from ascemu.emulator.checks.arguments import mismatch
from ascemu.emulator.checks.narrowing import narrow, narrow_fields, width_of
from ascemu.emulator.errors import Fault
from ascemu.lang._call import here
from ascemu.lang.vector._context import Call, Mask, Repeats

Form = Callable[..., Any]
Converter = Callable[[Any], Any]
Narrower = Callable[[Call, Any], Any]
#: A form, and what to do to the arguments at these positions or keywords.
Choice = tuple[Form, list[tuple[Any, Converter]], list[tuple[Any, Narrower]]]

#: The name in Ascend C of every vector call, by its name in Python.
CALLS: Final[dict[str, str]] = {}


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

    def narrowed(call: Call, value: int) -> int:
        if unused_in_counter_mode and call.counter_mode:
            return width.wrap(value)
        return narrow(call.block, call.site, call.name, name, value, width)

    return narrowed


def _converter(wanted: Any, given: type) -> Converter | bool:
    """Whether an argument of one type suits an annotation: True as it is, or how to convert it."""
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


class Forms:
    """Each form is a function of a `Call` and then the user's arguments, whose annotations say what it takes."""

    def __init__(self, python_name: str, name: str, *forms: Form) -> None:
        CALLS[python_name] = name
        self.python_name = python_name
        self.name = name
        self._forms = forms
        self._chosen: dict[tuple[Any, ...], Choice] = {}

    def run(self, call: Call, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        key = (*map(type, args), *kwargs, *map(type, kwargs.values()))
        chosen = self._chosen.get(key)
        if chosen is None:
            chosen = self._chosen[key] = self._choose(args, kwargs)
        form, conversions, narrowings = chosen
        if conversions or narrowings:
            args = list(args)
            for where, convert in conversions:
                holder: Any = kwargs if isinstance(where, str) else args
                holder[where] = convert(holder[where])
            for where, narrower in narrowings:
                holder = kwargs if isinstance(where, str) else args
                holder[where] = narrower(call, holder[where])
        return form(call, *args, **kwargs)

    def _choose(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Choice:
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
                narrowers = [_narrower(signature.parameters[name]) for name in list(bound)[1:]]
                return (
                    form,
                    [(where, how) for where, how in found if not isinstance(how, bool)],
                    [(where, how) for (where, _), how in zip(found, narrowers, strict=True) if how],
                )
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
        forms = [list(inspect.signature(form).parameters.values())[1:] for form in self._forms]
        texts = [", ".join(p.name if p.default is p.empty else f"[{p.name}]" for p in form) for form in forms]
        return [f"{self.python_name}({text})" for text in dict.fromkeys(texts)]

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
        return overloads.run(Call(block, site, name), args, kwargs)

    return overloads.publish(function)
