"""Operator projects: the definition, the tiling and the kernel together."""

import pickle
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

from ascemu import cpp, host
from ascemu.cpp.builds.toolchain import compiler
from ascemu.cpp.operators import keys, options
from ascemu.cpp.operators.definition import TensorDescription
from ascemu.cpp.operators.layouts import Number, disagreement
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.tools import cli

EXAMPLES = Path(__file__).parents[2] / "examples" / "operators"
PROBE = Path(__file__).with_name("sources") / "library" / "math" / "probe"
X = np.arange(6, dtype=np.int32).reshape(2, 3)
ONE = np.array([5], np.int32)


@pytest.fixture(scope="module")
def probe():
    return cpp.load_operator(PROBE)


@pytest.fixture(scope="module")
def keyed():
    return cpp.load_operator(PROBE, name="Keyed")


@pytest.fixture
def collecting():
    with host.Device(collect=True) as device:
        yield device


def test_an_operator_runs_with_its_own_tiling(probe, collecting):
    np.testing.assert_array_equal(probe(X), X)
    np.testing.assert_array_equal(probe(X, 10 * X, 3), 11 * X + 3)
    np.testing.assert_array_equal(probe(shift=np.array([4]), x=X), X + 4)
    assert not collecting.findings
    assert (
        probe.last_launch.kernel == "probe" and probe.last_launch.run.auto_sync and not probe.last_launch.run.batch_mode
    )


def test_each_combination_of_types_has_its_own_build(probe, collecting):
    y = probe(X.astype(np.float32) / 2)
    assert y.dtype == np.float32 and (y == X / 2).all()


def test_tiling_alone_launches_nothing(probe, collecting):
    tiling = probe.tiling(X, None, 9)
    assert (tiling.key, tiling.block_dim, tiling.workspace_sizes) == (1, 1, ((16 << 20) + 64,))
    assert tiling.data == struct.pack("B3x2i4xh6x", 0, 0, 6, 9)
    assert not collecting.launches


def test_it_returns_the_kind_of_array_that_it_is_given(probe, collecting):
    stream, given = collecting.create_stream(), np.zeros_like(X)
    y = probe(collecting.to_device(X), shift=collecting.to_device(np.array([2])), stream=stream)
    assert isinstance(y, host.DeviceBuffer) and probe.last_launch.stream is stream and not probe.last_launch.run.done
    np.testing.assert_array_equal(y.numpy(), X + 2)
    assert probe(X, y=given) is given and (given == X).all()
    assert not collecting.findings


def test_empty_outputs_need_no_launch(probe, collecting):
    assert probe(X[:0]).shape == (0, 3) and probe.last_launch is None


def test_timing_alone(probe, collecting):
    probe(X)
    cycles = probe.last_launch.cycles
    with host.Device(timing_only=True):
        assert probe(X).shape == X.shape and probe.last_launch.cycles == cycles


def test_a_shared_header_is_named_by_its_own_path(probe):
    instance = probe.driver.kernels.instance(
        probe.driver.definition.match([[TensorDescription((), "DT_INT32")], [], []], [[]]), 1
    )
    assert str(PROBE.with_name("shared") / "op_kernel" / "at.h") in instance.module._image.user_files


def test_a_kernel_may_name_the_host_s_struct_without_its_namespace(collecting):
    header, kernel = (
        EXAMPLES / "leaky_relu" / part for part in ("op_host/leaky_relu_tiling.h", "op_kernel/leaky_relu.cpp")
    )
    module = cpp.load(kernel, includes=[header], defines=["DTYPE_X=float", "TILING_KEY_VAR=1"])
    x, y = np.float32([-2, 3]), np.zeros(2, np.float32)
    module.leaky_relu[1](x, y, None, struct.pack("QQIf", 2, 8, 8, 0.5))
    assert y.tolist() == [-1, 3]


def test_the_schedule_mode_reaches_the_launch(probe, collecting):
    probe(X, fault="batch")
    assert probe.last_launch.run.batch_mode


def test_more_calls_than_the_pool_has_blocks(probe, collecting):
    x = collecting.to_device(X)
    results = [probe(x, shift=n) for n in range(40)]
    assert [y.numpy()[0, 0] for y in results] == list(range(40)) and not collecting.findings


