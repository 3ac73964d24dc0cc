"""Every other check within one core, each with a near twin that is silent."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from support import E, fence, findings, kinds, launch, marks, only, ub

F32, POS = asc.float32, asc.TPosition


def queue(buffers=1, depth=1, position=POS.VECIN):
    made = asc.TQue(position, depth)
    asc.TPipe().init_buffer(made, buffers, 32)
    return made


def empty_deque(bad):
    q = queue()
    bad or q.enque(q.alloc_tensor(F32))
    q.free_tensor(q.deque(F32))


def full_enque(bad):
    q = queue(2, 1 if bad else 2)
    q.enque(q.alloc_tensor(F32)), q.enque(q.alloc_tensor(F32))
    q.free_tensor(q.deque(F32)), q.free_tensor(q.deque(F32))


def forgotten_free(bad):
    q = queue(2)
    for _ in range(3):
        tensor = q.alloc_tensor(F32)
        bad or q.free_tensor(tensor)


def never_freed(bad):
    q = queue()
    tensor = q.alloc_tensor(F32)
    bad or q.free_tensor(tensor)


def double_free(bad):
    q = queue()
    tensor = q.alloc_tensor(F32)
    for _ in range(1 + bad):
        q.free_tensor(tensor)


def wrong_queue(bad):
    q, other = queue(), asc.TQue(POS.VECOUT, 1)
    asc.get_tpipe_ptr().init_buffer(other, 1, 32)
    (other if bad else q).free_tensor(q.alloc_tensor(F32))


def no_init_buffer(bad):
    q = asc.TQue(POS.VECIN, 1) if bad else queue()
    q.free_tensor(q.alloc_tensor(F32))


def used_after_free(bad):
    q = queue()
    tensor = q.alloc_tensor(F32)
    bad or asc.duplicate(tensor, 0, 8)
    q.free_tensor(tensor)
    bad and asc.duplicate(tensor, 0, 8)


def used_while_queued(bad):
    q = queue()
    q.enque(tensor := q.alloc_tensor(F32))
    bad and asc.duplicate(tensor, 0, 8)
    q.free_tensor(q.deque(F32))


def used_after_pool_reset(bad):
    pipe, pool, buffer = asc.TPipe(), asc.TBufPool(), asc.TBuf()
    pipe.init_buf_pool(pool, 64)
    pool.init_buffer(buffer, 64)
    bad and pool.reset()
    asc.duplicate(buffer.get(F32), 0, 8)


def pool_too_small(bad):
    pipe, pool = asc.TPipe(), asc.TBufPool()
    pipe.init_buf_pool(pool, 64)
    pool.init_buffer(asc.TQue(POS.VECIN, 1), 2 + bad, 32)


def too_many_buffers(bad):
    pipe = asc.TPipe()
    for _ in range(64 + bad):
        pipe.init_buffer(asc.TBuf(), 32)


def set_twice(bad):
    asc.set_flag(E.V_MTE2, 0), asc.set_flag(E.V_MTE2, 1 - bad)
    asc.wait_flag(E.V_MTE2, 0), asc.wait_flag(E.V_MTE2, 1 - bad)


def set_left_over(bad):
    asc.set_flag(E.V_MTE2, 0)
    bad or asc.wait_flag(E.V_MTE2, 0)


def wait_for_nothing(bad):
    asc.set_flag(E.MTE2_V, 0), asc.wait_flag(E.MTE2_V, 0)
    bad and asc.wait_flag(E.MTE2_V, 0)


def scalar_waits_before_its_set(bad):
    for call in (asc.wait_flag, asc.set_flag)[:: 1 if bad else -1]:
        call(E.V_S, 0)


def scalar_reads_held_work(bad):
    a = ub(F32, 8)
    asc.wait_flag(E.MTE2_V, 0)
    asc.duplicate(a, 1, 8)
    bad and a.get_value(0)
    asc.set_flag(E.MTE2_V, 0)
    a.get_value(0)


def atomic_left_on(bad):
    asc.set_atomic_add(F32)
    bad or asc.set_atomic_none()


def event_id_out_of_range(bad):
    asc.set_flag(E.V_MTE2, 7 + bad), asc.wait_flag(E.V_MTE2, 7)


def barrier_on_scalar(bad):
    asc.pipe_barrier(asc.PipeID.PIPE_S if bad else asc.PipeID.PIPE_V)


def past_the_end_of_ub(bad):
    asc.duplicate(asc.LocalTensor(F32, POS.VECIN, 196608 - 32, 8), 0, 8 + bad)


def before_a_tensor(bad):
    asc.duplicate(ub(F32, 8, 8)[1][-8 * bad], 0, 8)


def scalar_past_a_tensor(bad):
    ub(F32, 8, 8)[0].set_value(7 + bad, 0)


def into_a_neighbour_in_one_tbuf(bad):
    buffer = asc.TBuf()
    asc.TPipe().init_buffer(buffer, 256)
    first, _ = buffer.get_with_offset(8, 0, F32), buffer.get_with_offset(8, 32, F32)
    asc.duplicate(first, 0, 8 + bad)


def scalar_reads_garbage(bad):
    a = ub(F32, 8)
    a.set_value(0, 1)
    a.get_value(bad)


def unbound_tensor(bad):
    asc.duplicate(asc.LocalTensor(F32) if bad else ub(F32, 8), 0, 8)


def mixed_types(bad):
    a = ub(F32, 16)
    asc.duplicate(a, 0, 8)
    asc.data_copy(a[8].reinterpret_cast(asc.int16 if bad else F32), a, 8)


CASES = {
    "queue-misuse": [
        empty_deque,
        full_enque,
        forgotten_free,
        double_free,
        wrong_queue,
        no_init_buffer,
        used_while_queued,
    ],
    "leak": [never_freed],
    "use-after-free": [used_after_free, used_after_pool_reset],
    "capacity": [pool_too_small, too_many_buffers],
    "flag-misuse": [set_twice, set_left_over],
    "deadlock": [wait_for_nothing, scalar_waits_before_its_set, scalar_reads_held_work],
    "leftover-state": [atomic_left_on],
    "bad-argument": [event_id_out_of_range, barrier_on_scalar, unbound_tensor, mixed_types],
    "out-of-bounds": [past_the_end_of_ub, before_a_tensor, scalar_past_a_tensor, into_a_neighbour_in_one_tbuf],
    "uninitialized": [scalar_reads_garbage],
}


@pytest.mark.parametrize(("kind", "case"), [(kind, case) for kind, cases in CASES.items() for case in cases])
def test_twins(kind, case, device):
    launch(lambda: case(0), blocks=2, device=device)
    assert kinds(device) == []
    launch(lambda: case(1), blocks=2, device=device)
    (finding,) = findings(device)
    assert finding.kind == kind and finding.sites[0].file in (__file__, fence.__code__.co_filename)
    before = finding.count
    launch(lambda: case(0), blocks=2, device=device)
    assert findings(device) == [finding] and finding.count == before, "the device is usable afterwards"


@pytest.mark.parametrize(("count", "severity"), [(8, None), (24, "warning"), (32, "error")])
def test_a_load_past_an_allocation_is_harmless_within_its_padding(count, severity):
    result = launch(lambda x: asc.data_copy(ub(F32, 32), x, count), np.ones(9, np.float32))
    assert [(f.kind, f.severity) for f in findings(result)] == ([("out-of-bounds", severity)] if severity else [])


def test_a_store_past_an_allocation_is_dropped():
    def kernel(z):
        a = ub(F32, 16)
        asc.duplicate(a, 3, 16)
        fence()
        asc.data_copy(z[-4], a, 16)

    z = np.zeros(10, np.float32)
    assert "16 bytes before its start" in only(launch(kernel, z), "out-of-bounds").message
    assert (z == 3).all()


@pytest.mark.parametrize("written", [True, False])
def test_unwritten_gm_is_followed_across_launches(written, device):
    workspace = device.empty(16, np.float32)

    def produce(w):
        a = ub(F32, 16)
        asc.duplicate(a, 1, 16)
        fence()
        asc.data_copy(w, a, 16 if written else 8)

    def consume(w, z):
        a = ub(F32, 16)
        asc.data_copy(a, w, 16)  # load
        fence()
        asc.data_copy(z, a, 16)  # store

    launch(produce, workspace, device=device)
    launch(consume, workspace, np.zeros(16, np.float32), device=device)
    assert kinds(device) == ([] if written else ["uninitialized"])
    if not written:
        assert marks(only(device, "uninitialized")) == ["store", "load"]
        assert "argument w, within bytes [32, 64)" in only(device, "uninitialized").message
        partial = only(device, "unwritten-output")
        assert partial.severity == "note" and "writes 32 of the 64 bytes of argument w" in partial.message


@pytest.mark.parametrize("zeroed", [True, False])
def test_atomics_onto_unwritten_gm(zeroed, device):
    def kernel(z):
        a = ub(F32, 8)
        asc.duplicate(a, 1, 8)
        fence()
        asc.set_atomic_add(F32)
        asc.data_copy(z, a, 8)
        asc.set_atomic_none()

    launch(kernel, np.zeros(8, np.float32) if zeroed else device.empty(8, np.float32), device=device)
    assert kinds(device) == ([] if zeroed else ["uninitialized"])


def test_a_deadlock_says_who_waits_for_what_and_keeps_its_trace():
    def kernel():
        asc.duplicate(ub(F32, 8), 0, 8)
        asc.wait_flag(E.MTE2_V, 0)  # vector
        asc.wait_flag(E.V_MTE2, 0)  # load
        asc.set_flag(E.MTE2_V, 0)
        asc.set_flag(E.V_MTE2, 0)

    result = launch(kernel, blocks=50)
    finding = only(result, "deadlock")
    assert marks(finding) == ["vector", "load"]
    assert "47 more alike" in finding.message and "MTE2 never reaches its set" in finding.message
    names = [result.trace.operations[code].name for code in result.trace.blocks[0].rows["code"]]
    assert names == ["Duplicate", "WaitFlag MTE2_V 0", "WaitFlag V_MTE2 0"]


def racy():
    a = ub(F32, 8)
    asc.duplicate(a, 0, 8)
    a.get_value(0)


def reviewed():
    a = ub(F32, 8)
    asc.duplicate(a, 0, 8)
    a.get_value(0)  # ascemu: ignore[race]
    a.get_value(0)  # ascemu: ignore[leak]


LINE = racy.__code__.co_firstlineno + 3


@pytest.mark.parametrize(
    ("rule", "muted"),
    [
        ("race", True),
        ("leak", False),
        (f"test_misuse.py:{LINE}", True),
        (f"race@checks/test_misuse.py:{LINE}", True),
        (f"leak@test_misuse.py:{LINE}", False),
        (f"test_misuse.py:{LINE + 1}", False),
    ],
)
def test_suppression_by_kind_or_line(rule, muted):
    result = launch(racy, device=host.Device(collect=True, suppress=[rule]), auto_sync=False)
    assert kinds(result) == ([] if muted else ["race"])


def test_suppression_by_comment():
    assert marks(only(launch(reviewed, auto_sync=False), "race"))[1] == "ascemu: ignore[leak]"


def test_an_error_raises_at_each_synchronise_that_follows_it():
    device = host.Device()
    for count in (1, 2):
        with pytest.raises(host.FindingsError, match=f"test_misuse.py:{LINE}") as raised:
            launch(racy, device=device, auto_sync=False)
        assert [finding.count for finding in raised.value.findings] == [count]
        launch(racy, device=device)


@pytest.mark.parametrize("by_scalar", [True, False])
def test_a_block_cannot_count_on_what_an_earlier_one_left(by_scalar, device):
    def far():
        return asc.LocalTensor(F32, POS.VECIN, 100_000, 8)

    for _ in range(2):
        launch(lambda: far().set_value(0, 1) if by_scalar else asc.duplicate(far(), 1, 8), device=device)
    launch(lambda: far().get_value(0), device=device)
    assert kinds(device) == ["uninitialized"]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [("sbwsw", []), ("sbsww", ["warning"]), ("ssbww", ["error"]), ("sssww", ["error"]), ("ss", ["error"])],
)
def test_a_second_set_is_a_warning_only_if_a_wait_follows_at_once(steps, expected):
    def kernel():
        for step in steps:
            fence() if step == "b" else (asc.set_flag if step == "s" else asc.wait_flag)(E.V_MTE2, 0)

    twice = [f.severity for f in findings(launch(kernel)) if "twice" in f.message]
    assert twice == expected
