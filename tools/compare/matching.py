"""Which launches of one side go with which of the other."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from ascemu.tools.compare.measurement import Measurement
from ascemu.tools.compare.sheet import key
from ascemu.tools.process.status import BadUsage

Launches = list[Measurement]
Pair = tuple[Launches, Launches]
_Key = TypeVar("_Key", bound=Hashable)


class Matching(NamedTuple):
    """Each list of launches has one kernel and one shape, and is in the order in which they ran."""

    pairs: list[Pair]
    only_first: list[Launches]
    only_second: list[Launches]


def match(first: Launches, second: Launches) -> Matching:
    """Kernels go together by name, unless each side has just one; and then a kernel's launches by shape."""
    sides = [_grouped(side, lambda launch: launch.name) for side in (first, second)]
    is_lone = len(sides[0]) == len(sides[1]) == 1
    kernels = _pair_off(sides[0], sides[1], _has_same_name, _is_same_operator, lambda a, b: is_lone)
    found = Matching([], [], [])
    for ours, theirs in kernels.pairs:
        shapes = _by_shape(ours, theirs)
        found.pairs.extend(shapes.pairs)
        found.only_first.extend(shapes.only_first)
        found.only_second.extend(shapes.only_second)
    found.only_first.extend(group for kernel in kernels.only_first for group in _shapes_of(kernel))
    found.only_second.extend(group for kernel in kernels.only_second for group in _shapes_of(kernel))
    return found


def is_named(launch: Measurement, name: str) -> bool:
    return name in (launch.name, launch.operator)


def _grouped(launches: Iterable[Measurement], by: Callable[[Measurement], _Key]) -> list[Launches]:
    groups: dict[_Key, Launches] = {}
    for launch in launches:
        groups.setdefault(by(launch), []).append(launch)
    return list(groups.values())


def _shapes_of(kernel: Launches) -> list[Launches]:
    return _grouped(kernel, lambda launch: launch.shapes)


def _pair_off(
    first: Sequence[Launches], second: Sequence[Launches], *rules: Callable[[Measurement, Measurement], bool]
) -> Matching:
    """Tries each rule on the groups that are left. One that fits a group to several others decides nothing."""
    partners: dict[int, int] = {}
    for rule in rules:
        free = sorted(set(range(len(second))) - set(partners.values()))
        fits = {i: [j for j in free if rule(a[0], second[j][0])] for i, a in enumerate(first) if i not in partners}
        wanted = [j for some in fits.values() for j in some]
        partners |= {i: some[0] for i, some in fits.items() if len(some) == 1 and wanted.count(some[0]) == 1}
    return Matching(
        [(first[i], second[j]) for i, j in sorted(partners.items())],
        [group for i, group in enumerate(first) if i not in partners],
        [group for j, group in enumerate(second) if j not in partners.values()],
    )


def _has_same_name(a: Measurement, b: Measurement) -> bool:
    return a.name == b.name


def _is_same_operator(a: Measurement, b: Measurement) -> bool:
    """The kernel `add_custom` belongs to the operator `AddCustom`."""
    return any(
        kernel.name and task.operator and not kernel.operator and key(kernel.name) == key(task.operator)
        for kernel, task in ((a, b), (b, a))
    )


def _by_shape(first: Launches, second: Launches) -> Matching:
    if len(first) == len(second):  # A side that gives no shapes is taken to have run the other's, in the same order.
        first, second = _with_shapes(first, second), _with_shapes(second, first)
    ours, theirs = _shapes_of(first), _shapes_of(second)
    is_lone = len(ours) == len(theirs) == 1
    if not is_lone and (first[0].shapes is None or second[0].shapes is None):
        shapes = "; ".join(str(group[0].shapes) for group in max(ours, theirs, key=len)[:5])
        raise BadUsage(
            f"{first[0].name or second[0].name} ran in several shapes ({shapes}), and the "
            f"{'first' if first[0].shapes is None else 'second'} does not say which it has; choose with --shape"
        )

    def is_alike(a: Measurement, b: Measurement) -> bool:
        if a.shapes is None or b.shapes is None:
            return True
        return a.is_emulated != b.is_emulated and (is_lone or a.shapes.sizes == b.shapes.sizes)

    return _pair_off(ours, theirs, lambda a, b: a.shapes == b.shapes, is_alike)


def _with_shapes(launches: Launches, others: Launches) -> Launches:
    return [one._replace(shapes=one.shapes or other.shapes) for one, other in zip(launches, others, strict=True)]