def test_it_can_be_sent_to_another_process(probe, collecting):
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(probe))(X), X)


@pytest.mark.parametrize(
    ("fault", "kind", "severity", "mark", "words"),
    [
        ("input", "written-input", "warning", "input", "bytes [4, 8) of x"),
        ("tail", "unwritten-output", "warning", "store", "20 of the 24 bytes of its output y"),
        ("workspace", "out-of-bounds", "error", "workspace", "tiling asked for 16777248 bytes"),
        ("system", "out-of-bounds", "error", "workspace", "tiling asked for 64 bytes"),
        ("key", "tiling-mismatch", "error", "probe", "chose the key 3, but for these types TILING_KEY_IS names 1, 7"),
        ("struct", "tiling-mismatch", "warning", "tiling", "24 bytes, but the tiling function wrote 32"),
    ],
)
def test_faults_that_only_the_whole_operator_shows(probe, collecting, source, fault, kind, severity, mark, words):
    probe(collecting.to_device(X), fault=fault)
    collecting.synchronize()
    (finding,) = collecting.findings
    assert (finding.kind, finding.severity) == (kind, severity) and words in finding.message
    assert finding.sites[0].line == source(PROBE / "op_kernel" / "probe.cpp").line(mark)
    assert ("GetLibApiWorkSpaceSize" in (finding.repair or "")) == (mark == "workspace")
    assert finding.sites[0].file == str(PROBE / "op_kernel" / "probe.cpp")
    assert len(collecting.launches) == (fault != "key")


def test_an_input_that_is_also_the_output_may_be_written(probe, collecting):
    x = X.copy()
    probe(x, shift=1, y=x)
    assert (x == X + 1).all() and not collecting.findings


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda op: op(X.astype(float)), UsageError, "does not take x: float64. It takes\n  x: int32\n  x: float32"),
        (lambda op: op(X, X.astype("f4")), UsageError, "x: int32, bias: as x"),
        (lambda op: op(), UsageError, "needs its input x"),
        (lambda op: op(X, x=X), UsageError, "given x twice"),
        (lambda op: op(X, X, 1, X), UsageError, "takes 3 inputs"),
        (lambda op: op("text"), UsageError, "x of Probe takes an array"),
        (lambda op: op(X, shift=1.5), UsageError, "shift of Probe is of type int64"),
        (lambda op: op(X, falt=""), UsageError, "nothing named falt; it has x, bias, shift, y, fault"),
        (lambda op: op(X, fault=3), UsageError, "attribute fault of Probe is of type str"),
        (lambda op: op(X, fault="refuse"), cpp.OperatorError, "tiling function of Probe failed:\n.*NCHW is too odd"),
        (lambda op: op(X, fault="complain"), cpp.OperatorError, "failed:\n  rows 2\n  columns 3\n  odd$"),
        (lambda op: op(X, fault="blocks"), cpp.OperatorError, "leaves block_dim at 0"),
        (lambda op: cpp.load_operator(PROBE.parent), UsageError, "no op_host and no op_kernel"),
        (lambda op: cpp.load_operator(PROBE, name="Other"), UsageError, "defines Probe, Keyed, Lists, not Other"),
    ],
)
def test_bad_input(probe, collecting, call, error, words):
    with pytest.raises(error, match=words):
        call(probe)
    assert not collecting.launches


def test_what_a_tiling_function_prints_goes_where_it_was_sent(probe, collecting, capfd):
    probe.tiling(X, fault="chatter")
    assert tuple(capfd.readouterr()) == ("rows 2\ncolumns 3\n", "odd\n")


@pytest.mark.parametrize(("fault", "words"), [("crash", ""), ("later", r".*calls OnALaterChip\(\)")])
def test_a_tiling_function_that_crashes_names_its_line(probe, collecting, source, fault, words):
    line = source(PROBE / "op_host" / "probe.cpp").line(fault)
    with pytest.raises(cpp.Crash, match=f"op_host/probe.cpp:{line}:{words}"):
        probe(X, fault=fault)
    np.testing.assert_array_equal(probe(X), X)


