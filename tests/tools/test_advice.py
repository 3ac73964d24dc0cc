"""Each kind of advice: a kernel that draws it, and a twin that has taken it and is that much faster."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu.tools.advice import Study, advise
from ascemu.tools.record import LaunchRecord
from support import E, fence, launch, ub

X = np.ones(1 << 17, np.float32)


def queued(tile=4096, buffers=2, blocks=1, barrier=False, total=1 << 16, extra=0):
    def kernel(x):
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buffer(queue, buffers, 4 * tile)
        for _ in range(total // tile // blocks + extra * (blocks - 1 if asc.get_block_idx() == 0 else -1)):
            local = queue.alloc_tensor(asc.float32)
            asc.data_copy(local, x, tile)
            queue.enque(local)
            local = queue.deque(asc.float32)
            for _ in range(4):
                asc.adds(local, local, 1.0, tile)
            queue.free_tensor(local)
            if barrier:
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    return launch(kernel, X, blocks=blocks)


def alternating(own_flags):
    def kernel(x):
        buffers = ub(asc.float32, 4096, 4096)
        for tile in range(16):
            if tile >= 1 + own_flags:
                asc.wait_flag(E.V_MTE2, tile % 2 * own_flags)
            asc.data_copy(buffers[tile % 2], x, 4096)
            fence(E.MTE2_V)
            for _ in range(4):
                asc.adds(buffers[tile % 2], buffers[tile % 2], 1.0, 4096)
            if tile < 15 - own_flags:
                asc.set_flag(E.V_MTE2, tile % 2 * own_flags)

    return launch(kernel, X)


def preloaded(wide):
    def kernel(x):
        local = ub(asc.float32, 32768)
        for at in range(0, 32768, 2048):
            asc.data_copy(local[at:], x[at:], 2048)
            if wide:
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            else:
                fence(E.MTE2_V)
            asc.adds(local[at:], local[at:], 1.0, 2048)

    return launch(kernel, X)


def rows(length):
    def kernel(x):
        asc.data_copy(ub(asc.float32, 16384), x, asc.DataCopyParams(2048 // length, length, length, 0))

    return launch(kernel, X)


def filled(by_scalar):
    def kernel():
        local = ub(asc.float32, 256)
        for index in range(256 * by_scalar):
            local.set_value(index, 1.0)
        if not by_scalar:
            asc.duplicate(local, 1.0, 256)

    return launch(kernel)


def padded(padding):
    def kernel():
        local = ub(asc.float32, 32768)
        asc.duplicate(local, 1.0, 16384)
        for _ in range(20):
            asc.add(local[16384 + 64], local, local[4096 + padding // 4], 4096)

    return launch(kernel)


CASES = {
    "bank-conflicts": (lambda: padded(0), lambda: padded(256), "asc.add(", "256 bytes of padding"),
    "small-tiles": (lambda: queued(tile=256), lambda: queued(tile=8192), "asc.data_copy(", "32 times as long"),
    "single-buffer": (lambda: queued(buffers=1), queued, "init_buffer", "use 2 buffers"),
    "more-buffers": (queued, lambda: queued(buffers=3), "init_buffer", "use 3 buffers"),
    "no-overlap": (lambda: alternating(0), lambda: alternating(1), "wait_flag(E.V_MTE2", "one tile earlier"),
    "needless-barrier": (lambda: queued(barrier=True), queued, "pipe_barrier", "delete it"),
    "wide-barrier": (lambda: preloaded(True), lambda: preloaded(False), "pipe_barrier", "a wait of MTE2_V"),
    "short-copies": (lambda: rows(1), lambda: rows(16), "asc.data_copy(", "2,048 rows of 32 bytes"),
    "scalar-loop": (lambda: filled(True), lambda: filled(False), "set_value", "vector instruction"),
    "idle-cores": (queued, lambda: queued(blocks=4), "host.Launch", "blocks"),
    "launch-overhead": (
        lambda: queued(blocks=32, tile=1024),
        lambda: queued(blocks=8, tile=1024),
        "host.Launch",
        "blocks",
    ),
    "uneven-cores": (lambda: queued(blocks=4, extra=2), lambda: queued(blocks=4), "host.Launch", "equal shares"),
}


def advice_of(run):
    return {advice.kind: advice for advice in advise(Study(LaunchRecord.of(run)))}


@pytest.mark.parametrize("kind", CASES)
def test_advice_names_the_line_and_forecasts_the_saving(kind):
    slow, fast, text, words = CASES[kind]
    before, after = slow(), fast()
    advice = advice_of(before)[kind]
    site, change = advice.lines[0]
    assert text in site.text and words in change
    assert advice.cycles == pytest.approx((before.task_us - after.task_us) * before.trace.chip.mhz, rel=0.25)
    assert kind not in advice_of(after) or advice_of(after)[kind].cycles < advice.cycles / 3


def test_a_second_buffer_that_does_not_fit_is_said_not_to():
    assert "no room" in advice_of(queued(tile=32768, buffers=1, total=1 << 18))["single-buffer"].message
    assert "no room" not in advice_of(queued(tile=16384, buffers=1, total=1 << 18))["single-buffer"].message


def test_barriers_inside_other_calls_are_not_the_users_to_delete():
    def kernel(x):
        for at in range(0, 4096, 512):
            asc.data_copy(ub(asc.float32, 4096)[at:], x, 512)
            asc.sync_all()

    assert not {"needless-barrier", "wide-barrier"} & set(advice_of(launch(kernel, X)))
