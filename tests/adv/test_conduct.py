"""What a library call orders, leaves and spoils, as the vendor's does. Each fault has a twin that draws nothing."""

import re
from pathlib import Path

import numpy as np
import pytest
from library_support import Out, call, run, uniform

import ascemu.lang as asc
from ascemu.host import library_tiling as sizes
from ascemu.lang import adv
from support import E, fence, findings, kinds, launch, ub

TWINS = pytest.mark.parametrize("broken", [True, False], ids=["broken", "twin"])
SHAPE, TILING = adv.SoftMaxShapeInfo(8, 64, 8, 64), adv.SoftmaxTiling()


def barrier():
    asc.pipe_barrier(asc.PipeID.PIPE_V)


def around(function, before=None, after=None, dtype=asc.float32, auto_sync=False):
    """The findings of a call on written tensors y, x and z with scratch t, between two other actions on them."""

    def body():
        tensors = dict(zip("yxzt", ub(dtype, 512, 512, 512, 4096), strict=True))
        for each in tensors.values():
            asc.duplicate(each, 1.0, each.get_size())
        fence()
        for action in (before, function, after):
            action and action(**tensors)

    return kinds(launch(body, auto_sync=auto_sync))


def doubling(name):
    return lambda **tensors: asc.muls(tensors[name], tensors[name], 2.0, 64)


def unary(function, count=512):
    return lambda y, x, z, t: function(y, x, count, t)


def flash(y, x, z, t, **options):
    adv.softmax_flash_v2(y, z, z[64], x, z[128], z[192], z[256], TILING, t, shape_info=SHAPE, **options)


def softmax(y, x, z, t):
    adv.softmax(y, None, None, x, TILING, t, shape_info=SHAPE)


def rmsnorm(y, x, z, t):
    adv.rmsnorm(y, x, z, 0, sizes.rmsnorm_tiling((1, 8, 64), 4, 4096), t)


@pytest.mark.parametrize(
    ("function", "racing"),
    [
        (unary(adv.log), "yx"),
        (unary(adv.sin), "xt"),
        (unary(adv.tanh), "xt"),
        (unary(adv.sign), "y"),
        (unary(adv.digamma), "yt"),
        (unary(adv.sigmoid), ""),
        (softmax, ""),
        (flash, ""),
        (rmsnorm, "xt"),
    ],
)
@pytest.mark.parametrize("name", "yxzt")
def test_earlier_work_races_only_with_what_comes_before_the_first_barrier(function, racing, name):
    assert around(function, before=doubling(name)) == ["race"] * (name in racing)
    assert not around(function, before=lambda **tensors: (doubling(name)(**tensors), barrier()))


@pytest.mark.parametrize(
    ("function", "dtype", "racing"),
    [
        (unary(adv.log), asc.float32, "yx"),
        (unary(adv.log10), asc.float32, "y"),
        (unary(adv.floor), asc.float32, "yx"),
        (unary(adv.floor), asc.float16, ""),
        (unary(adv.sin), asc.float32, ""),
        (softmax, asc.float32, "yt"),
        (flash, asc.float32, "zt"),
    ],
)
@pytest.mark.parametrize("name", "yxzt")
def test_later_work_races_only_with_what_comes_after_the_last_barrier(function, dtype, racing, name):
    assert around(function, after=doubling(name), dtype=dtype) == ["race"] * (name in racing)
    assert not around(function, after=doubling(name), dtype=dtype, auto_sync=True)


@pytest.mark.parametrize(("function", "waits"), [(rmsnorm, True), (softmax, False)])
def test_some_calls_make_the_scalar_unit_wait_for_earlier_work(function, waits):
    def write(z, **_):
        asc.duplicate(z[256], 2.0, 8)

    assert around(function, write, lambda z, **_: z.get_value(256)) == ["race"] * (not waits)


@TWINS
def test_arange_starts_on_the_scalar_unit(broken):
    def before(y, **_):
        asc.duplicate(y, 2.0, 8)
        barrier() if broken else fence(E.V_S)

    assert around(lambda y, **_: adv.arange(y, 0, 1, 64), before) == ["race"] * broken


