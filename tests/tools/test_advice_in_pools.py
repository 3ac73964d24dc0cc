"""A pool has less room than UB, so its buffers draw no advice to add to them.

Advice looks for pools in a kernel's whole file, so this test cannot share one with the others.
"""

import numpy as np
from advice_support import advice_of, queued

import ascemu.lang as asc
from support import launch


def test_a_second_buffer_is_not_advised_where_it_would_overflow_a_pool():
    def kernel(x):
        pipe, part, queue = asc.TPipe(), asc.TBufPool(), asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buf_pool(part, 16384)
        part.init_buffer(queue, 1, 16384)
        for at in range(0, 1 << 16, 4096):
            local = queue.alloc_tensor(asc.float32)
            asc.data_copy(local, x[at:], 4096)
            queue.enque(local)
            local = queue.deque(asc.float32)
            for _ in range(4):
                asc.adds(local, local, 1.0, 4096)
            queue.free_tensor(local)

    assert "single-buffer" in advice_of(queued(buffers=1))
    assert "single-buffer" not in advice_of(launch(kernel, np.ones(1 << 16, np.float32)))
