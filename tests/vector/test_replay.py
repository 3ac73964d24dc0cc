"""A vector call that has been seen before is replayed, and does what it would have done the first time."""

import importlib

import numpy as np
import pytest

import ascemu.lang as asc
from support import fence, findings, kinds, launch, ub

STRIDES = asc.BinaryRepeatParams()


def on_rows(body, dtype=asc.float32):
    """Runs `body` on eight rows of 64 in UB, which hold 0, 1, 2 and so on. Gives the launch and the rows after it."""
    data = np.arange(512).astype(dtype.numpy)

    def kernel(x):
        tile = ub(dtype, 512)
        asc.data_copy(tile, x, 512)
        fence()
        body(*(tile[64 * row] for row in range(8)))
        fence()
        asc.data_copy(x, tile, 512)

    return launch(kernel, data), data.reshape(8, 64)


ROWS = np.arange(512.0).reshape(8, 64)


@pytest.mark.parametrize(
    "add",
    [
        lambda z, x, y: asc.add(z, x, y, 64),
        lambda z, x, y: asc.add(src1=y, count=np.int32(64), dst=z, src0=x),
        lambda z, x, y: asc.add(z, x, y, 64, 1, asc.BinaryRepeatParams()),
        lambda z, x, y: asc.add(z, x, y, [2**64 - 1, 0], 1, STRIDES),
        lambda z, x, y: asc.add(z, x, y, asc.MASK_PLACEHOLDER, 1, STRIDES, is_set_mask=False),
    ],
)
def test_each_form_is_worked_out_once_whatever_its_tensors(monkeypatch, add):
    module, builds = importlib.import_module("ascemu.lang.vector._families"), []
    build = module.elementwise
    monkeypatch.setattr(module, "elementwise", lambda *arguments: builds.append(None) or build(*arguments))

    def body(a, b, c, d, e, f, g, h):
        add(a, a, a)
        add(b, c, d)
        add(e, f, e)
        add(g, h, h)

    result, rows = on_rows(body)
    assert kinds(result) == [] and len(builds) <= 1
    np.testing.assert_array_equal(rows[[0, 1, 4, 6]], ROWS[[0, 2, 5, 7]] + ROWS[[0, 3, 4, 7]])


def test_scalars_are_taken_anew():
    def body(*rows):
        for row, scalar in zip(rows, [2.0, 0.5, 3, 64, np.float32(4), np.float32(5), True, -0.0], strict=True):
            asc.muls(row, row, scalar, 64)

    np.testing.assert_array_equal(on_rows(body)[1], ROWS * np.c_[[2, 0.5, 3, 64, 4, 5, 1, 0]])


def test_a_shift_is_checked_each_time():
    result, _ = on_rows(lambda a, *_: [asc.shift_left(a, a, bits, 64) for bits in (1, 2, 33)], asc.int32)
    assert "shift is 33" in findings(result)[0].message


def test_a_record_that_has_changed_is_read_again():
    def body(a, b, c, d, *_):
        strides = asc.UnaryRepeatParams()
        asc.adds(a, c, 0.0, 32, 1, strides)
        strides.src_blk_stride = 2
        asc.adds(b, c, 0.0, 32, 1, strides)
        strides.src_blk_stride = 2.0
        asc.adds(b, c, 0.0, 32, 1, strides)

    result, _ = on_rows(body)
    assert "must be a whole number, not 2.0" in findings(result)[0].message

    def strided(a, b, c, *_):
        strides = asc.UnaryRepeatParams()
        for dst, strides.src_blk_stride in ((a, 1), (b, 2)):
            asc.adds(dst, c, 0.0, 32, 1, strides)

    rows = on_rows(strided)[1]
    np.testing.assert_array_equal(rows[:2, :32], [ROWS[2, :32], ROWS[2].reshape(8, 8)[::2].ravel()])


def test_the_mask_and_its_mode_are_read_and_left_each_time():
    def body(*rows):
        for row, count in zip(rows[:3], (5, 9, 5), strict=True):
            asc.set_vector_mask(count, asc.float32)
            asc.duplicate(row, -1.0, asc.MASK_PLACEHOLDER, 1, 1, 8, False)
        for row in rows[3:5]:
            asc.duplicate(rows[7], 0.0, 7, 1, 1, 8)
            asc.duplicate(row, -1.0, asc.MASK_PLACEHOLDER, 1, 1, 8, False)
        for row in rows[5:7]:
            asc.set_mask_count()
            asc.set_vector_mask(31, asc.float32, asc.MaskMode.COUNTER)  # the bits of five lanes
            asc.duplicate(row, -1.0, asc.MASK_PLACEHOLDER, 1, 1, 8, False)
            asc.duplicate(rows[7], 0.0, 8)

    result, rows = on_rows(body)
    assert kinds(result) == []
    assert (rows == -1).sum(axis=1).tolist() == [5, 9, 5, 7, 7, 31, 31, 0]


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda a, b: asc.add(a, b, b, 64, is_set_mask=False), "bad-argument"),
        (lambda a, b: asc.add(a, b, b, 64, 257, STRIDES), "narrowing"),
        (lambda a, b: asc.add(a, a[8], b, 64), "overlap"),
    ],
)
def test_a_finding_is_counted_each_time(call, kind):
    def body(a, b, c, *_):
        asc.add(a, c, c, 64)
        for _ in range(3):
            call(a, c)

    assert [(finding.kind, finding.count) for finding in findings(on_rows(body)[0])] == [(kind, 3)]


def test_a_call_of_several_steps_keeps_its_barriers():
    def body(a, b, c, d, scratch, *_):
        asc.reduce_sum(a, c, scratch, 64)
        asc.reduce_sum(b, d, scratch, 64)

    result, rows = on_rows(body)
    names = result.trace.blocks[0].column("name")[2:-2].tolist()
    assert names[: len(names) // 2] == names[len(names) // 2 :] and len(names) > 4
    np.testing.assert_array_equal(rows[:2, 0], ROWS[2:4].sum(axis=1))
