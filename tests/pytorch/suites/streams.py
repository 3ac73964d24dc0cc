"""Order between streams and with the host. Each hazard has a twin that is repaired."""

import pytest
import torch

BOTH = pytest.mark.parametrize("repaired", [False, True])


@BOTH
def test_an_operator_orders_nothing_but_its_own_stream(repaired, finds):
    side = torch.npu.Stream()
    with finds() if repaired else finds("stream-race", "write", "read"):
        with torch.npu.stream(side):
            x = torch.ones(8, device="npu")  # @write
        assert torch.npu.current_stream() == torch.npu.default_stream() != side
        if repaired:
            torch.npu.current_stream().wait_stream(side)
        x + 1  # @read


@pytest.mark.parametrize(("column", "kind"), [(0, "stream-race"), (1, None)])
def test_views_race_only_where_they_overlap(column, kind, finds):
    x = torch.zeros(4, 2).npu()
    with finds(kind):
        x[:, 0] += 1
        with torch.npu.stream(torch.npu.Stream()):
            x[:, column] += 1


@BOTH
def test_a_tensor_dropped_while_another_stream_uses_it(repaired, finds):
    torch.npu.empty_cache()
    x, side = torch.ones(8).npu(), torch.npu.Stream()
    with finds() if repaired else finds("use-after-free", "use", "reuse"):
        with torch.npu.stream(side):
            x.sum()  # @use
        if repaired:
            x.record_stream(side)
        del x
        torch.zeros(8, device="npu")  # @reuse


@BOTH
def test_reading_a_download_before_it_is_over(repaired, finds):
    with finds() if repaired else finds("stream-race", "start", "early"):
        x = torch.ones(8).npu().to("cpu", non_blocking=True)  # @start
        assert x.is_pinned()
        if repaired:
            torch.npu.current_stream().record_event().synchronize()
        assert (x == 1).all() == repaired  # @early


@BOTH
def test_changing_an_upload_before_it_is_over(repaired, finds):
    pinned = torch.ones(8).pin_memory()
    with finds() if repaired else finds("stream-race", "upload", "change"):
        x = pinned.npu(non_blocking=True) + 1  # @upload
        if repaired:
            torch.npu.synchronize()
        pinned.zero_()  # @change
        assert x.tolist() == [2] * 8


def test_a_pinned_temporary_outlasts_its_copy(finds):
    with finds():
        copies = [torch.full((8,), n).pin_memory().npu(non_blocking=True) for n in range(3)]
        assert [x[7].item() for x in copies] == [0, 1, 2]


def test_events_time_the_device_and_say_what_they_leave_out(finds, ascemu_npu):
    start, middle, end = (torch.npu.Event(enable_timing=True) for _ in range(3))
    x = torch.ones(1 << 16).npu()
    with finds():
        start.record(), x.clone(), middle.record(), x + 1, end.record(), end.synchronize()
        copy = ascemu_npu.transfers[-1]
        assert start.elapsed_time(middle) == pytest.approx((copy.end - copy.start) / ascemu_npu.chip.mhz / 1000)
    with finds("not-modelled"):
        assert middle.elapsed_time(end) == 0
