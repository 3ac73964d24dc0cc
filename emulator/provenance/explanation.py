"""An explanation as data, and as text."""

from collections.abc import Iterable, Sequence
from typing import Any, Final, overload

import attrs
import numpy as np

from ascemu.emulator.diagnostics.stacks import Site

MOST_VALUES: Final = 3
_MOST_RUNS: Final = 3


def slices(indices: Sequence[int]) -> list[str]:
    """Sorted numbers as Python would index them: a few slices, or none if they are too scattered for that."""
    numbers = np.asarray(indices)
    steps = np.diff(numbers)
    if len(numbers) > MOST_VALUES and steps[0] > 1 and (steps == steps[0]).all():
        return [f"{numbers[0]}:{numbers[-1] + 1}:{steps[0]}"]
    if np.count_nonzero(steps > 1) >= _MOST_RUNS:
        return []
    runs = np.split(numbers, np.flatnonzero(steps > 1) + 1)
    return [f"{run[0]}:{run[-1] + 1}" if len(run) > 1 else str(run[0]) for run in runs]


def listed(numbers: Iterable[int]) -> str:
    """Whole numbers in a sentence: "0 to 3, 8"."""
    ordered = np.unique(list(numbers))
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    words = [f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
    return ", ".join(words if len(words) <= 2 * _MOST_RUNS else [*words[:_MOST_RUNS], "...", words[-1]])


def cores_listed(cores: Iterable[str]) -> str:
    names = sorted(set(cores), key=lambda name: (name[:3], int(name[3:])))
    return ", ".join(names if len(names) <= 4 else [*names[:2], "...", f"{names[-1]} ({len(names)} cores)"])


@attrs.frozen
class Elements:
    """Some elements of one tensor, by flat index. `values` has those of the first few, if they are known."""

    name: str
    indices: Sequence[int]
    values: tuple[Any, ...] = ()

    def __str__(self) -> str:
        name, count = self.name, len(self.indices)
        if count <= MOST_VALUES:
            values = [f" = {value!s}" for value in self.values] or [""] * count
            return ", ".join(f"{name}[{index}]{value}" for index, value in zip(self.indices, values, strict=True))
        parts = ", ".join(f"{name}[{part}]" for part in slices(self.indices))
        text = parts or f"{count:,} elements from {name}[{self.indices[0]}] to {name}[{self.indices[-1]}]"
        return text + (f" = ({', '.join(map(str, self.values))}, ...)" if self.values else "")


@attrs.frozen(kw_only=True)
class ExplainedStep:
    """One instruction's part in an element. `count` is more than 1 where it stands for the line's earlier times too.

    `views` are the other lines that chose its addresses, each with the name of its tensor.
    """

    operation: str
    site: Site
    core: str
    block: int
    iteration: int
    count: int
    results: tuple[Elements, ...]
    sources: tuple[Elements, ...]
    scalars: tuple[Any, ...]
    views: tuple[tuple[str, Site], ...]
    remarks: tuple[str, ...]

    @property
    def value(self) -> Any:
        """That of the first element that it wrote or loaded, or None if that is not known."""
        return next((value for each in self.results or self.sources for value in each.values), None)

    def __str__(self) -> str:
        made = ", ".join(map(str, self.results))
        used = " and ".join([*map(str, self.sources), *(f"the scalar {each!s}" for each in self.scalars)])
        what = f"{made} from {used}" if made and used else made or f"reads {used or 'nothing that matters'}"
        lines = [*self.site.listing(), *self.remarks]
        for name, site in self.views:
            first, *callers = site.listing()
            lines += [f"{name} is placed at {first}", *callers]
        head = f"{self.operation} on {self.core} (block {self.block}, iteration {self.iteration}): {what}"
        return "\n  ".join([head, *lines])


@attrs.frozen(kw_only=True, repr=False)
class Explanation(Sequence[ExplainedStep]):
    """The steps that made an element, the latest first. `inputs` are the elements of GM that they began with."""

    kernel: str
    element: Elements
    steps: tuple[ExplainedStep, ...]
    inputs: tuple[Elements, ...]
    remarks: tuple[str, ...]

    @property
    def value(self) -> Any:
        """The element's value, or None if that is not known."""
        return next(iter(self.element.values), None)

    @overload
    def __getitem__(self, index: int) -> ExplainedStep: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[ExplainedStep]: ...
    def __getitem__(self, index: int | slice) -> ExplainedStep | Sequence[ExplainedStep]:
        return self.steps[index]

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        lines = [line for step in self.steps for line in str(step).splitlines()] + list(self.remarks)
        if self.inputs:
            lines.append(f"inputs: {'; '.join(map(str, self.inputs))}")
        return "\n  ".join([f"why {self.element} after the kernel {self.kernel}:", *lines])
