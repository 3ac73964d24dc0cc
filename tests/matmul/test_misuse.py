"""A misused Matmul object stops the kernel with the reason at the user's line. Each case has a twin that is silent."""

import numpy as np
import pytest
from matmul.products import CUBE, FLOAT, HALF, INT8, INT32, MIXED, matrix, registered, system_workspace, tiling

import ascemu.lang as asc
from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.lang.adv import matmul as mm
from support import findings, kinds, launch, ub

T = tiling(32, 64, 32)


def ready(x, t=T, *types, **options):
    matmul = registered(t, *types, **options)
    matmul.set_tensor_a(x.reinterpret_cast(types[0] if types else HALF))
    matmul.set_tensor_b(x.reinterpret_cast(types[0] if types else HALF))
    return matmul


def second_object(x, c, bad):
    pipe = asc.TPipe()
    first, second = ready(x, pipe=pipe), ready(x, pipe=pipe)
    first.iterate().advance()
    if bad:
        second.iterate().advance()
    first.get_tensor_c(c)


def tile_before_iterate(x, c, bad):
    matmul = ready(x)
    if not bad:
        matmul.iterate().advance()
    matmul.get_tensor_c(c)


def quantised(x, c, bad):
    matmul = ready(x, T, INT8, INT8, HALF)
    if not bad:
        matmul.set_quant_scalar(0x3F800000)
    matmul.iterate_all(c.reinterpret_cast(HALF))


def without_b(x, c, bad):
    matmul = registered(T)
    matmul.set_tensor_a(x.reinterpret_cast(HALF))
    if not bad:
        matmul.set_tensor_b(x.reinterpret_cast(HALF))
    matmul.iterate_all(c)


def limited(**options):
    return {"matmul_config": mm.MatmulConfig(**options)}


CASES = {
    "baseM = 0": lambda x, c, bad: ready(x, tiling(32, 64, 32, (0 if bad else 16, 16, 16))),
    "multiple of 16": lambda x, c, bad: ready(x, tiling(32, 64, 32, (16, 24 if bad else 32, 16))),
    "do not fit L0A": lambda x, c, bad: ready(x, tiling(256, 64, 128, (256, 16, 128), db_l0a=1 + bad)),
    "do not fit L0C": lambda x, c, bad: ready(x, tiling(256, 256, 16, (256, 256 if bad else 128, 16))),
    "L1 holds": lambda x, c, bad: ready(x, tiling(32, 64, 32, step_k_a=256 - (not bad))).iterate_all(c),
    "has no tiling": lambda x, c, bad: ready(x, None if bad else T).iterate_all(c),
    "has no B": without_b,
    "only the host's tiler": lambda x, c, bad: registered(T, **limited(schedule_type=asc.ScheduleType(2 * bad))),
    "size of 0": lambda x, c, bad: ready(x).set_tail(0 if bad else 1),
    "expects float32": lambda x, c, bad: ready(x).iterate_all(c.reinterpret_cast(INT32 if bad else FLOAT)),
    "cannot multiply": lambda x, c, bad: registered(T, HALF, FLOAT if bad else HALF),
    "cannot be stored as": lambda x, c, bad: registered(T, INT8, INT8, FLOAT if bad else INT32),
    "has no bias": lambda x, c, bad: ready(x, tiling(32, 64, 32, is_bias=not bad)).set_bias(x),
    "never is": lambda x, c, bad: registered(T, matrix(INT8, is_trans=not bad), c=INT32).set_tensor_a(
        x.reinterpret_cast(INT8), True
    ),
    "its MatmulType says VECOUT": lambda x, c, bad: registered(
        T, matrix(FLOAT, position=asc.TPosition.VECOUT if bad else asc.TPosition.GM)
    ).set_tensor_a(x),
    "has no tile": tile_before_iterate,
    "another product has taken": second_object,
    "needs a quantisation factor": quantised,
    "more than one": lambda x, c, bad: ready(x).iterate(en_partial_sum=bad).advance(),
    "en_atomic is 0": lambda x, c, bad: ready(x).iterate_all(c, 4 if bad else 0),
    "set_tail is compiled out": lambda x, c, bad: ready(x, **limited(enable_set_tail=not bad)).set_tail(1),
    "iterate_all is compiled out": lambda x, c, bad: ready(x, **limited(iterate_mode=2 - bad)).iterate_all(c),
    "one copy can step over": lambda x, c, bad: ready(x, tiling(2, 16, 16, k_a=65535 + bad)).iterate_all(c),
    "past its end": lambda x, c, bad: ready(x, tiling(32 + bad, 64, 32)).iterate_all(c),
}


