"""Forks and threads get right results or a refusal."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.host import settings
from ascemu.kernels.add import add, launch_add

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def in_a_fork(function):
    """What a function returns, or raises, in a forked process."""

    def child():
        try:
            sender.send(function())
        except Exception as error:
            sender.send(f"{type(error).__name__}: {error}")

    receiver, sender = multiprocessing.Pipe(False)
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    sender.close()
    result = receiver.recv()
    process.join()
    return result


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_a_fork_has_a_default_device_of_its_own():
    def work():
        device = host.current_device()
        kept = [device.to_device(np.full(64, 9, np.float32)) for _ in range(3)]
        return device.chip.name, add(kept[0].numpy(), kept[1].numpy()).tolist()

    with settings.applied(settings.Settings()) as active:
        parent = active.default_device = host.Device("Ascend910B4")
        x = parent.to_device(np.ones(64, np.float32))
        before = parent.machine.arena.bytes[x.address : x.address + (4 << 20)].copy()
        assert in_a_fork(work) == ("Ascend910B4", [18] * 64)
        assert np.array_equal(parent.machine.arena.bytes[x.address : x.address + (4 << 20)], before)


@pytest.mark.parametrize(
    "use",
    [
        lambda device, x, h: x.numpy(),
        lambda device, x, h: x.free(),
        lambda device, x, h: h.__setitem__(0, 5),
        lambda device, x, h: h[0],
        lambda device, x, h: device.empty(8, np.int8),
        lambda device, x, h: device.default_stream.memset(x, 0),
        lambda device, x, h: launch_add(x, x, x, device.default_stream),
        lambda device, x, h: add(np.ones(8, np.float32), np.ones(8, np.float32)),
    ],
)
def test_a_fork_is_refused_its_parents_device(device, use):
    x, h = device.to_device(np.ones(64, np.float32)), device.pinned(1, np.int32)
    h[0] = 1
    refusal = in_a_fork(lambda: use(device, x, h))
    assert refusal.startswith("UsageError: test_forks_and_threads.py:") and "before the process forked" in refusal
    assert x.numpy().tolist() == [1] * 64 and h[0] == 1


def test_a_fork_raises_the_errors_that_nobody_would_collect():
    def work():
        device = host.current_device()
        launch_add(*(device.empty(64, np.float32) for _ in range(3)), device.default_stream)
        device.synchronize()

    with settings.applied(settings.Settings(collect=True)):
        work()
        assert in_a_fork(work).startswith("FindingsError")


@pytest.mark.parametrize("own_device", [False, True])
def test_threads_add_rightly(device, eager_switching, own_device):
    def work(number):
        x = np.full(512, number, np.float32)
        if not own_device:
            return add(x, x, cores=2)[-1], host.current_device() is device
        with host.Device() as own:
            return add(x, x, cores=2)[-1], host.current_device() is own

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(24))) == [(2 * number, True) for number in range(24)]
    assert not device.findings


def test_threads_share_a_device_with_a_stream_each(device, eager_switching):
    def work(number):
        stream, x = device.create_stream(), device.to_device(np.full(2048, number, np.float32))
        z = device.empty(2048, np.float32)
        launch_add(x, x, z, stream, cores=2)
        stream.synchronize()
        return set(z.numpy())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(16))) == [{2 * number} for number in range(16)]
    assert not device.findings


def test_a_thread_never_takes_the_device_that_another_has_entered(device):
    entered, done = threading.Event(), threading.Event()

    def hold():
        with host.Device():
            entered.set()
            done.wait()

    with ThreadPoolExecutor(2) as pool:
        pool.submit(hold)
        entered.wait()
        seen = [host.current_device(), pool.submit(host.current_device).result()]
        done.set()
    assert seen == [device, device]


@pytest.mark.parametrize("finished", [False, True])
def test_a_kernel_cannot_change_threads_part_way(device, finished):
    def slow(block):
        for _ in range(2000):
            asc.get_system_cycle()

    host.Launch(device.default_stream, "slow", slow, 1)
    while not device.machine.running:
        device.default_stream.query()
    if finished:
        device.synchronize()
    with ThreadPoolExecutor(1) as pool:
        error = pool.submit(device.synchronize).exception()
    assert error is None if finished else "part-way through in another thread" in str(error)
