"""What unwritten GM and pinned memory hold, and how their bytes are followed."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.host import settings
from support import E, fence, findings, launch, ub

MODES = [("poison", "error", -1), ("zero", "warning", 0)]


def through_ub(x, z):
    local = ub(asc.int32, 16)
    asc.data_copy(local, x, 16)
    fence(E.MTE2_MTE3)
    asc.data_copy(z, local, 16)


def verdicts(device):
    return [(finding.kind, finding.severity) for finding in findings(device)]


def copied(device, x):
    z = np.full(16, 7, np.int32)
    launch(through_ub, x, z, device=device)
    return z.tolist()


@pytest.mark.parametrize(("mode", "severity", "fresh"), MODES)
@pytest.mark.parametrize("on_stream", [False, True])
@pytest.mark.parametrize("count", [12, 16])
def test_an_upload_carries_what_pinned_memory_lacks(mode, severity, fresh, on_stream, count):
    device = host.Device(collect=True, fresh_memory=mode)
    source, x = device.pinned(16, np.int32), device.to_device(np.ones(16, np.int32))
    source[:count] = fresh  # a written value may look like fresh memory
    (device.default_stream if on_stream else device).copy(x, source)
    assert copied(device, x) == [fresh] * 16
    assert verdicts(device) == [("uninitialized", severity)] * (count < 16)
    assert all("[48, 64)" in f.message and "a source that was not all written" in f.message for f in findings(device))


@pytest.mark.parametrize(
    ("fill", "is_whole"),
    [
        (lambda device, h: h.__setitem__(slice(None, None, 2), 1), False),
        (lambda device, h: [h.__setitem__(slice(i, None, 2), 1) for i in (0, 1)], True),
        (lambda device, h: [h.__setitem__(i, 1) for i in range(16)], True),
        (lambda device, h: h.__setitem__(np.zeros(16, bool), 1), False),
        (lambda device, h: h.view([("a", "i4"), ("b", "i4")]).__setitem__(["a", "b"], (1, 1)), True),
        (lambda device, h: np.add(np.zeros(16, np.int32), 1, out=h), True),
        (lambda device, h: device.memset(h, 255), True),
        (lambda device, h: device.copy(h, device.to_device(np.full(16, -1, np.int32))), True),
        (lambda device, h: device.copy(h, device.pinned(16, np.int32)), False),
    ],
)
def test_each_way_to_write_pinned_memory_counts(device, fill, is_whole):
    source, x = device.pinned(16, np.int32), device.empty(16, np.int32)
    fill(device, source)
    device.copy(x, source)
    copied(device, x)
    assert verdicts(device) == ([] if is_whole else [("uninitialized", "error")])


def test_an_unwritten_tail_that_no_kernel_reads_is_silent(device):
    source, x = device.pinned(32, np.int32), device.empty(32, np.int32)
    source[:16] = 5
    device.copy(x, source)
    assert (copied(device, x), verdicts(device)) == ([5] * 16, [])


@pytest.mark.parametrize(("mode", "severity", "fresh"), MODES)
def test_a_scalar_and_an_atomic_read_fresh_gm(mode, severity, fresh):
    def kernel(x, z):
        z.set_value(0, x.get_value(0))
        local = ub(asc.int32, 8)
        asc.duplicate(local, 3, 8)
        fence(E.V_MTE3)
        asc.set_atomic_add(asc.int32)
        asc.data_copy(x[16:], local, 8)
        asc.set_atomic_none()

    device = host.Device(collect=True, fresh_memory=mode)
    x, z = device.empty(24, np.int32), np.ones(1, np.int32)
    launch(kernel, x, z, device=device)
    assert verdicts(device) == [("uninitialized", severity)] * 2
    assert (z[0], x[16:].numpy().tolist()) == (fresh, [fresh + 3] * 8)


@pytest.mark.parametrize(("fills_ub", "severity"), [(True, "warning"), (False, "error")])
def test_zeroed_gm_does_not_excuse_unwritten_ub(fills_ub, severity):
    def kernel(x, z):
        a, b = ub(asc.int32, 16, 16)
        if fills_ub:
            asc.duplicate(a, 1, 16)
        asc.adds(a, a, 0, 16)
        asc.data_copy(b, x, 16)
        fence()
        asc.add(a, a, b, 16)
        fence(E.V_MTE3)
        asc.data_copy(z, a, 16)

    device = host.Device(collect=True, fresh_memory="zero")
    launch(kernel, device.empty(16, np.int32), np.ones(16, np.int32), device=device)
    assert verdicts(device) == [("uninitialized", severity)]


def test_zeroed_memory_is_zero_again_after_it_is_reused(tmp_path):
    path = tmp_path / "tiny.toml"
    path.write_text('format = 1\nbase = "Ascend910B1"\nhbm_bytes = 65536\n')
    device = host.Device(path, collect=True, fresh_memory="zero")
    device.to_device(np.ones(8000, np.int64)).free()
    assert not device.empty(8000, np.int64).numpy().any() and not device.pinned(8, np.int64).numpy().any()
    assert verdicts(device) == [("unwritten-output", "warning")]


def test_a_run_overrules_the_program_and_a_bad_choice_is_refused():
    with settings.applied(settings.Settings(fresh_memory="zero")):
        assert host.Device(fresh_memory="poison").pinned(1, np.int32)[0] == 0
    with pytest.raises(host.UsageError, match="'poison' or 'zero', not 'zeros'"):
        host.Device(fresh_memory="zeros")


@pytest.mark.parametrize(("count", "severity"), [(16, "warning"), (8, "error")])
def test_bytes_beyond_zeroed_gm_are_still_garbage(count, severity):
    device = host.Device(collect=True, fresh_memory="zero")
    copied(device, device.empty(count, np.int32))
    assert [pair for pair in verdicts(device) if pair[0] == "uninitialized"] == [("uninitialized", severity)]
