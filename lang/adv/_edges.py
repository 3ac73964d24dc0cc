"""A library call as the code around it meets it: its overlaps, its barriers and the registers that it leaves."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from types import MappingProxyType
from typing import Final

from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import POISON, S, V
from ascemu.emulator.hardware.dtypes import bfloat16, float16, float32, int32
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import READ, WRITE, Instruction, nothing
from ascemu.emulator.isa.vector.lanes import FULL_MASK
from ascemu.emulator.memory.cells import NEVER_WRITTEN
from ascemu.lang.adv._checks import overlap, report_overlap, scratch_for
from ascemu.lang.adv._declaration import RunningFunction, conduct_in
from ascemu.lang.adv._lanes import Layout, TensorLanes, span
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import LocalTensor

#: Those of these names that are true choose a row of the function's conduct.
Cases = Mapping[str, object]
NO_CASES: Final[Cases] = MappingProxyType({})

_TYPE_CASES: Final = {float16: "half", bfloat16: "bfloat", float32: "float", int32: "int"}


def hand_over(source: int, target: int) -> None:
    """Orders one pipe after another, without taking one of the kernel's event ids."""
    block, site = here()
    block.receive(block.send(source, target, "library", site), source, target, "library", site)


class Call:
    """The running function and its operands. Making one reports the destinations that overlap a source.

    The type of `dst` is one of its cases, unless `cases` says otherwise. A source that is also a target is updated.
    """

    def __init__(
        self, name: str, targets: Sequence[TensorLanes], sources: Sequence[TensorLanes], cases: Cases = NO_CASES
    ) -> None:
        declaration = here(False)[0].state(RunningFunction).declaration
        assert declaration is not None, f"{name} must be declared with @library_function"
        self.name, self._short_passes = name, declaration.short_passes
        typed = {_TYPE_CASES.get(each.tensor.dtype, ""): True for each in targets[:1]}
        self.conduct = conduct_in(declaration, frozenset(case for case, holds in {**typed, **cases}.items() if holds))
        self._targets = {f"out{n}" if n else "dst": each for n, each in enumerate(targets)}
        self._sources = {f"in{n}" if n else "src": each for n, each in enumerate(sources)}
        self._operands = self._targets | self._sources
        for written, target in self._targets.items():
            for read, source in self._sources.items():
                if source is not target and overlap(target.extent, source.extent):
                    self._judge_overlap(f"{written}={read}", target, source)

    def _judge_overlap(self, pair: str, target: TensorLanes, source: TensorLanes) -> None:
        in_place, documented = self.conduct.in_place, self.conduct.documented
        alike = documented or target.tensor.dtype.bits == source.tensor.dtype.bits
        if not (alike and (in_place == "any" or pair in in_place.split())):
            rule, severity = "a destination must not overlap a source", ERROR
        elif target.tensor.address != source.tensor.address:
            rule, severity = "a destination must be its source or lie apart from it", ERROR
        elif not documented:
            rule, severity = "that works on this chip, but the vendor's reference forbids it", WARNING
        else:
            return
        report_overlap(self.name, target.extent, source.extent, rule, severity)

    def named(self, names: str) -> list[TensorLanes]:
        """Those of these operands that the call has."""
        return [self._operands[name] for name in names.split() if name in self._operands]

    def take_scratch(self, given: LocalTensor | None, sizes: tuple[int, int]) -> TensorLanes:
        """The bytes that the call uses, given the most and least that it can."""
        extents = [each.extent for each in self._operands.values()]
        self._operands["tmp"] = span(*scratch_for(self.name, given, sizes, extents, self._short_passes))
        return self._operands["tmp"]

    @contextmanager
    def running(self, mask: int = FULL_MASK) -> Iterator[None]:
        """Surrounds the work, which gets a full mask in the normal mode and must end with a barrier."""
        block, site = here()
        conduct, registers = self.conduct, block.registers
        if conduct.normal_mode and registers.counter_mode:
            message = f"{self.name} is called in counter mode, and so takes its masks for counts"
            block.report("bad-argument", ERROR, (site,), Detail(message, "call SetMaskNorm first"))
        if conduct.mask != "kept":
            registers.reset_mask()
        for each in self.named(conduct.scalar):
            each.tensor.get_value(0)
        if not block.auto_sync:
            self._expose(conduct.first, WRITE)
            block.barrier(V, site)
        if conduct.waits:
            hand_over(V, S)
        yield
        if not block.auto_sync:
            self._expose(conduct.last, READ)
        if conduct.compares:
            block.when_free(V, lambda: registers.vector.compare.fill(POISON))
            block.when_free(V, lambda: registers.vector.compare_marks.fill(NEVER_WRITTEN))
        if conduct.mask != "kept":
            registers.reset_mask()
        if conduct.mask == "partial":
            registers.mask = mask

    def _expose(self, names: str, scratch_access: int) -> None:
        """Stands for the instructions outside the function's barriers, which can race with their neighbours."""
        found = [name for name in names.split() if name in self._operands]
        if found:
            block, site = here()
            accesses = [scratch_access if n == "tmp" else READ | WRITE if n in self._targets else READ for n in found]
            exposed = self.named(names)
            plan = _touch(self.name, tuple([each.layout for each in exposed]), tuple(accesses))
            block.issue(plan, site, [each.tensor for each in exposed])


@lru_cache(maxsize=1024)
def _touch(name: str, layouts: tuple[Layout, ...], accesses: tuple[int, ...]) -> Instruction:
    """An instruction that changes nothing and takes no time of its own."""
    operands = [layout.operand(access) for layout, access in zip(layouts, accesses, strict=True)]
    return Instruction(name, V, operands, nothing, VectorCost("vmul", 32, 0, steps=0), nothing)
