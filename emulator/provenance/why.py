"""Explains one element of a launch's argument: walks back from it, and puts names and values to what that finds."""

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import GM, POISON, SPACE_NAMES
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory import intervals
from ascemu.emulator.provenance.explanation import (
    MOST_VALUES,
    Elements,
    ExplainedStep,
    Explanation,
    cores_listed,
    listed,
)
from ascemu.emulator.provenance.history import History, Occurrence
from ascemu.emulator.provenance.replay import Replay, are_known, is_as_left
from ascemu.emulator.provenance.walk import MOST_IN_FULL, Derivation, Walk
from ascemu.emulator.state.diary import Argument
from ascemu.emulator.state.launch import LaunchState

_REMEDY: Final = "run it on host.Device(explain=True), or with `ascemu run --why`"


def history_of(run: LaunchState) -> History:
    """Raises `UsageError` if too little of the launch was kept."""
    if not run.machine.checks:
        raise UsageError("explaining a launch needs its log of GM, which a device made with checks=False does not keep")
    if run.trace.truncated:
        raise UsageError(f"{run.name} cannot be explained, since its trace was cut short; run a smaller case")
    if run.diary.is_dropped or not run.diary.is_whole:
        reason = "later launches have taken its place" if run.diary.is_dropped else "it passed on too many scalars"
        remedy = "run a smaller case" if run.machine.diaries.are_full else _REMEDY
        raise UsageError(f"too little of {run.name} was kept to explain it, since {reason}; {remedy}")
    return History(run)