def test_a_template_key_chooses_the_instance_its_struct_and_its_kind(keyed, collecting):
    assert keyed(ONE, step=11, y=np.zeros_like(ONE)) == 5 + 11 + 300 + 1000
    launch = keyed.last_launch
    assert (
        launch.tiling.key == 3 | 1 << 8 and launch.run.kernel_type is KernelType.AIV_ONLY and not launch.run.auto_sync
    )
    assert launch.tiling_keys == {3, 3 | 1 << 8, 3 | 3 << 8 | 1 << 12}
    assert keyed(ONE, step=50, terms=[7], y=np.zeros_like(ONE)) == 5 + 50 + 7 + 1000
    assert keyed.last_launch.run.kernel_type is KernelType.MIX_AIC_1_1 and not collecting.findings


def test_two_structs_of_one_size_are_compared_by_their_fields(keyed, collecting):
    if not compiler().is_clang:
        pytest.skip("g++ cannot list a struct's fields")
    assert keyed(ONE, step=10, terms=[1], y=np.zeros_like(ONE)) == 5 + 10 + 1 + 1000 and not collecting.findings
    keyed(ONE, step=10, y=np.zeros_like(ONE))
    (finding,) = collecting.findings
    assert (finding.kind, finding.severity) == ("tiling-mismatch", "warning")
    assert "reads value as int32 at byte 0, but the tiling function wrote value as float32 at" in finding.message


@pytest.mark.parametrize(
    ("read", "written", "differs"),
    [
        ("rows:0:i32 cols:4:i32", "cols:0:i32 rows:4:i32", "rows"),
        ("rows:0:i32 cols:4:i32", "m:0:u32 n:4:u32", None),
        ("rows:0:i32 cols:4:i32", "size:0:i64", "rows"),
        ("n:0:i32 n:4:f32", "n:0:i32 n:4:f32", None),
        ("n:0:i32 n:4:f32", "n:0:i32 n:4:i32", "n"),
        ("real:0:f32", "bits:0:u32 value:0:f32", None),
    ],
)
def test_fields_are_matched_by_name_or_else_by_place(read, written, differs):
    def layout(text):
        fields = (field.split(":") for field in text.split())
        return [Number(name, int(offset), ord(kind[0]) << 8 | int(kind[1:])) for name, offset, kind in fields]

    found = disagreement(layout(read), layout(written))
    assert (found and found[0].name) == differs


def test_a_template_key_that_no_selection_allows(keyed, collecting):
    keyed(ONE, step=12, y=np.zeros_like(ONE))
    assert "ASCENDC_TPL_SEL allows 3, 259, 4867" in collecting.findings[0].message and keyed.last_launch is None


def test_a_selection_may_list_a_name_that_nothing_defines():
    template = keys.Template.read('@DECL UINT "n" 4, 1, 5, 7 @ @BEGIN @SEL UINT "n" 1, 7, LEFT_OVER @')
    assert list(template.keys()) == [1]


def test_an_operator_that_communicates_is_refused_before_it_is_built(tmp_path):
    (tmp_path / "op_kernel").mkdir()
    (tmp_path / "op_host").mkdir()
    (tmp_path / "op_host" / "gather_def.cpp").write_text('#include "hccl/absent.h"\nthis->MC2().HcclGroup("group");')
    with pytest.raises(host.NotEmulated, match="communicates between cards"):
        cpp.load_operator(tmp_path)


@pytest.mark.parametrize("chip", ["ascend910b", "ascend950"])
def test_an_operator_for_another_chip_is_told_from_one_that_only_lacks_its_tiling(tmp_path, chip):
    folder = shutil.copytree(EXAMPLES / "leaky_relu", tmp_path / "leaky_relu")
    file = folder / "op_host" / "leaky_relu.cpp"
    file.write_text(file.read_text().replace(".SetTiling(optiling::Tile)", "").replace("ascend910b", chip))
    with pytest.raises(cpp.OperatorError, match="registers no tiling function") as raised:
        cpp.load_operator(folder)(X.astype(np.float32))
    assert ("No AddConfig" in str(raised.value)) == (chip == "ascend950")