@TWINS
def test_a_float32_batchnorm_reads_its_weights_on_the_scalar_unit(broken):
    def function(y, x, z, t):
        adv.batchnorm(y, z, z[64], x, z[128], z[136], 1, sizes.batchnorm_tiling((8, 1, 64), 4, 8192), t)

    def before(z, **_):
        asc.duplicate(z[128], 2.0, 8)
        barrier() if broken else fence(E.V_S)

    assert around(function, before) == ["race"] * broken


@pytest.mark.parametrize(
    ("function", "dtype", "severity"),
    [
        (adv.log, np.float32, "warning"),
        (adv.tanh, np.float32, "warning"),
        (adv.digamma, np.float16, "warning"),
        (adv.digamma, np.float32, "error"),
        (adv.silu, np.float32, "error"),
        (adv.trunc, np.float32, None),
    ],
)
def test_in_place_is_judged_by_the_implementation_and_then_the_reference(function, dtype, severity):
    x, apart = uniform(64, 1, 4, dtype), Out(64, dtype)
    call(function, apart, x, 64)
    found = [(each.kind, each.severity) for each in findings(run(function, x, x, 64))]
    assert found == [("overlap", severity)] * bool(severity)
    assert severity == "error" or (x == apart.value).all()


@pytest.mark.parametrize(("source", "severity"), [((1, 8), "warning"), ((8, 1), "error")])
def test_broadcast_may_repeat_its_own_first_row(source, severity):
    x = uniform(64, 1, 4, np.float32)
    row = x[:8].copy()
    found = [(each.kind, each.severity) for each in findings(run(adv.broadcast, x, x, (8, 8), source))]
    assert found == [("overlap", severity)]
    assert severity == "error" or (x == np.tile(row, 8)).all()


@TWINS
def test_welford_cannot_update_its_mean_in_place_if_it_reuses_its_source(broken):
    def function(y, x, z, t):
        adv.welford_update(y, z, y, z, x, adv.WelfordUpdateParam(1, 64, 64, 0.5), t, is_reuse_source=broken)

    assert around(function) == ["overlap"] * broken


def transpose(y, x):
    adv.transpose(y, x, 7, sizes.transpose_tiling((16, 16), 4, 7))


@pytest.mark.parametrize(
    ("function", "lanes"),
    [
        (lambda y, x: adv.erf(y, x, 64), range(64)),
        (transpose, [0, 1, 2, 3, 4]),
        (lambda y, x: adv.arange(y, 0, 1, 8), [0, 1, 2, 3, 4]),
        (lambda y, x: adv.arange(y, 0, 1, 48), range(8)),
        (lambda y, x: adv.arange(y, 0, 1, 77), range(16)),
        (lambda y, x: adv.arange(y, 0, 1, 128), range(64)),
        (lambda y, x: adv.sum(y, x, adv.SumParams(1, 64, 64)), range(64)),
        (lambda y, x: adv.sum(y, x, adv.SumParams(1, 192, 190)), [0, 1]),
        (lambda y, x: adv.mean(y, x, adv.SumParams(2, 128, 128)), [1]),
        (lambda y, x: adv.pad(y, x, adv.PadParams(0, 2), sizes.pad_tiling((4, 32), 30, 4)), [6, 7]),
    ],
)
def test_the_mask_that_a_call_leaves(function, lanes):
    def body(y, x, probe):
        asc.set_vector_mask(5, dtype=asc.float32, mode=asc.MaskMode.NORMAL)
        function(y, x)
        asc.adds(probe, probe, 1.0, 64, 1, asc.UnaryRepeatParams(), is_set_mask=False)
        asc.reset_mask()

    probe = np.zeros(64, np.float32)
    call(body, uniform(256), uniform(256), probe)
    assert np.flatnonzero(probe).tolist() == list(lanes)


@pytest.mark.parametrize(
    ("function", "minds"),
    [
        (lambda y, **_: adv.arange(y, 0, 1, 64), True),
        (lambda y, x, **_: adv.pad(y, x, adv.PadParams(0, 2), sizes.pad_tiling((4, 32), 30, 4)), True),
        (lambda t, **_: adv.dropout_bit_mode_init(t), True),
        (unary(adv.erf), False),
    ],
)
def test_a_few_calls_need_the_normal_mode(function, minds):
    assert around(function, lambda **_: asc.set_mask_count()) == ["bad-argument"] * minds
    assert not around(function)


