"""Runs torch's own operators on the CPU, at their place in the current stream.

The stream is run up to that place, but the host does not learn of it, so an operator orders nothing that it would not
order on a card. What it read and wrote is then a task of the stream, which is checked for races like any other.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any, Final, NamedTuple

import torch

from ascemu.cpp.torch import leniency
from ascemu.cpp.torch.card import Card, card
from ascemu.cpp.torch.elements import TensorElements
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.launch import Process
from ascemu.emulator.streams.order import Mode, RangeAccess
from ascemu.emulator.streams.tasks import Task

_CPU, _NPU = torch.device("cpu"), "npu"
# These replace every element of the arguments that they change, whatever those held.
_OVERWRITE: Final = frozenset(
    """
    copy_ fill_ zero_ uniform_ normal_ random_ bernoulli_ exponential_ cauchy_ geometric_ log_normal_ _cummax_helper
    _cummin_helper rrelu_with_noise
    """.split()  # noqa: SIM905
)
# These only pick or place elements. They may be given unwritten ones, which stay so wherever they go.
_MOVE: Final = frozenset(
    """
    copy cat _stack flip roll tril triu where gather take index index_select masked_select masked_fill masked_scatter
    put _index_put_impl index_fill index_copy index_add scatter scatter_add
    """.split()  # noqa: SIM905
)
_CHOOSERS: Final = ("index", "indices", "mask", "condition")


class _SchemaParameter(NamedTuple):
    name: str
    is_tensor: bool
    is_read: bool
    is_written: bool
    is_out: bool


class _Schema:
    def __init__(self, operator: Any) -> None:
        schema = operator._schema
        self.name: str = schema.name
        short = self.name.removeprefix("aten::")
        self.moves = short.removesuffix("_") in _MOVE
        #: Whether `self` is added to a product, and left alone when `beta` is 0.
        self.has_addend = short.removesuffix("_") in ("addmm", "addmv", "addbmm", "baddbmm", "addr")
        self.takes_numbers = torch._C._should_allow_numbers_as_tensors(short)
        self.parameters: dict[str, _SchemaParameter] = {}
        for argument in schema.arguments:
            is_written = argument.alias_info is not None and argument.alias_info.is_write
            is_read = not argument.is_out and not (is_written and short in _OVERWRITE)
            is_tensor = str(argument.type) in ("Tensor", "Optional[Tensor]")
            self.parameters[argument.name] = _SchemaParameter(
                argument.name, is_tensor, is_read, is_written, argument.is_out
            )
        #: Whether the host of a card has to wait for it, to learn a number or a shape.
        self.waits = torch.Tag.dynamic_output_shape in operator.tags and short != "index"
        self.waits |= any("Tensor" not in str(result.type) for result in schema.returns)
        self.views = any(result.alias_info is not None and not result.alias_info.is_write for result in schema.returns)


_signature = functools.cache(_Schema)


class _TorchOperand(NamedTuple):
    parameter: _SchemaParameter
    tensor: Any
    elements: TensorElements | None


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(_mapped(function, item) for item in value)
    return function(value)


def _tensors(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _tensors(item)
    elif isinstance(value, torch.Tensor):
        yield value


def _differences(first: Any, second: Any) -> Array:
    """Element by element, and bit for bit."""
    bits = (x.resolve_conj().resolve_neg().flatten().contiguous().view(torch.uint8).numpy() for x in (first, second))
    differences: Array = (next(bits) != next(bits)).reshape(*first.shape, first.element_size()).any(axis=-1)
    return differences


def _no_work() -> Process:
    yield from ()


class _CpuCall:
    def __init__(self, card: Card, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._card, self._operator, self._site = card, operator, sites.caller()
        self._signature = _signature(operator)
        self._given = dict(zip(self._signature.parameters, args, strict=False)) | kwargs
        self._positional = list(self._given)[: len(args)]
        self._operands: list[_TorchOperand] = []
        if self._signature.views:
            raise NotEmulated(f"the view {self._signature.name} of an npu tensor")
        for name, value in self._given.items():
            for tensor in _tensors(value):
                if tensor.device.type == _NPU:
                    self._operands.append(
                        _TorchOperand(self._signature.parameters[name], tensor, self._elements(tensor))
                    )
                elif tensor.dim() and name != "indices":
                    leniency.mixed_devices(self._signature.name, name, tensor.device)

    def _elements(self, tensor: Any) -> TensorElements | None:
        return TensorElements(self._card, tensor) if tensor.numel() else None

    def _stand_in(self, operand: _TorchOperand, is_perturbed: bool) -> Any:
        tensor, elements = operand.tensor, operand.elements
        if elements is None or operand.parameter.is_out:  # The operator may resize it.
            return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=_CPU)
        is_copied = is_perturbed and operand.parameter.name not in _CHOOSERS
        return elements.perturbed() if is_copied else elements.on_cpu()

    def _compute(self, is_perturbed: bool) -> tuple[Any, list[Any]]:
        """The result, and the CPU tensor that stood for each operand."""
        stand_ins = [self._stand_in(operand, is_perturbed) for operand in self._operands]
        remaining = iter(stand_ins)

        def on_cpu(value: Any) -> Any:
            if isinstance(value, torch.Tensor):
                return next(remaining) if value.device.type == _NPU else value
            return _CPU if isinstance(value, torch.device) else value

        given = {name: _mapped(on_cpu, value) for name, value in self._given.items()}
        for name, value in given.items():  # torch has turned a number into a tensor, and back on the way here.
            if self._signature.parameters[name].is_tensor and isinstance(value, int | float | complex):
                given[name] = value if self._signature.takes_numbers else self._wrapped(value, stand_ins[0])
        positional = [given.pop(name) for name in self._positional]
        return self._operator(*positional, **given), stand_ins

    @staticmethod
    def _wrapped(number: complex, other: Any) -> Any:
        exact = torch.tensor(number, dtype=torch.float64 if isinstance(number, float) else None, device=_CPU)
        kind = torch.result_type(other, number)
        return exact if other.dim() and torch.result_type(other, exact) == kind else exact.to(kind)

    def _carries_garbage(self, reads: list[_TorchOperand], moves: bool) -> bool:
        """Reports the unwritten bytes that it computes with."""
        carries = False
        for parameter, _, elements in reads:
            assert elements is not None
            if not (missing := elements.unwritten()).size:
                continue
            if moves and parameter.name not in _CHOOSERS:
                carries = True
            else:
                reader = f"torch's {self._signature.name}"
                self._card.device.hazards.report_unwritten(reader, elements.allocation, missing, self._site)
        return carries

    def run(self, moves: bool) -> Any:
        device, queue, site = self._card.device, self._card.stream().queue, self._site
        device.scheduler.catch_up(queue, site)
        reads = [operand for operand in self._operands if operand.elements and operand.parameter.is_read]
        if self._signature.has_addend and self._given.get("beta") == 0:
            reads = [operand for operand in reads if operand.parameter.name != "self"]
        sources = [operand.elements for operand in reads if operand.elements]
        has_values = all(elements.has_values for elements in sources)
        # Whatever changes with the unwritten bytes has come from them.
        other = self._compute(True) if self._carries_garbage(reads, moves and self._signature.moves) else None
        result, stand_ins = self._compute(False)
        twins = [*other[1], *_tensors(other[0])] if other else []
        on_npu: dict[int, Any] = {id(value): value for value in _tensors(list(self._given.values()))}
        targets: list[TensorElements] = []
        for place, value in enumerate([*stand_ins, *_tensors(result)]):
            operand = self._operands[place] if place < len(stand_ins) else None
            if id(value) in on_npu or (operand and not operand.parameter.is_written):
                continue
            on_npu[id(value)], elements = self._stored(value, operand)
            if elements is not None:
                elements.mark_written(site, has_values, _differences(value, twins[place]) if twins else None)
                targets.append(elements)

        def footprint() -> Iterator[RangeAccess]:
            yield from (elements.access(Mode.READ, site) for elements in sources)
            yield from (elements.access(Mode.WRITE, site) for elements in targets)

        device.submit(queue, Task(f"torch's {self._signature.name}", site, _no_work, footprint), ())
        self._card.operators += 1
        if self._signature.waits:
            self._card.stream().synchronize()
        return _mapped(lambda value: on_npu[id(value)] if isinstance(value, torch.Tensor) else value, result)

    def _stored(self, value: Any, operand: _TorchOperand | None) -> tuple[Any, TensorElements | None]:
        """The npu tensor that holds what the operator left in a CPU tensor."""
        if operand and operand.elements and not operand.parameter.is_out:
            return operand.tensor, operand.elements
        if value.layout != torch.strided or value.is_quantized:
            raise NotEmulated(f"{self._signature.name} on npu", "only dense tensors live there")
        tensor = operand.tensor if operand else torch.empty_like(value, device=_NPU)
        if tensor.shape != value.shape:
            tensor.resize_(value.shape)
        if elements := self._elements(tensor):
            elements.on_cpu().copy_(value)
        return tensor, elements


def call(operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any], *, moves: bool = True) -> Any:
    """Without `moves`, even an operator that only moves unwritten elements is taken to read them."""
    with card().waiting(), torch._C.DisableTorchFunction():
        return _CpuCall(card(), operator, args, kwargs).run(moves)
