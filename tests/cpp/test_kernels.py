"""C++ kernels launched from Python."""

import os
import pickle
import struct

import numpy as np
import pytest

from ascemu import cpp, host
from ascemu.host import settings
from ascemu.kernels.add import classic_add_kernel
from support import findings, kinds


@pytest.fixture(scope="module")
def file(source):
    return source("kernels.cpp")


@pytest.fixture(scope="module")
def module(file):
    with file.load(instantiate=["Double<float>", "Double<half>"], patience_seconds=1) as loaded:
        yield loaded


def children():
    listed = [open(f"/proc/self/task/{task}/children").read() for task in os.listdir("/proc/self/task")]  # noqa: SIM115
    return set(" ".join(listed).split())


def timeline(launch):
    return [
        [
            (launch.trace.operations[row["code"]].name, row["start"] - block.start, row["end"] - block.start)
            for row in block.rows
        ]
        for block in launch.trace
    ]


def test_add_has_the_instructions_and_cycles_of_its_python_twin(module):
    x, y = np.random.default_rng(0).random((2, 8 * 2048), np.float32)
    launches = []
    for kernel in (module.QueueAdd, classic_add_kernel):
        with host.Device():
            z = np.zeros_like(x)
            launches.append(kernel[8](x, y, z, x.size))
            np.testing.assert_array_equal(z, x + y)
    assert len(launches[0].trace) > 8 * 16 * 4
    assert timeline(launches[0]) == timeline(launches[1])
    assert launches[0].cycles == launches[1].cycles


@pytest.mark.parametrize(("name", "dtype"), [("Double<float>", np.float32), ("Double<half>", np.float16)])
def test_a_flagged_kernel_is_clean(module, device, name, dtype):
    x = np.arange(64, dtype=dtype)
    module[name][1](x, True)
    np.testing.assert_array_equal(x, 2 * np.arange(64))
    assert kinds(device) == []


def test_a_missing_flag_is_a_race_between_two_lines(module, file, device):
    module["Double<float>"][1](np.ones(64, np.float32), False)
    (race,) = findings(device)
    assert race.kind == "race"
    assert set(race.sites) == {(str(file.path), file.line("load")), (str(file.path), file.line("add"))}


@pytest.mark.parametrize(("auto_sync", "expected"), [(True, []), (False, ["race"])])
def test_automatic_sync_can_be_switched_off(module, device, auto_sync, expected):
    module.Chain[1](auto_sync=auto_sync).wait()
    assert kinds(device) == expected


def test_views_sizes_and_raw_pointers(module, device):
    out = np.zeros(9, np.int64)
    module.Views[1](np.arange(32, dtype=np.int32), out)
    assert out.tolist() == [10, 44, 16, 32, 101, 77, 3, 96 + 32, 96 + 128]
    assert kinds(device) == []


def test_scalars_and_structs_arrive_by_value(module, device):
    out = np.zeros(5)
    module.Scalars[2](out, -128, 2**64 - 4096, 0.1, 1.01, struct.pack("hd", -3, 0.5))
    assert out.tolist() == [-128, 2**52 - 1, float(np.float16(0.1)), 1.0078125, -1.5]


def test_a_mixed_kernel_knows_its_cores(module, device):
    out = np.zeros((6, 16), np.int32)
    module.Roles[2](out)
    assert out[:, 0].tolist() == [0, 1, 10, 11, -1, -1]


def test_a_raw_read_after_a_barrier_sees_the_queued_copies(module, device):
    x = np.zeros((4, 16), np.int32)
    module.PassOn[4](x)
    assert x[:, 8].tolist() == [2, 3, 4, 1]


def test_pools_place_buffers(module, device):
    out = np.zeros(7, np.uint32)
    module.Addresses[1](out)
    assert out.tolist() == [32, 128, 384, 896, 4096, 8192, 1]


