"""What the library reports. Each fault has a twin that draws nothing."""

import numpy as np
import pytest
from library_support import Out, Scratch, call, run, uniform

import ascemu.lang as asc
from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.host import KernelType
from ascemu.host import library_tiling as sizes
from ascemu.lang import adv
from support import E, fence, findings, kinds, launch, ub

TWINS = pytest.mark.parametrize("broken", [True, False], ids=["broken", "twin"])
SHAPE = adv.SoftMaxShapeInfo(8, 64, 8, 64)


def softmax(y, x, scratch=None, tiling=None, shape=SHAPE, **options):
    adv.softmax(y, None, None, x, tiling or adv.SoftmaxTiling(), scratch, shape_info=shape, **options)


def rmsnorm(y, x, scratch):
    adv.rmsnorm(y, x, x, 0, sizes.rmsnorm_tiling((1, 8, 64), 4, 288), scratch)


LEAST = {
    "erf": (lambda y, x, t: adv.erf(y, x, 512, t), 768),
    "digamma": (lambda y, x, t: adv.digamma(y, x, 512, t), 1792),
    "sigmoid": (lambda y, x, t: adv.sigmoid(y, x, 512, t), 256),
    "softmax": (softmax, 544),
    "softmax tiled for 4 rows": (lambda y, x, t: softmax(y, x, t, sizes.softmax_tiling((8, 64), 4, 2176)), 2176),
    "rmsnorm": (rmsnorm, 288),
}


@TWINS
@pytest.mark.parametrize("name", LEAST)
def test_too_little_scratch(name, broken):
    function, least = LEAST[name]
    result = run(function, Out(512), uniform(512), Scratch(least - 32 * broken))
    assert kinds(result) == ["capacity"] * broken
    assert all(f"at least {least} bytes" in f.message and f.sites[0].file == __file__ for f in findings(result))


@pytest.mark.parametrize(
    ("function", "size_bytes", "severity"),
    [(adv.sin, 384, "warning"), (adv.sin, 352, "error"), (adv.sign, 736, "error")],
)
def test_some_functions_make_do_with_half_of_their_least_scratch(function, size_bytes, severity):
    result = run(lambda y, x, t: function(y, x, 512, t), Out(512), uniform(512), Scratch(size_bytes))
    assert [(f.kind, f.severity) for f in findings(result)] == [("capacity", severity)]


@TWINS
@pytest.mark.parametrize("name", LEAST)
def test_scratch_that_overlaps_an_operand(name, broken):
    def body():
        x, y, spare = ub(asc.float32, 1024, 512, 1024)
        asc.duplicate(x, 1.0, 1024)
        LEAST[name][0](y, x, x if broken else spare)

    assert kinds(launch(body)) == ["overlap"] * broken


@pytest.mark.parametrize(
    ("function", "offset", "allowed"),
    [(adv.erf, 0, False), (adv.erf, 64, True), (adv.digamma, 0, False), (adv.gelu, 0, True), (adv.gelu, 8, False)],
)
def test_destination_that_overlaps_the_source(function, offset, allowed):
    result = run(lambda x: function(x[offset], x, 64), uniform(128))
    assert kinds(result) == ([] if allowed else ["overlap"])


@TWINS
def test_a_step_leaves_its_scratch_undefined(broken):
    kept = uniform(192)
    result = run(lambda y, x, kept: adv.erf(y, x, 64, kept if broken else None), Out(64), uniform(64), kept)
    assert kinds(result) == ["uninitialized"] * broken
    assert np.isnan(kept).all() == broken


@TWINS
def test_a_reused_source_is_undefined(broken):
    assert kinds(run(adv.sin, Out(64), uniform(64), is_reuse_source=broken)) == ["uninitialized"] * broken


@TWINS
def test_scratch_races_with_another_pipe(broken):
    def body(gm):
        x, y, scratch = ub(asc.float32, 64, 64, 192)
        asc.duplicate(x, 1.0, 64)
        adv.erf(y, x, 64, scratch)
        if not broken:
            fence(E.V_MTE2)
        asc.data_copy(scratch, gm, 64)

    assert kinds(launch(body, uniform(64))) == ["race"] * broken


@TWINS
def test_digamma_writes_whole_groups_of_eight(broken):
    y = np.zeros(16, np.float32)
    call(adv.digamma, y, np.ones(16, np.float32), 9 if broken else 8)
    assert np.count_nonzero(y) == (16 if broken else 8)


ROWS = {
    "erf": (lambda y, x: adv.erf(y, x, 512), 448 + 56),
    "digamma": (lambda y, x: adv.digamma(y, x, 512), 448 + 56),
    "softmax": (softmax, 448),
    "softmax of padded rows": (lambda y, x: softmax(y, x, shape=adv.SoftMaxShapeInfo(8, 64, 8, 56)), 448 + 56),
    "grad": (lambda y, x: adv.softmax_grad(y, x, x, adv.SoftmaxTiling(), shape_info=SHAPE), 448),
    "cumsum": (lambda y, x: adv.cumsum(y, None, x, adv.CumSumInfo(8, 64)), 448 + 56),
    "column sums": (lambda y, x: adv.reduce_sum(y, x, (8, 64), "RA"), 56),
}