def test_a_kernel_that_reads_an_argument_that_was_left_out(tmp_path, collecting):
    (tmp_path / "read.cpp").write_text("""#include "kernel_operator.h"
        __global__ __vector__ void Read(GM_ADDR bias) {
            AscendC::GlobalTensor<int> gm;
            gm.SetGlobalBuffer((__gm__ int*)bias);
            AscendC::DataCopy(AscendC::LocalTensor<int>(AscendC::TPosition::VECIN, 0, 8), gm, 8);
        }""")
    module = cpp.load(tmp_path / "read.cpp")
    module.Read[1](np.zeros(8, np.int32))
    assert not collecting.findings
    module.Read[1](None)
    collecting.synchronize()
    (finding,) = collecting.findings
    assert finding.kind == "bad-argument" and "left out is null" in finding.repair


def test_what_is_missing_is_named(keyed):
    with pytest.raises(UsageError, match="needs its attribute step"):
        keyed(ONE)
    with pytest.raises(UsageError, match="no shape inference, so give its outputs, as in y=array"):
        keyed(ONE, step=10)


def test_lists_and_outputs_that_are_computed_in_place_or_initialised(collecting):
    lists, state = cpp.load_operator(PROBE, name="Lists"), np.array([21], np.int16)
    kept, doubled, calls = lists([X[0], -X[1], X.ravel()], state)
    assert kept.tolist() == [2, 5] and doubled is state and state == 42 and calls.tolist() == [3.5, 2.5]
    assert not collecting.findings
    lists([X[0], X], state)
    assert "first tensor's 1 dimensions, but tensor 1 of the list has 2" in collecting.findings[0].message


@pytest.mark.parametrize(
    ("cmake", "listed", "auto_sync"),
    [
        ("", "true", True),
        ("", "false", False),
        ("", '{"ascend910b": true, "ascend950": false}', True),
        (
            'set(CHIPS "ascend910b" "ascend950")\nadd_kernel_sources(COMPUTE_UNITS ${CHIPS} AUTO_SYNC false)',
            "true",
            False,
        ),
        ("add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC false)", "true", True),
        ('if(CHIP STREQUAL "ascend950")\nadd_kernel_sources(AUTO_SYNC false)\nendif()', "true", True),
        ('if(CHIP STREQUAL "ascend950")\nelse()\nadd_kernel_sources(AUTO_SYNC false)\nendif()', "true", False),
        ('if(CHIP STREQUAL "ascend910b")\nelse()\nadd_kernel_sources(AUTO_SYNC false)\nendif()', "true", True),
        ("add_ops_compile_options(OP_NAME O_P OPTIONS --cce-auto-sync=off)", "true", False),
        ("# add_kernel_sources(AUTO_SYNC false)", "true", True),
        ("add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)", "true", False),
    ],
)
def test_automatic_synchronisation_is_read_from_the_project(tmp_path, cmake, listed, auto_sync):
    configuration = tmp_path / "scripts/kernel/binary_config/ascendc_config.json"
    configuration.parent.mkdir(parents=True)
    configuration.write_text(f'[{{"name": "Op", "auto_sync": {listed}}}, {{"name": "Other", "auto_sync": false}}]')
    (tmp_path / "CMakeLists.txt").write_text(cmake)
    assert options.for_kernel(tmp_path, options.commands([tmp_path / "CMakeLists.txt"]), "Op").auto_sync is auto_sync


@pytest.mark.parametrize(
    ("cmake", "define"),
    [("", "HIGH_PERFORMANCE=1"), ("add_kernel_sources(IMPL_MODE high_precision)", "HIGH_PRECISION=1")],
)
def test_the_mode_of_implementation_is_a_macro(tmp_path, cmake, define):
    (tmp_path / "CMakeLists.txt").write_text(cmake)
    assert options.for_kernel(tmp_path, options.commands([tmp_path / "CMakeLists.txt"]), "Op").defines == (define,)


def test_a_sweep_of_the_example_names_the_key_that_it_never_ran(capsys):
    assert cli.main(["sweep", str(EXAMPLES / "sweep_leaky_relu.py"), "--workers", "1"]) == 0
    assert capsys.readouterr().out == "5 cases: 5 ok\nLeakyRelu: tiling keys reached: 1 (5 cases); never run: 2\n"