def argument_of(history: History, name: str) -> Argument:
    """An argument, with the type that the kernel used for it if its pointer has none."""
    run = history.run
    argument = next((each for each in run.diary.arguments if each.name == name), None)
    if argument is None:
        names = ", ".join(each.name for each in run.diary.arguments) or "none"
        raise UsageError(f"{run.name} has no argument in GM named {name}; it has {names}")
    if argument.dtype is not None:
        return argument
    touching = np.flatnonzero((history.starts < argument.end) & (argument.start < history.ends))
    first = touching[np.argsort(~history.stores[touching], kind="stable")[:1]]
    dtype = history.label_of(history.entries[first[0]]).dtype.numpy if len(first) else np.dtype(np.uint8)
    return argument._replace(dtype=dtype, shape=((argument.end - argument.start) // dtype.itemsize,))


def span_of(argument: Argument, index: int | Sequence[int]) -> tuple[int, int]:
    """The bytes of an element, given its flat index or one for each axis."""
    assert argument.dtype is not None and argument.shape is not None
    try:
        given = tuple(map(operator.index, index if isinstance(index, Sequence) else [index]))
    except TypeError:
        raise UsageError(f"an element is named by a whole number, or by one for each axis, not {index!r}") from None
    shape = (int(np.prod(argument.shape)),) if len(given) == 1 else argument.shape
    if len(given) != len(shape) or not all(-extent <= n < extent for n, extent in zip(given, shape, strict=True)):
        raise UsageError(f"{argument.name} has the shape {argument.shape}, and so no element {list(given)}")
    start = argument.start + int(np.ravel_multi_index(given, shape, mode="wrap")) * argument.dtype.itemsize
    return start, start + argument.dtype.itemsize


def stores(run: LaunchState, name: str, index: int | Sequence[int]) -> bool:
    """Whether a store of the launch spans that element."""
    history = history_of(run)
    return bool(history.storing(intervals.span(*span_of(argument_of(history, name), index))).any())


def explain(run: LaunchState, name: str, index: int | Sequence[int]) -> Explanation:
    history = history_of(run)
    argument = argument_of(history, name)
    with np.errstate(all="ignore"):
        return _Explainer(history, argument, *span_of(argument, index)).explanation()


class _View(NamedTuple):
    """A tensor as its elements are counted."""

    name: str
    start: int
    dtype: np.dtype[Any]

    def elements(self, addresses: Array, memory: Array | None) -> Elements:
        size = self.dtype.itemsize
        indices = np.unique((addresses - self.start) // size).tolist()
        if memory is None:
            return Elements(self.name, indices)
        starts = [self.start + index * size for index in indices[:MOST_VALUES]]
        return Elements(self.name, indices, tuple(memory[at : at + size].view(self.dtype)[0] for at in starts))


class _Explainer:
    def __init__(self, history: History, argument: Argument, start: int, end: int) -> None:
        assert argument.dtype is not None
        self._run = run = history.run
        self._argument, self._bytes = argument, np.arange(start, end)
        self._whole = _View(argument.name, argument.start, argument.dtype)
        self._events = list(history.events(history.blocks_behind(start, end)))
        self._walk = Walk(run, self._events, self._arguments(), start, end)
        self._placed: set[tuple[str, int]] = set()

    def _arguments(self) -> dict[Occurrence, tuple[Any, ...]]:
        """Some flows depend on what memory held, and a scalar load on its value, so those come first."""
        found = {}
        depends = {
            event
            for event in self._events
            if any(isinstance(each, np.ndarray | list | tuple) for each in event.arguments)
        }
        if depends or any(event.is_scalar_load for event in self._events):
            replay = Replay(self._run, self._events)
            for event in self._events:
                replay.begin(event)
                if event in depends:
                    found[event] = replay.arguments(event, frozen=True)
                replay.apply(event)
        return found

    def _view(self, event: Occurrence, index: int) -> _View:
        operand, label, address = event.operands[index], event.labels[index], event.addresses[index]
        dtype = label.dtype.numpy
        if operand.space != GM:
            if event.instruction is None and label.dtype.is_unsigned() and (typed := self._typed(event)):
                return typed
            if name := sites.assigned_name(label.root):
                return _View(name, address - label.offset, dtype)
            memory = self._run.diary.cores[event.block].memories[operand.space]
            return _View(SPACE_NAMES[operand.space], memory.base + address % dtype.itemsize, dtype)
        assert event.allocation is not None
        given = [each for each in (self._argument, *self._run.diary.arguments) if each.allocation is event.allocation]
        argument = min(given, key=lambda each: not each.start <= address + operand.start < each.end, default=None)
        if argument is None:
            return _View(f"({self._run.name_of(event.allocation)})", event.allocation.start, dtype)
        if argument.dtype is None or argument.dtype.itemsize == dtype.itemsize:
            return _View(argument.name, argument.start, dtype if argument.dtype is None else argument.dtype)
        return _View(f"({argument.name} as {label.dtype})", argument.start, dtype)

    def _typed(self, access: Occurrence) -> _View | None:
        """A C++ pointer's access has only a size. This is the tensor as which an instruction knows those bytes."""
        address, size = access.addresses[0], access.labels[0].dtype.numpy.itemsize
        for event in (link.event for link in self._walk.links if link.event.instruction is not None):
            for index, (operand, start) in enumerate(zip(event.operands, event.addresses, strict=True)):
                if operand.start <= address - start < operand.end and event.labels[index].dtype.numpy.itemsize == size:
                    return self._view(event, index)
        return None

    def explanation(self) -> Explanation:
        run, walk = self._run, self._walk
        lost = {
            self._view(event, index).name: None
            for event, index, addresses in walk.inputs
            if event.allocation and not are_known(run, event.allocation, addresses)
        }
        remarks = []
        is_final = is_as_left(run, self._argument.allocation)
        final = self._whole.elements(self._bytes, run.machine.arena.bytes if is_final else None)
        steps, inputs, element = self._replayed(run.machine.values and not lost)
        if not walk.links:
            for kept in () if is_final else run.diary.inputs:
                if kept.start <= self._bytes[0] and self._bytes[-1] < kept.start + len(kept.data):
                    view = self._whole._replace(start=self._whole.start - kept.start)
                    final = view.elements(self._bytes - kept.start, kept.data)
            remarks.append("nothing in this launch stores it, so it holds what it held before")
        elif not run.machine.values:
            remarks.append("there are no values in timing-only mode")
        elif lost:
            remarks.append(f"values are left out, since the launch's {', '.join(lost)} was not kept; {_REMEDY}")
        elif is_final and np.array(final.values).tobytes() != np.array(element.values).tobytes():
            remarks.append(
                f"these steps give {element.values[0]!s} instead, so it depends on more than they show, such as a "
                "race or what an earlier kernel left in memory"
            )
        if run.failed:
            remarks.append("the launch was stopped before its end")
        return Explanation(
            kernel=run.name,
            element=element if walk.links and not is_final else final,
            steps=tuple(steps),
            inputs=tuple(inputs),
            remarks=(*self._unwritten(), *remarks),
        )

    def _replayed(self, has_values: bool) -> tuple[list[ExplainedStep], list[Elements], Elements]:
        """The steps, the inputs and the element itself, with the values that they had."""
        links = [link for link in self._walk.links if len(link.times) <= MOST_IN_FULL or link.event is link.times[0]]
        shown, replay = {link.event: link for link in links}, Replay(self._run, self._events) if has_values else None
        memory = replay.bytes if replay else None
        by_view = defaultdict(list)
        for event, index, addresses in self._walk.inputs:
            by_view[self._view(event, index)].append(addresses)
        inputs = [view.elements(np.concatenate(parts), memory) for view, parts in by_view.items()]
        found = {}

        def elements(event: Occurrence, operands: dict[int, Array]) -> tuple[Elements, ...]:
            return tuple(self._view(event, index).elements(addresses, memory) for index, addresses in operands.items())

        for event in self._events:
            link = shown.get(event)
            if replay:
                replay.begin(event)
            sources = elements(event, link.sources) if link else ()
            if replay:
                replay.apply(event)
            if link:
                found[link] = elements(event, link.results), sources
        return [self._step(link, *found[link]) for link in links], inputs, self._whole.elements(self._bytes, memory)

    def _step(self, link: Derivation, results: tuple[Elements, ...], sources: tuple[Elements, ...]) -> ExplainedStep:
        event, block = link.event, self._run.trace.blocks[link.event.block]
        return ExplainedStep(
            operation=f"atomic {event.name}" if event.atomic else event.name,
            site=sites.location(event.site),
            core=block.core,
            block=block.block_idx,
            iteration=event.iteration,
            count=len(link.times) if len(link.times) > MOST_IN_FULL else 1,
            results=results,
            sources=sources,
            scalars=tuple(event.scalars),
            views=tuple(self._views(link)),
            remarks=tuple(self._remarks(link)),
        )

    def _views(self, link: Derivation) -> Iterator[tuple[str, sites.Site]]:
        """Each line that set or moved the start of a tensor, once."""
        event = link.event
        for index in (*link.results, *link.sources):
            label, name = event.labels[index], self._view(event, index).name
            made = [label.site] * (label.site != label.root) + [label.root] * (event.operands[index].space == GM)
            for site in made:
                place = sites.location(site)
                if site and place != sites.location(event.site) and (name, site) not in self._placed:
                    self._placed.add((name, site))
                    yield name, place

    def _remarks(self, link: Derivation) -> Iterator[str]:
        event, times = link.event, link.times
        if len(times) > MOST_IN_FULL:
            cores = cores_listed(self._run.trace.blocks[each.block].core for each in times)
            iterations = listed(each.iteration for each in times)
            yield f"this is the last of {len(times):,} times that count: on {cores}, iteration {iterations}"
        if link.strays:
            yield "some of what it read lies outside the allocation"
        if event.is_summary:
            yield f"this sums up a long loop, so it shows all that the loop could reach; for each access, {_REMEDY}"
        places = ", ".join(dict.fromkeys(f"{each.name} at {sites.location(each.site)}" for each in link.loads))
        if link.is_equal:
            yield f"the scalar is the very value of {places}, so that is followed"
        elif link.loads:
            yield f"the scalar unit's own arithmetic cannot be followed; its latest loads are, from {places}"
        elif event.instruction is None and not event.is_scalar_load:
            yield "the value comes from the scalar unit's own arithmetic, which cannot be followed"

    def _unwritten(self) -> Iterator[str]:
        """Where the walk ended at bytes that hold nothing, once for each line."""
        ends = list(self._walk.unwritten)
        for event, index, addresses in self._walk.inputs:
            for kept in self._run.diary.inputs:
                if kept.allocation is event.allocation and kept.allocation in self._run.diary.unfilled:
                    held = kept.data.take(addresses - kept.start, mode="clip")
                    ends += [(event, index, addresses)] * bool((held == POISON).all())
        for event, index, addresses in {(each[0].site, each[1]): each for each in reversed(ends)}.values():
            if not event.is_summary:
                elements = self._view(event, index).elements(addresses, None)
                yield f"nothing had written {elements} when {event.name} read it at {sites.describe(event.site)}"