@TWINS
@pytest.mark.parametrize("name", ROWS)
def test_unwritten_lanes_reach_only_what_depends_on_them(name, broken):
    function, clean = ROWS[name]

    def body(gm):
        asc.TPipe().init_buffer(buffer := asc.TBuf(asc.TPosition.VECCALC), 4096)
        x = buffer.get(asc.float32)
        asc.duplicate(x, 1.0, 504)
        function(x[512], x)
        fence()
        asc.data_copy(gm, x[512], clean + 8 * broken)

    assert kinds(launch(body, uniform(512))) == ["uninitialized"] * broken


def test_a_step_is_estimated_and_basic_instructions_are_not():
    def estimated(function):
        result = call(function, Out(64), uniform(64))
        plans = [result.trace.operations[row["code"]].instruction for block in result.trace for row in block.rows]
        return {plan.name for plan in plans if plan and plan.estimated}

    assert estimated(adv.erf) == {"Erf"}
    assert estimated(adv.digamma) == estimated(adv.tanh) == estimated(adv.sigmoid) == estimated(adv.gelu) == set()


@pytest.mark.parametrize("function", [adv.erf, adv.digamma])
def test_less_scratch_takes_longer(function):
    least, more = (call(function, Out(512), uniform(512), 512, Scratch(n)).cycles for n in (1792, 16384))
    assert least > 1.2 * more


def test_a_call_works_in_counter_mode_and_leaves_the_normal_one():
    def body(y, x):
        asc.set_mask_count()
        softmax(y, x)

    y = Out((8, 64))
    call(body, y, uniform(512))
    np.testing.assert_allclose(y.value.sum(1), 1, rtol=1e-6)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda y, x: adv.erf(y, x.reinterpret_cast(asc.int32)), "takes float16 or float32"),
        (lambda y, x: adv.erf(y, x.reinterpret_cast(asc.float16)), "to be float32 too"),
        (lambda y, x: adv.erf(y, 3), "needs a LocalTensor"),
        (lambda y, x: adv.erf(y, x, -1), "its count"),
        (lambda y, x: adv.erf(y, x, 8, 1024), "needs a LocalTensor"),
        (lambda y, x: softmax(y, x, shape=None), "cannot tell the shape"),
        (lambda y, x: softmax(y, x, shape=adv.SoftMaxShapeInfo(2, 12, 2, 12)), "whole 32-byte blocks"),
        (lambda y, x: softmax(y, x, shape=adv.SoftMaxShapeInfo(2, 64, 2, 64), basic_block=True), "basic block"),
        (lambda y, x: adv.rmsnorm(y, x, x, 0, adv.RmsNormTiling()), "bLength x sLength"),
        (lambda y, x: adv.rmsnorm(y, x, x, 0, adv.SoftmaxTiling()), "needs a RmsNormTiling"),
        (lambda y, x: adv.broadcast(y, x, (4, 8), (2, 8)), "cannot make"),
        (lambda y, x: adv.broadcast(y, x, (4, 8), (4, 1), axis=0), "along axis 0"),
        (lambda y, x: adv.reduce_max(y, x, (4, 8), "ARA"), "AR and RA"),
        (lambda y, x: adv.unpad(y, x, adv.PadParams(1, 1), sizes.unpad_tiling((8, 8))), "leftPad"),
    ],
)
def test_bad_arguments(misuse, message):
    (finding,) = findings(run(misuse, Out(512), uniform(512)))
    assert finding.kind == "bad-argument" and message in finding.message and finding.sites[0].file == __file__


def test_a_count_beyond_the_tensor_is_out_of_bounds():
    assert "out-of-bounds" in kinds(run(lambda y, x, _: adv.erf(x, y, 72), uniform(128), uniform(64), uniform(64)))


def test_what_is_missing_is_refused_by_name():
    with pytest.raises(NotEmulated, match="SimpleSoftMax on the NZ format"):
        run(lambda y, x: adv.simple_softmax(y, x, x, x, adv.SoftmaxTiling(), data_format_nz=True), Out(8), uniform(8))
    assert not hasattr(adv, "no_such_function")


@pytest.mark.parametrize("mixed", [True, False])
def test_a_cube_core_passes_over_a_call(mixed):
    def body():
        x, y, scratch = ub(asc.float32, 512, 512, 72)
        asc.duplicate(x, 1.0, 512) if mixed else None
        rmsnorm(y, x, scratch) if mixed else adv.erf(y, x)

    result = launch(body, kernel_type=KernelType.MIX_AIC_1_2 if mixed else KernelType.AIC_ONLY)
    assert [finding.message.split(":")[0] for finding in findings(result)] == ([] if mixed else ["erf does nothing"])