@pytest.mark.parametrize("padding", [0, 7])
def test_layernorm_adds_a_rows_padding_into_its_mean(padding):
    x, mean, weights = np.float32([[2] * 14 + [padding] * 2]), Out(1), np.ones(16, np.float32)
    tiling = sizes.layernorm_tiling((1, 1, 16), 4, 4096, 14)
    call(adv.layernorm, Out((1, 16)), mean, Out(1), x, weights, weights, 0.25, tiling)
    assert mean.value[0] == pytest.approx((28 + 2 * padding) / 14)


@pytest.mark.parametrize(("between", "broken"), [(adv.erf, False), (adv.sign, True)])
def test_dropout_relies_on_the_compare_register(between, broken):
    def body(y, x, mask):
        adv.dropout_bit_mode_init()
        between(y, x, 8)
        adv.dropout(y, x, mask, 0.5, adv.MaskShapeInfo(1, 8, 1), is_init_bit_mode=True)

    y = Out(8)
    result = run(body, y, np.ones(8, np.float32), np.uint8([0b101]), auto_sync=True)
    assert kinds(result) == ["uninitialized"] * broken
    assert broken or y.value.tolist() == [2, 0, 2, 0, 0, 0, 0, 0]


@TWINS
def test_dropout_packs_a_padded_mask_where_it_is(broken):
    y, mask = Out(16), np.uint8([3, 0xEE, 1, 0xEE] if broken else [3, 1])
    result = run(adv.dropout, y, np.ones(16, np.float32), mask, 0.5, adv.MaskShapeInfo(2, 8, len(mask) // 2))
    assert kinds(result) == ["uninitialized"] * broken
    assert np.flatnonzero(y.value).tolist() == [0, 1, 8]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_quant_spoils_float32_scales(dtype):
    result = run(adv.quant, Out(64, np.int8), uniform(64, dtype=dtype), uniform(32, dtype=dtype), 0.0)
    assert kinds(result) == ["uninitialized"] * (dtype is np.float32)


@TWINS
@pytest.mark.parametrize("is_update", [False, True], ids=["source", "earlier sums"])
def test_a_basic_float32_flash_v2_spoils_an_input(is_update, broken):
    def body(y, x, z):
        flash(y, x, z, None, is_update=is_update, basic_block=broken)

    assert kinds(run(body, Out(512), uniform(512), uniform(320, 1, 2))) == ["uninitialized"] * broken


@pytest.mark.parametrize(("size", "found"), [(56, ["bad-argument"]), (64, []), (72, ["uninitialized"])])
def test_select_goes_by_the_size_of_its_source(size, found):
    result = run(adv.select, uniform(72), uniform(size), 0, np.zeros(96, np.uint8), adv.MaskShapeInfo(1, 64, 64))
    assert kinds(result) == found


@pytest.mark.parametrize("dtype", [asc.float16, asc.float32])
def test_a_scratch_that_is_not_touched_may_be_an_operand(dtype):
    assert around(lambda y, x, z, t: adv.ceil(y, x, 64, x), dtype=dtype) == ["overlap"] * (dtype is asc.float16)


PROPERTIES = {
    "Starts with a barrier": lambda rows: not any(row.first for row in rows),
    "May end without one": lambda rows: any(row.last for row in rows),
    "May wait for the vector pipe": lambda rows: any(row.waits for row in rows),
    "May be in place": lambda rows: any(row.in_place and row.documented for row in rows),
    "May work in place, with a warning": lambda rows: any(row.in_place and not row.documented for row in rows),
    "May keep the mask and its mode": lambda rows: any(row.mask == "kept" for row in rows),
    "May leave a partial mask": lambda rows: any(row.mask == "partial" for row in rows),
    "May need the normal mode": lambda rows: any(row.normal_mode for row in rows),
    "Overwrites the compare register": lambda rows: any(row.compares for row in rows),
}


@pytest.mark.parametrize("heading", PROPERTIES)
def test_the_manuals_table_is_right_for_every_function_that_it_describes(heading):
    page = (Path(__file__).parents[2] / "docs/reference/library.md").read_text()
    described = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", page.partition("\n## Functions\n")[2]))))
    declared = {name: getattr(getattr(adv, name), "declaration", None) for name in described & set(adv.__all__)}
    expected = [name for name, each in declared.items() if each and PROPERTIES[heading](each.conduct.values())]
    assert re.search(rf"^\| {heading} \| `(.*)` \|$", page, re.MULTILINE)[1].split() == sorted(expected)
