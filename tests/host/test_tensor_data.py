import copy
import random

import numpy as np
import pytest
from host_support import after, only
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from ascemu import host
from support import findings, kinds


def wander(source, stream):
    handle = host.TensorData()
    handle.wander_from(source, stream)
    return handle


class Scene:
    """A block born on stream 0 and wandered to stream 1, in an allocator with room for two."""

    def __init__(self, device, streams=2):
        self.s = [device.create_stream() for _ in range(streams)]
        self.allocator = host.StreamAllocator(self.s, capacity_bytes=2048)
        born = self.allocator.allocate(1024, self.s[0])
        self.handles = [born, wander(born, self.s[1])]
        self.address = born.address
        self.block = born._owner[1]

    def play(self, script):
        """`0` frees that stream's handle, and `1>0` is an event from stream 1 to stream 0."""
        for word in script.split():
            if ">" in word:
                after(*(self.s[int(number)] for number in word.split(">")))
            else:
                self.handles[int(word)].free()
        return self.where()

    def where(self):
        ledger = self.allocator.ledger
        places = [f"cached on {i}" for i, s in enumerate(self.s) if self.block in ledger.cached(s)]
        places += [f"borrowed by {i}" for i, s in enumerate(self.s) if self.block in ledger.borrowed(s)]
        return " and ".join(places) or "unavailable"


def test_1_allocate_and_free_is_a_birth_recycle(device):
    allocator = host.StreamAllocator([device.default_stream])
    handle = allocator.allocate(1000, device.default_stream)
    address, room = handle.address, device.free_bytes
    handle.free()
    assert allocator.allocate(1000, device.default_stream).address == address and device.free_bytes == room


def test_2_a_free_on_one_stream_is_only_a_local_recycle(device):
    scene = Scene(device)
    assert scene.play("0") == "unavailable"
    wandered = scene.handles[1]
    assert (wandered.counts, wandered.address) == ((0, 1), scene.address)
    assert scene.allocator.allocate(1024, scene.s[0]).address != scene.address
    with pytest.raises(host.UsageError, match="not one of this allocator's streams"):
        wander(wandered, device.create_stream())


@pytest.mark.parametrize(
    ("before", "last", "place"),
    [
        ("0 1", "1>0", "cached on 0"),
        ("1 1>0", "0", "cached on 0"),
        ("0 1", "0>1", "borrowed by 1"),
        ("0 0>1", "1", "borrowed by 1"),
    ],
)
def test_3_and_4_an_event_recycles_or_lends(device, before, last, place):
    scene = Scene(device)
    assert (scene.play(before), scene.block.version) == ("unavailable", 0)
    assert (scene.play(last), scene.block.version) == (place, 1)


def test_5_a_borrowed_block_is_the_last_resort_and_goes_home(device):
    scene = Scene(device)
    scene.play("0 1 0>1")
    filler, scene.handles[1] = (scene.allocator.allocate(1024, scene.s[1]) for _ in range(2))
    assert filler.address != scene.address == scene.handles[1].address
    with pytest.raises(host.DeviceOutOfMemory):
        scene.allocator.allocate(1, scene.s[1])
    assert scene.play("1") == "borrowed by 1"
    assert scene.play("1>0") == "cached on 0"


def test_6_a_notice_goes_once_to_each_peer(device):
    scene = Scene(device, 4)
    scene.play("0")
    for event, left in [("0>1", [0, 1, 1]), ("0>2", [0, 0, 1]), ("0>2", [0, 0, 1]), ("0>3", [0, 0, 0])]:
        scene.play(event)
        assert [len(scene.allocator.ledger.notices(scene.s[0], peer)) for peer in scene.s[1:]] == left
    assert all(scene.block.view(stream) == {scene.s[1]} for stream in scene.s)


def test_7_a_borrowed_block_travels_only_towards_its_birth(device):
    scene = Scene(device, 3)
    assert scene.play("0 1 0>1 1>2 2>0 0>1") == "borrowed by 1"
    assert scene.play("1>0") == "cached on 0"