@pytest.mark.parametrize("words", list(CASES))
def test_misuse_and_its_twin(words):
    def attempt(bad):
        arrays = np.zeros(40000, np.float32), np.zeros(32 * 64, np.float32)
        return findings(launch(lambda x, c: CASES[words](x, c, bad), *arrays, kernel_type=CUBE))

    assert not attempt(False)
    (finding,) = attempt(True)
    assert words in finding.message and finding.severity == "error"
    assert finding.sites[0].file.endswith(("test_misuse.py", "products.py"))


def in_mixed(device, body, workspace=None, kernel_type=MIXED):
    def kernel(x, c, system):
        body(ready(x, workspace=system), c[asc.get_block_idx() * 2048 :])

    arrays = np.zeros(4096, np.float32), np.zeros(4096, np.float32), workspace or system_workspace(device)
    return launch(kernel, *arrays, kernel_type=kernel_type, device=device)


def test_a_fault_on_the_cube_core_names_the_vector_cores_line(device):
    result = in_mixed(device, lambda matmul, c: matmul.iterate_all(c[1:]))
    (finding,) = findings(result)
    assert finding.kind == "out-of-bounds" and "iterate_all(c[1:])" in finding.sites[0].text


@pytest.mark.parametrize(("asked", "expected"), [(True, []), (False, ["deadlock"])])
def test_waiting_needs_a_product_that_will_answer(device, asked, expected):
    def body(matmul, c):
        matmul.iterate_all(c, sync=False, wait_iterate_all=asked)
        matmul.wait_iterate_all()

    assert kinds(in_mixed(device, body)) == expected


def test_a_small_system_workspace_draws_a_warning(device):
    result = in_mixed(device, lambda matmul, c: matmul.iterate_all(c), device.empty(4096, np.uint8))
    assert [(finding.kind, finding.severity) for finding in findings(result)] == [("capacity", "warning")]


def test_a_launch_needs_a_cube_core(device):
    (finding,) = findings(in_mixed(device, lambda *_: None, kernel_type=KernelType.AIV_ONLY))
    assert "needs a cube core" in finding.message


def test_a_cube_core_has_no_ub(device):
    def kernel(x):
        ready(x, c=matrix(FLOAT, position=asc.TPosition.VECIN)).iterate_all(ub(FLOAT, 2048))

    result = launch(kernel, np.zeros(4096, np.float32), kernel_type=CUBE, device=device)
    assert "has no UB" in findings(result)[0].message


@pytest.mark.parametrize(("preload", "notes"), [(0, 0), (2, 1)])
def test_a_schedule_that_is_not_modelled_draws_a_note(preload, notes):
    result = launch(lambda x: ready(x, **limited(do_mte2_preload=preload)), np.zeros(8, np.float32), kernel_type=CUBE)
    assert ["do_mte2_preload" in finding.message for finding in findings(result, ("note",))] == [True] * notes


def test_another_chips_option_is_refused_by_name():
    with pytest.raises(NotEmulated, match="is_co1_shared"):
        launch(lambda x: ready(x, **limited(is_co1_shared=True)), np.zeros(8, np.float32), kernel_type=CUBE)


@pytest.mark.parametrize(("buffers", "expected"), [(2, []), (-1, ["warning"])])
def test_an_undefined_buffer_count_draws_a_warning(buffers, expected):
    t = tiling(32, 64, 32, db_l0c=buffers)
    result = launch(lambda x: ready(x, t), np.zeros(8, np.float32), kernel_type=CUBE)
    assert [finding.severity for finding in findings(result)] == expected
