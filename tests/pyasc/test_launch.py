"""Options, arguments, and the choice of kernel type."""

import ml_dtypes
import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.lang.compat.runtime.config import KernelType


@asc.jit
def store(dst, value):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(dst)
    tensor.set_value(1, tensor.get_value(0) + value)


@asc.jit
def cores(out: asc.ConstExpr):
    kind = "aic" if asc.ascend_is_aic() else "aiv"
    out.append((kind, asc.get_block_idx(), asc.get_sub_block_idx(), asc.get_task_ratio(), asc.get_block_num()))


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int64, np.float16, np.float32, ml_dtypes.bfloat16])
def test_an_array_is_copied_in_and_back(device, dtype):
    array = np.array([3, 0, 5], dtype)
    store[1](array, value=4)
    assert array.tolist() == [3, 7, 5]


def test_a_strided_array_is_written_back_in_place(device):
    array = np.arange(6, dtype=np.int32)
    store[1](array[::2], 10)
    assert array.tolist() == [0, 1, 10, 3, 4, 5]


def test_a_read_only_array_may_be_read_but_not_written(device):
    array = np.frombuffer(np.array([1, 1], np.int32).tobytes(), np.int32)
    store[1](array, 0)
    with pytest.raises(host.UsageError, match="dst, which is a read-only"):
        store[1](array, 1)


def test_a_launch_on_device_buffers_returns_at_once(device):
    buffer = device.to_device(np.array([0, 3, 0], np.int32))
    launch = store[1, device.create_stream()](buffer[1:], 4)
    assert not launch.run.done
    assert buffer.numpy().tolist() == [0, 3, 7]


def test_a_struct_is_captured_at_the_launch(device):
    class Config(asc.Struct):
        n = asc.Field(asc.int32)

    @asc.jit
    def kernel(out: asc.ConstExpr, config):
        out.append(config.n)

    config = Config(n=1)
    launch = kernel[1, device.create_stream()](out := [], config)
    config.n = 2
    launch.wait()
    assert out == [1]


def test_a_launch_option_overrules_the_decorators(device):
    mixed = asc.jit(kernel_type=KernelType.MIX_AIC_1_2)(cores.fn)
    mixed[2](out := [])
    vectors = [("aiv", 0, 0, 2, 2), ("aiv", 1, 1, 2, 2), ("aiv", 2, 0, 2, 2), ("aiv", 3, 1, 2, 2)]
    assert sorted(out) == [("aic", 0, 0, 1, 2), ("aic", 1, 0, 1, 2), *vectors]
    mixed[1](out := [], kernel_type=KernelType.AIV_ONLY)
    assert out == [("aiv", 0, 0, 1, 1)]


class WithMatmul:
    def prepare(self, wanted):
        if wanted:
            asc.adv.register_matmul()


@asc.jit
def may_use_matmul():
    WithMatmul().prepare(False)


@asc.jit
def calls_it():
    may_use_matmul()


def test_reaching_register_matmul_brings_in_the_cube_cores(device):
    assert calls_it[1]().run.kernel_type is KernelType.MIX_AIC_1_2
    assert calls_it[1](matmul_cube_only=True).run.kernel_type is KernelType.AIC_ONLY
    assert cores[1]([]).run.kernel_type is KernelType.AIV_ONLY


@pytest.mark.parametrize(("auto_sync", "kinds"), [(True, []), (False, ["race"])])
def test_auto_sync(device, auto_sync, kinds):
    @asc.jit
    def kernel():
        tensor = asc.LocalTensor(asc.int32, asc.TPosition.VECIN, 0, 8)
        asc.duplicate(tensor, 1, 8)
        tensor.get_value(0)

    kernel[1](auto_sync=auto_sync)
    assert [finding.kind for finding in device.findings] == kinds


@asc.jit
def sized(n: asc.ConstExpr[int], name: "asc.ConstExpr[str | None]"):
    pass


ARRAY = np.zeros(2, np.int32)


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: asc.jit(fast=True)(store.fn), RuntimeError, "no option fast"),
        (lambda: asc.jit(lambda debug: None), RuntimeError, "an option's name: debug"),
        (lambda: asc.jit(3), TypeError, "takes a function"),
        (lambda: store[1](ARRAY, 1, opt_level=0), RuntimeError, "opt_level"),
        (lambda: store[1](ARRAY, 1, kernel_type="AIV_ONLY"), RuntimeError, "KernelType"),
        (lambda: store[1](ARRAY, 1, insert_sync="no"), RuntimeError, "True or False"),
        (lambda: store[1](ARRAY, 1, core_num=2), RuntimeError, "between the brackets"),
        (lambda: store[1](ARRAY, 1, run_passes=False), host.NotEmulated, "run_passes=False"),
        (lambda: store[1](ARRAY, 1, bisheng_options=("-g", "-ffast-math")), host.NotEmulated, "-ffast-math"),
        (lambda: store[0](ARRAY, 1), ValueError, "block_dim"),
        (lambda: store[1, 2], ValueError, "kernel.block_dim, stream."),
        (lambda: store[1](ARRAY), TypeError, "store.*value"),
        (lambda: store[1](np.zeros(2, np.complex64), 1), ValueError, "dst has elements of type complex64"),
        (lambda: store[1](np.zeros(2, ">i4"), 1), ValueError, "dst has elements of type"),
        (lambda: sized[1](1.5, None), RuntimeError, "ConstExpr.int. for n"),
        (lambda: sized[1](1, 2), TypeError, "for name"),
        (lambda: asc.jit(lambda: sized[1](1, None))[1](), ValueError, "cannot launch another"),
    ],
)
def test_mistakes_are_named(device, mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()
