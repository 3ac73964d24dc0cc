"""A library function as a single instruction: right values and footprints, and an estimated cost."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Final, NamedTuple

import attrs
import numpy as np

from ascemu.emulator.hardware.architecture import POISON, V
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import READ, WRITE, Instruction
from ascemu.emulator.isa.vector.lanes import FULL_MASK
from ascemu.emulator.memory.cells import NEVER_WRITTEN
from ascemu.lang.adv._checks import overlap
from ascemu.lang.adv._edges import NO_CASES, Call, Cases
from ascemu.lang.adv._lanes import Layout, TensorLanes
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import LocalTensor

#: Called with an array for each source and then the call's scalars. It returns an array for each destination.
Compute = Callable[..., Any]
#: The same for the marks of unwritten lanes, with the destinations' shapes first.
Trace = Callable[..., Any]


@attrs.frozen
class Mixing:
    """A result depends on the sources' lanes that broadcast to it, and on every lane of an axis that it lacks.

    With `row`, it also depends on the first `row` lanes of its row in every source.
    """

    row: int = 0

    def __call__(self, shapes: Sequence[tuple[int, ...]], sources: Sequence[Array], *_: Any) -> list[Array]:
        results = [np.zeros(shape, np.uint8) for shape in shapes]
        for result in results:
            for marks in sources:
                if self.row:
                    np.maximum(result, marks[..., : self.row].max(-1, keepdims=True), out=result)
                    if marks.shape[-1] != result.shape[-1]:
                        continue
                mixed = tuple(axis for axis, n in enumerate(marks.shape) if n != result.shape[axis])
                np.maximum(result, marks.max(mixed, keepdims=True), out=result)
        return results


LANEWISE: Final = Mixing()


class SingleStep(NamedTuple):
    """A function: its name in the trace, its arithmetic, and about how many vector instructions it stands for.

    Without a `trace`, `compute` only moves elements, so that it can move their marks too.
    """

    name: str
    compute: Compute
    instructions: int
    trace: Trace | None = LANEWISE


def issue(
    step: SingleStep,
    targets: Sequence[TensorLanes],
    sources: Sequence[TensorLanes],
    *scalars: Any,
    scratch: LocalTensor | None = None,
    sizes: tuple[int, int] = (0, 0),
    spoilt: Sequence[TensorLanes] = (),
    cases: Cases = NO_CASES,
    mask: int = FULL_MASK,
) -> None:
    """Issues a step. `sizes` is the most and least scratch that it uses; that and `spoilt` are left undefined.

    `cases` choose a row of the function's conduct. If that row says that a partial mask is left, it is `mask`.
    """
    block, site = here()
    if not all(min(each.layout.shape) for each in targets):
        return
    call = Call(step.name, targets, sources, cases)
    written = [each.extent for each in targets]
    spoilt = [*spoilt, *call.named(call.conduct.spoils)]
    waste = [each for each in spoilt if not any(overlap(each.extent, extent) for extent in written)]
    passes = 1
    if sizes[0] and call.conduct.scratch:
        waste.append(call.take_scratch(scratch, sizes))
        passes = -(-sizes[0] // waste[-1].extent[1])
    groups = (sources, waste, targets)
    plan = _plan(step, passes, *[tuple([each.layout for each in group]) for group in groups])
    with call.running(mask):
        block.issue(plan, site, [each.tensor for group in groups for each in group], *scalars)
        if not block.auto_sync:
            block.barrier(V, site)


@lru_cache(maxsize=1024)
def _plan(
    step: SingleStep, passes: int, sources: tuple[Layout, ...], waste: tuple[Layout, ...], targets: tuple[Layout, ...]
) -> Instruction:
    first_waste, first_target = len(sources), len(sources) + len(waste)
    end = first_target + len(targets)

    def store(views: Sequence[Array], results: Any) -> None:
        for view, result in zip(views, results if isinstance(results, tuple | list) else [results], strict=False):
            view[...] = result

    def effect(*given: Any) -> None:
        store(given[first_target:end], step.compute(*[view.copy() for view in given[:first_waste]], *given[end:]))
        for view in given[first_waste:first_target]:
            view.view(np.uint8).fill(POISON)

    def flow(*given: Any) -> None:
        for marks in given[first_waste:first_target]:
            marks.fill(NEVER_WRITTEN)
        if not any(marks.any() for marks in given[:first_waste]):
            return
        if step.trace is None:
            results = step.compute(*given[:first_waste], *given[end:])
        else:
            results = step.trace([target.shape for target in targets], given[:first_waste], *given[end:])
        store(given[first_target:end], results)

    count, bits = max((math.prod(each.shape), each.dtype.bits) for each in (*sources, *targets))
    repeats = -(-count * bits // (2048 * passes))
    return Instruction(
        step.name,
        V,
        [each.operand(READ) for each in sources] + [each.operand(WRITE) for each in (*waste, *targets)],
        effect,
        VectorCost("vmul", bits, repeats, steps=step.instructions * passes),
        flow,
        leaves_garbage=bool(waste),
        estimated=True,
        flops=0 if step.trace is None else count * step.instructions,
    )
