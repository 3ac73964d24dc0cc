"""Row-wise arithmetic on a float32 matrix in UB, from basic instructions."""

from collections.abc import Callable
from typing import Any, Final

from ascemu.emulator.hardware.architecture import S, V, round_up
from ascemu.lang import vector
from ascemu.lang.adv._edges import hand_over
from ascemu.lang.adv._sequence import Run, chunks
from ascemu.lang.memory.tensor import LocalTensor

STRIP: Final = 64  # the lanes of one repeat
MOST_ROWS: Final = 248  # a row is a repeat, and Brcb takes them 8 at a time
_MOST_REPEATS: Final = 255
#: The instruction that does an operation with a number, and the sign to give that number.
_WITH_SCALAR: Final = {vector.sub: (vector.adds, -1.0), vector.mul: (vector.muls, 1.0)}

#: A value for each row: a tensor with a block of 8 copies for each, or numbers that the scalar unit holds.
Spread = LocalTensor | list[float]


class Rows:
    """`count` rows that start `pitch` elements apart. Reductions take the first `length` of each."""

    def __init__(self, run: Run, count: int, pitch: int, length: int) -> None:
        self.run = run
        self.count = count
        self.pitch = pitch
        self.length = length
        self.size = count * pitch
        self._stride = pitch // 8

    def _by_strips(self, width: int, cost_per_row: int = 1) -> bool:
        """Whether to issue an instruction for each strip of 64 columns, which repeats over the rows."""
        return self._stride <= _MOST_REPEATS and -(-width // STRIP) <= self.count * cost_per_row

    def combine(
        self, operation: Callable[..., Any], dst: LocalTensor, a: LocalTensor, b: LocalTensor, width: int, b_pitch: int
    ) -> None:
        """dst = a op b on the first `width` columns. A `b_pitch` of 0 uses one row of b for all."""
        if self._by_strips(width):
            strides = vector.BinaryRepeatParams(1, 1, 1, self._stride, self._stride, b_pitch // 8)
            for start, lanes in chunks(width, STRIP):
                self.run(operation, dst[start], a[start], b[start], lanes, self.count, strides)
        else:
            for row in range(self.count):
                self.run(operation, dst[row * self.pitch], a[row * self.pitch], b[row * b_pitch], width)

    def _finish(self, is_max: bool, dst: LocalTensor, src: LocalTensor, lanes: int, repeats: int, stride: int) -> None:
        if is_max:
            self.run(
                vector.whole_reduce_max, dst, src, lanes, repeats, 1, 1, stride, vector.ReduceOrder.ORDER_ONLY_VALUE
            )
        else:
            self.run(vector.whole_reduce_sum, dst, src, lanes, repeats, 1, 1, stride)

    def sum_in_place(self, sums: LocalTensor, values: LocalTensor) -> None:
        """Each row's sum, by folding `values` onto itself."""
        width = self.length
        while width > STRIP:
            half = round_up(-(-width // 2), STRIP)
            self.combine(vector.add, values, values, values[half], width - half, self.pitch)
            width = half
        if self._stride <= _MOST_REPEATS:
            self._finish(False, sums, values, width, self.count, self._stride)
        else:
            for row in range(self.count):
                self._finish(False, sums[row], values[row * self.pitch], width, 1, 8)

    def reduce(self, is_max: bool, results: LocalTensor, values: LocalTensor, work: LocalTensor) -> None:
        """Each row's maximum or sum. `work` has 64 elements for each row."""
        if not self._by_strips(self.length, 3):
            for row in range(self.count):
                self._reduce_row(is_max, results[row], values[row * self.pitch], work)
        elif self.length <= STRIP:
            self._finish(is_max, results, values, self.length, self.count, self._stride)
        else:
            self.run(vector.muls, work, values, 1.0, STRIP, self.count, vector.UnaryRepeatParams(1, 1, 8, self._stride))
            strides = vector.BinaryRepeatParams(1, 1, 1, 8, 8, self._stride)
            for start, lanes in chunks(self.length - STRIP, STRIP):
                self.run(
                    vector.max if is_max else vector.add, work, work, values[STRIP + start], lanes, self.count, strides
                )
            self._finish(is_max, results, work, STRIP, self.count, 8)

    def _reduce_row(self, is_max: bool, result: LocalTensor, values: LocalTensor, partials: LocalTensor) -> None:
        held = start = 0
        while start < self.length:
            if held == STRIP:
                self._finish(is_max, partials, partials, STRIP, 1, 8)
                held = 1
            lanes = min(self.length - start, STRIP)
            repeats = min((self.length - start) // lanes, STRIP - held)
            self._finish(is_max, partials[held], values[start], lanes, repeats, 8)
            held += repeats
            start += repeats * lanes
        self._finish(is_max, result, partials, held, 1, 8)

    def spread(self, values: LocalTensor, room: LocalTensor, room_length: int) -> Spread:
        """One value for each row, ready for `apply`.

        Brcb does it if `room` has 64 elements for every 8 rows or part of 8. Otherwise the scalar unit reads them.
        """
        groups = -(-self.count // 8)
        if room_length >= groups * STRIP:
            self.run(vector.brcb, room, values, groups, vector.BrcbRepeatParams(1, 8))
            return room
        hand_over(V, S)
        numbers = [values.get_value(row) for row in range(self.count)]
        hand_over(S, V)
        return numbers

    def apply(self, operation: Callable[..., Any], dst: LocalTensor, src: LocalTensor, values: Spread) -> None:
        """dst = src op the row's value, padding included. Numbers can only be subtracted or multiplied by."""
        if isinstance(values, list):
            if operation not in _WITH_SCALAR:
                raise ValueError("Rows.apply can only subtract or multiply here: give Rows.spread the room for Brcb")
            with_scalar, sign = _WITH_SCALAR[operation]
            for row, value in enumerate(values):
                self.run(with_scalar, dst[row * self.pitch], src[row * self.pitch], sign * value, self.pitch)
        elif self._by_strips(self.pitch):
            strides = vector.BinaryRepeatParams(1, 1, 0, self._stride, self._stride, 1)
            for start, lanes in chunks(self.pitch, STRIP):
                self.run(operation, dst[start], src[start], values, lanes, self.count, strides)
        else:
            strides = vector.BinaryRepeatParams(1, 1, 0, 8, 8, 0)
            whole, tail = divmod(self.pitch, STRIP)
            pieces = [(first * STRIP, STRIP, repeats) for first, repeats in chunks(whole, _MOST_REPEATS)]
            for row in range(self.count):
                for start, lanes, repeats in pieces + [(whole * STRIP, tail, 1)] * (tail > 0):
                    at = row * self.pitch + start
                    self.run(operation, dst[at], src[at], values[8 * row], lanes, repeats, strides)
