"""What a vector call did, kept so that the next call with the same arguments and modes need not work it out again.

Two calls have the same arguments if their tensors have the same types and their counts, masks and strides are equal.
The scalar operand may differ. A form is recorded only if all that it does goes through the methods that
`RecordingCall` overrides. A form that asks for the block or for the registers runs in full every time, so a form that
reads a tensor's address or size must ask for one of them too.
"""

from collections.abc import Sequence
from typing import Any

from ascemu.emulator.block import Block
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.isa.vector.overlap import Plan, placed
from ascemu.emulator.memory.tensor import Tensor
from ascemu.lang.vector import _context
from ascemu.lang.vector._conduct import VectorConduct
from ascemu.lang.vector._context import VectorCall

_REGISTERS = -1  # in place of an argument's position


class Action:
    """One thing that a call does. `values` are its arguments, in which a scalar is converted where it lies."""

    def run(self, block: Block, site: int, values: list[Any]) -> None:
        raise NotImplementedError


class _SetMask(Action):
    def __init__(self, bits: int, answers: bool) -> None:
        self.bits = bits
        self.answers = answers

    def run(self, block: Block, site: int, values: list[Any]) -> None:
        block.registers.mask = self.bits
        block.registers.mask_site = site if self.answers else 0


class _SetMode(Action):
    def __init__(self, counter: bool) -> None:
        self.counter = counter

    def run(self, block: Block, site: int, values: list[Any]) -> None:
        block.registers.counter_mode = self.counter
        block.registers.counter_mode_site = site if self.counter else 0


class _Convert(Action):
    def __init__(self, name: str, position: int, dtype: DataType, shifts: bool) -> None:
        self.name = name
        self.position = position
        self.dtype = dtype
        self.shifts = shifts

    def run(self, block: Block, site: int, values: list[Any]) -> None:
        values[self.position] = _context.converted(self.name, self.dtype, values[self.position], self.shifts)


class _Issue(Action):
    """Issues a plan. `tensors` and `arguments` are positions among the call's arguments.

    `harmless` holds the latest distances between the tensors that broke no overlap rule, which need no second check.
    """

    def __init__(self, plan: Plan, tensors: list[int], arguments: list[int]) -> None:
        self.plan = plan
        self.tensors = tensors
        self.arguments = arguments
        self.harmless: list[int] | None = None

    def run(self, block: Block, site: int, values: list[Any]) -> None:
        plan, tensors = self.plan, _picked(block, values, self.tensors)
        distances = _context.distances(plan, tensors)
        if distances != self.harmless:
            if placed(plan, *distances) == (plan, None):
                self.harmless = distances
            plan = _context.place(block, site, plan, tensors)
        block.issue_with(plan, site, tensors, tuple(_picked(block, values, self.arguments)) if self.arguments else ())


class _Perform(Action):
    def __init__(
        self,
        name: str,
        conduct: VectorConduct,
        plan: Plan | None,
        tensors: list[int],
        arguments: list[int],
        **options: Any,
    ) -> None:
        self.name = name
        self.conduct = conduct
        self.plan = plan
        self.tensors = tensors
        self.arguments = arguments
        self.options = options

    def run(self, block: Block, site: int, values: list[Any]) -> None:
        tensors, arguments = _picked(block, values, self.tensors), _picked(block, values, self.arguments)
        VectorCall(block, site, self.name).perform(self.conduct, self.plan, tensors, *arguments, **self.options)


def _picked(block: Block, values: list[Any], positions: list[int]) -> list[Any]:
    return [block.registers.vector if position == _REGISTERS else values[position] for position in positions]


class RecordingCall(VectorCall):
    """Runs a call and lists its `actions`, which are None if it cannot be replayed.

    `values` are the call's arguments, of which no two tensors are one object. `scalar` is its scalar's position.
    """

    def __init__(self, block: Block, site: int, name: str, values: list[Any], scalar: int) -> None:
        super().__init__(block, site, name)
        self.actions: list[Action] | None = []
        self.reads_mask = False
        self._values = list(values)
        self._scalar = scalar

    @property
    def block(self) -> Block:
        self.actions = None
        return self._block

    def _note(self, action: Action) -> None:
        if self.actions is not None:
            self.actions.append(action)

    def _positions(self, items: Sequence[Any]) -> list[int]:
        """Where some objects are among the arguments. A plain number may be there by chance, so it is not sought."""
        known = {id(value): at for at, value in enumerate(self._values) if type(value) is not int}
        known[id(self.for_instruction)] = _REGISTERS
        if not all(id(item) in known for item in items):
            self.actions = None
        return [known.get(id(item), 0) for item in items]

    def held_mask(self) -> int:
        self.reads_mask = True
        return super().held_mask()

    def set_mask(self, bits: int, answers: bool = False) -> None:
        self._note(_SetMask(bits, answers))
        super().set_mask(bits, answers)

    def set_mode(self, counter: bool) -> None:
        self._note(_SetMode(counter))
        super().set_mode(counter)

    def scalar(self, dtype: DataType, value: Any, shifts: bool = False) -> Any:
        result = super().scalar(dtype, value, shifts)
        if self._scalar >= 0 and value is self._values[self._scalar]:
            self._note(_Convert(self.name, self._scalar, dtype, shifts))
            self._values[self._scalar] = result
        else:
            self.actions = None
        return result

    def issue(self, plan: Plan | None, tensors: Sequence[Tensor], *arguments: Any) -> None:
        if plan is not None:
            self._note(_Issue(plan, self._positions(tensors), self._positions(arguments)))
        super().issue(plan, tensors, *arguments)

    def perform(
        self, conduct: VectorConduct, plan: Plan | None, tensors: Sequence[Tensor], *arguments: Any, **options: Any
    ) -> None:
        if options.get("spoils"):
            self.actions = None
        self._note(_Perform(self.name, conduct, plan, self._positions(tensors), self._positions(arguments), **options))
        VectorCall(self._block, self.site, self.name).perform(conduct, plan, tensors, *arguments, **options)
