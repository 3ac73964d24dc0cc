"""Turns a batch into single products: where each matrix lies, and which ones meet."""

from __future__ import annotations

import attrs

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.lang.adv.matmul.enums import LayoutMode
from ascemu.lang.adv.matmul.tiling import Fields


@attrs.frozen
class BatchLayout:
    """The B, N and G axes of a batched matrix, and the size of each of its matrices as stored."""

    mode: LayoutMode
    axes: tuple[int, int, int]
    rows: int
    row_length: int
    stride: int

    @classmethod
    def of(cls, name: str, mode: LayoutMode, fields: Fields, row_length: int, elements: int) -> BatchLayout:
        """Reads the axes of A, B or C from a tiling. A packed matrix has `elements`, in rows of `row_length`."""
        if mode == LayoutMode.NORMAL:
            return cls(mode, (1, 1, 1), 0, row_length, elements)
        if mode == LayoutMode.NONE:
            raise Fault("bad-argument", f"a batch needs a layout for {name}", "give its MatmulType a LayoutMode")
        letters = ("b", "n", "g", "s1", "s2") if name == "C" else ("b", "n", "g", "s", "d")
        b, n, g, s, d = (fields[f"{name.lower()}_layout_info_{letter}"] for letter in letters)
        if min(b, n, g, s, d) < 1:
            call = f"set_{name.lower()}_layout"
            raise Fault(
                "bad-argument", f"the tiling has no axes for the {mode.name} {name}", f"call {call} on the host"
            )
        if mode == LayoutMode.BNGS1S2:
            return cls(mode, (b, n, g), 0, row_length, elements)
        return cls(mode, (b, n, g), s, n * g * d * (b if mode == LayoutMode.SBNGD else 1), d)

    def offset(self, index: int) -> int:
        """The element at which matrix `index` starts."""
        if self.mode != LayoutMode.BSNGD:
            return index * self.stride
        group, head = divmod(index, self.axes[1] * self.axes[2])
        return group * self.rows * self.row_length + head * self.stride


def pairs(a: BatchLayout, b: BatchLayout, c: BatchLayout, batch_a: int, batch_b: int) -> list[list[tuple[int, int]]]:
    """For each matrix of C, the matrices of A and B whose products are summed into it.

    The operand with fewer matrices is broadcast. A C whose G axis is 1 sums over the operands' G.
    """
    count = max(batch_a, batch_b)
    if min(batch_a, batch_b) < 1 or count % min(batch_a, batch_b):
        raise Fault("bad-argument", f"of the batch counts {batch_a} and {batch_b}, one must divide the other")
    _, heads, groups = (max(sizes) for sizes in zip(a.axes, b.axes, strict=True))

    def member(layout: BatchLayout, batch: int, index: int) -> int:
        _, own_heads, own_groups = layout.axes
        if batch == count or a.axes == b.axes:
            return index * batch // count
        rest, g = divmod(index, groups)
        outer, n = divmod(rest, heads)
        return ((outer * own_heads + n * own_heads // heads) * own_groups + g * own_groups // groups) % batch

    products = [(member(a, batch_a, index), member(b, batch_b, index)) for index in range(count)]
    summed = groups if c.mode != LayoutMode.NORMAL and c.axes[2] == 1 else 1
    return [products[start : start + summed] for start in range(0, count, summed)]