def test_8_a_stale_notice_is_ignored_and_the_others_apply(device):
    scene = Scene(device, 3)
    s, event = scene.s, device.create_event()
    other = scene.allocator.allocate(1024, s[0])
    kept = wander(other, s[2])
    other.free()
    scene.play("0")
    s[0].record(event)
    scene.play("1 1>0")
    again = scene.allocator.allocate(1024, s[0])
    wander(again, s[2]).free()
    assert again.address == scene.address
    s[2].wait(event)
    assert scene.block.view(s[2]) == {s[0]}
    assert kept._owner[1].view(s[2]) == {s[2]}


def test_an_event_carries_no_release_made_after_it_and_cancels_no_later_access(device):
    scene, event = Scene(device), device.create_event()
    scene.play("0")
    scene.s[0].record(event)
    wander(scene.handles[1], scene.s[0]).free()
    scene.s[1].wait(event)
    assert scene.play("1") == "unavailable"
    assert scene.play("0>1") == "borrowed by 1"


def test_share_move_and_drop(device):
    scene, shared = Scene(device), host.TensorData()
    born, wandered = scene.handles
    assert (shared.stream, shared.address, shared.size_bytes, shared.placement) == (None, None, 0, None)
    for _ in range(2):
        shared.share_from(born)
        assert born.counts == (2, 1)
    assert shared.is_shared_with(born) and not shared.is_shared_with(wandered)
    shared.share_from(wandered)
    moved = shared.move()
    assert (born.counts, moved.stream, shared.stream) == ((1, 2), scene.s[1], None)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(moved)
    del moved
    assert born.counts == (1, 1)


def test_a_handle_that_owns_nothing(device):
    pinned = device.pinned(4, np.int32)
    raw = host.TensorData(pinned, device.default_stream)
    raw.free()
    other = wander(raw, device.create_stream())
    assert (other.address, other.size_bytes, other.placement, other.counts) == (
        pinned.address,
        16,
        host.Placement.HOST,
        (),
    )


def twice(handle):
    handle.free()
    handle.free()


def destroyed(stream):
    stream.destroy()
    return stream


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda a, s, h: a.allocate(0, s[0]), "at least 1"),
        (lambda a, s, h: a.allocate(-512, s[0]), "at least 1"),
        (lambda a, s, h: a.allocate(8, a.device.default_stream), "not one of"),
        (lambda a, s, h: a.allocate(8, destroyed(s[2])), "destroyed"),
        (lambda a, s, h: wander(h[0], s[0]), "use share_from"),
        (lambda a, s, h: wander(h[0], 7), "not one of"),
        (lambda a, s, h: wander(h[0], destroyed(s[2])), "destroyed"),
        (lambda a, s, h: h[1].wander_from(h[0], s[2]), "holds a block on stream 2"),
        (lambda a, s, h: h[0].wander_from(h[0], s[1]), "use share_from"),
        (lambda a, s, h: h[1].share_from(host.TensorData()), "is empty"),
        (lambda a, s, h: twice(wander(h[0], s[1])), "already freed at test_tensor_data"),
    ],
)
def test_bad_input_leaves_every_count(device, call, text):
    scene = Scene(device, 3)
    with pytest.raises(host.UsageError, match=text):
        call(scene.allocator, scene.s, scene.handles)
    assert [handle.counts for handle in scene.handles] == [(1, 1, 0)] * 2 and scene.allocator.reserved_bytes == 1024


@pytest.mark.parametrize(("script", "expected"), [("0", ["leak"]), ("0 1", [])])
def test_a_handle_left_at_close_is_a_leak(device, script, expected):
    scene = Scene(device)
    scene.play(script)
    scene.allocator.close()
    assert kinds(device) == expected and scene.allocator.reserved_bytes == 1024 * len(expected)