@pytest.mark.parametrize(("limit", "expected"), [(2, []), (1, ["assertion"])])
def test_printf_and_assert(module, file, device, capfd, limit, expected):
    module.Talk[2](limit)
    device.synchronize()
    assert capfd.readouterr().out == "block 0 of 2: text 1.50\nblock 1 of 2: text 1.50\n"
    assert kinds(device) == expected
    for finding in findings(device):
        assert "limit is 1" in finding.message
        assert finding.sites[0].line == file.line("assert")


@pytest.mark.parametrize(
    ("how", "mark", "words"),
    [
        (1, "segfault", "bad pointer, 0x10"),
        (2, "exit", r"exit\(0\)"),
        (3, "loop", "endless loop"),
        (6, "circle", "endless loop"),
    ],
)
def test_a_crash_names_core_and_line_and_the_module_recovers(module, file, device, how, mark, words):
    x = np.zeros(1, np.int32)
    module.close()
    before = children()
    with pytest.raises(cpp.Crash, match=f"kernels.cpp:{file.line(mark)}: block 1 on aiv1 .*Misbehave.*{words}"):
        module.Misbehave[2](how, x)
    assert children() == before
    module.Misbehave[2](0, x)
    assert x[0] == 1


def test_dumps_of_tensors_and_pointers(module, device, capfd):
    module.Dump[1](np.arange(16, dtype=np.int16))
    assert capfd.readouterr().out.splitlines()[1::2] == ["[0, 1]", "[4, 5]", "[6, 7]", "64"]


def test_a_tensor_over_the_stack_is_reported(module, file, device):
    module.Misbehave[2](5, np.zeros(1, np.int32))
    (finding,) = findings(device)
    assert (finding.kind, finding.sites[0].line) == ("out-of-bounds", file.line("stack"))


def test_a_launcher_queues_on_the_stream_that_it_is_given(module, device):
    stream, x = device.create_stream(), device.to_device(np.ones(64, np.float32))
    assert module.Twice(stream, x) == 2
    assert [launch.stream for launch in device.launches] == [stream, stream]
    assert not stream.query()
    np.testing.assert_array_equal(x.numpy(), 4)


def test_a_kernel_can_be_pickled(module, device):
    x = np.ones(64, np.float32)
    pickle.loads(pickle.dumps(module["Double<float>"]))[1](x, True)
    np.testing.assert_array_equal(x, 2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((np.zeros(5),), r"takes 6 arguments \(out, a, b, c, d, pair\), not 1"),
        ((np.zeros(5, np.float32), 0, 0, 0, 0, bytes(16)), "out of Scalars points to float64, but is given float32"),
        ((3, 0, 0, 0, 0, bytes(16)), "out of Scalars is a pointer"),
        ((None, 128, 0, 0, 0, bytes(16)), "a of Scalars is a whole number from -128 to 127"),
        ((None, 0, 1.5, 0, 0, bytes(16)), "b of Scalars is a whole number"),
        ((None, 0, 0, "1", 0, bytes(16)), "c of Scalars is a float16"),
        ((None, 0, 0, 0, 0, bytes(24)), "struct of 16 bytes, but is given 24"),
    ],
)
def test_bad_arguments_are_refused(module, device, arguments, words):
    with pytest.raises(host.UsageError, match=words):
        module.Scalars[1](*arguments)


def test_an_unknown_kernel_lists_the_known(module):
    with pytest.raises(AttributeError, match=r"QueueAdd.*instantiate"):
        module.Double  # noqa: B018


def test_the_patience_of_a_run_overrules_that_of_a_module(file):
    with (
        settings.applied(settings.Settings(patience_seconds=1)),
        host.Device(),
        file.load(instantiate=["Double<float>", "Double<half>"], patience_seconds=3600) as module,
        pytest.raises(cpp.Crash, match="endless loop"),
    ):
        module.Misbehave[2](3, np.zeros(1, np.int32))
