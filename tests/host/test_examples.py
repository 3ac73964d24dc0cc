import runpy
from pathlib import Path

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from support import kinds

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_three_streams_overlap_and_one_does_not():
    names = runpy.run_path(str(EXAMPLES / "overlap_streams.py"), run_name="__main__")

    def most_at_once(device):
        spans = [*device.launches, *(t for t in device.transfers if t.size_bytes > 1 << 19)]
        return max(sum(other.start <= span.start < other.end for other in spans) for span in spans)

    one, three = names["one"], names["three"]
    assert (most_at_once(one), most_at_once(three)) == (1, 3)
    assert one.now > 1.5 * three.now and one.findings == three.findings == []


def test_the_328_byte_struct_drives_a_kernel(capsys):
    names = runpy.run_path(str(EXAMPLES / "common_tiling.py"), run_name="__main__")
    assert capsys.readouterr().out == "328 bytes of tiling for 40 cores; the last takes 2499 elements\n"
    assert kinds(names["device"]) == []


class Odd(host.Struct, pack=1):
    tag = host.Field(np.int8)
    counts = host.Field(np.int16, length=3)


@pytest.mark.parametrize(("size_bytes", "expected"), [(7, []), (6, ["out-of-bounds"])])
def test_a_struct_by_value_and_from_gm(device, size_bytes, expected):
    seen, struct = [], Odd(tag=-1, counts=[1, 2, 3])

    @asc.jit
    def kernel(by_value, address):
        seen.append((by_value.counts[1], asc.get_tiling_data(Odd, address).counts[1], by_value.tag))
        by_value.tag = 5

    kernel[2](struct, device.to_device(struct.pack()[:size_bytes]))
    struct.counts[1] = 9
    device.synchronize()
    assert seen == [(2, 2, -1)] * 2 and kinds(device) == expected