def test_a_buffer_outlives_its_handle(device):
    scene = Scene(device)
    buffer = scene.handles[0].buffer()
    device.memset(buffer, 0)
    assert findings(device) == []
    scene.handles[0].free()  # free
    device.memset(buffer, 0)  # use
    finding, lines = only(device)
    assert (finding.kind, lines) == ("use-after-free", {"free", "use"})


streams, picks = st.integers(0, 2), st.integers(0, 99)


class RandomUse(RuleBasedStateMachine):
    """Every handle reads its memory on its stream just before it is freed; every allocation writes it.

    The model keeps, as plain sets, which of those touches each stream comes after. The device's own check of streams
    is a second witness.
    """

    def __init__(self):
        super().__init__()
        self.device = host.Device(collect=True)
        self.streams = [self.device.create_stream() for _ in range(3)]
        self.allocator = host.StreamAllocator(self.streams, capacity_bytes=4096)
        self.handles, self.events, self.ready = [], [], {}
        self.touches, self.known = {}, [set(), set(), set()]

    def touch(self, handle):
        token = object()
        self.touches.setdefault(handle.address, set()).add(token)
        self.known[self.streams.index(handle.stream)].add(token)

    @rule(stream=streams, size=st.sampled_from([1, 600, 1024]))
    def allocate(self, stream, size):
        try:
            handle = self.allocator.allocate(size, self.streams[stream])
        except host.DeviceOutOfMemory:
            return
        assert all(handle.address != other.address for other in self.handles)
        assert self.device.scheduler.settled or self.touches.get(handle.address, set()) <= self.known[stream]
        self.touches[handle.address] = set()
        handle.stream.memset(handle.buffer(), 0)
        self.touch(handle)
        self.handles.append(handle)
        self.record(stream)
        self.ready[handle.address] = self.events[-1]

    @precondition(lambda self: self.handles)
    @rule(pick=picks, stream=streams)
    def share_or_wander(self, pick, stream):
        source, handle = self.handles[pick % len(self.handles)], host.TensorData()
        if source.stream is self.streams[stream]:
            handle.share_from(source)
        else:
            handle.wander_from(source, self.streams[stream])
            self.await_event(self.ready[source.address], stream)
        self.handles.append(handle)

    @precondition(lambda self: self.handles)
    @rule(pick=picks)
    def free(self, pick):
        handle = self.handles.pop(pick % len(self.handles))
        handle.stream.copy(self.device.empty(1, np.uint8), handle.buffer()[:1])
        self.touch(handle)
        handle.free()

    @rule(stream=streams)
    def record(self, stream):
        event = self.device.create_event()
        self.streams[stream].record(event)
        self.events.append((event, set(self.known[stream])))

    @precondition(lambda self: self.events)
    @rule(pick=picks, stream=streams)
    def wait(self, pick, stream):
        self.await_event(self.events[-1 - pick % min(len(self.events), 3)], stream)

    def await_event(self, recorded, stream):
        self.streams[stream].wait(recorded[0])
        self.known[stream] |= recorded[1]

    def teardown(self):
        while self.handles:
            self.free(0)
        self.allocator.close()
        assert findings(self.device) == []
        assert self.allocator.reserved_bytes == 0
        assert not any("allocator" in allocation.name for allocation in self.device.machine.gm.live())


def test_a_long_walk_with_few_blocks():
    """Reaches deep states, such as a stream that comes back to a block while news of its leaving is on the way."""
    use, pick = RandomUse(), random.Random(0).randrange
    for _ in range(4000):
        choice = pick(12)
        if not use.handles:
            use.allocate(int(pick(4) == 0), 1024)
        elif choice < 3 and len(use.handles) < 3:
            use.share_or_wander(pick(100), pick(3))
        elif choice < 6:
            use.free(pick(100))
            if not use.handles:
                use.wait(pick(100), 0)
        elif choice < 9:
            use.record(pick(3))
        else:
            use.wait(pick(100), pick(3))
    use.teardown()


TestRandomUse = RandomUse.TestCase
TestRandomUse.settings = settings(max_examples=60, stateful_step_count=50)
