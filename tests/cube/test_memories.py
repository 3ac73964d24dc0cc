"""What a kernel may reserve on a cube core, and what it may touch."""

import numpy as np
import pytest
from cube_support import P, at, cube, put

import ascemu.lang as asc
from ascemu.emulator.diagnostics.errors import NotEmulated
from support import kinds


@pytest.mark.parametrize(
    ("reserved", "offset", "expected"),
    [(7168, 1920, []), (7168, 2048, ["out-of-bounds"]), (7168 + 128, 0, ["capacity"])],
)
def test_the_fixpipe_buffer_is_judged_by_its_use(reserved, offset, expected):
    def kernel(words):
        pipe, buffer = asc.TPipe(), asc.TBuf(P.C2PIPE2GM)
        pipe.init_buffer(buffer, reserved)
        asc.data_copy(buffer.get(asc.uint64)[offset // 8 :], put(P.C1, words, 128), 16)

    assert kinds(cube(kernel, np.zeros(16, np.uint64))) == expected


def test_a_copy_from_l1_to_l0c_is_refused_by_name():
    def kernel():
        asc.data_copy(at(P.CO1), at(P.A1), asc.DataCopyParams(1, 1), asc.DataCopyEnhancedParams())

    with pytest.raises(NotEmulated, match="DataCopy from L1 to L0C"):
        cube(kernel)


@pytest.mark.parametrize(("count", "expected"), [(1, []), (2, ["narrowing"])])
@pytest.mark.parametrize(
    "move",
    [
        lambda x, count: asc.data_copy(at(P.A1), x, asc.DataCopyParams(count, 1, 65536, 0)),
        lambda x, count: asc.data_copy(at(P.A1), x, asc.Nd2NzParams(count, 16, 16, 65536 + 256, 16, 16, 1, 256)),
        lambda x, count: asc.load_data(at(P.A2), x, asc.LoadData2DParams(0, count, 65536 + 1)),
    ],
)
def test_a_stride_that_does_not_fit_matters_only_if_it_is_used(move, count, expected):
    assert kinds(cube(lambda x: move(x, count), np.zeros(512, np.float16))) == expected
