"""What the tests of advice share."""

import numpy as np

import ascemu.lang as asc
from ascemu.tools.advice import Study, advise
from ascemu.tools.record import LaunchRecord
from support import launch

X = np.ones(1 << 18, np.float32)


def queued(tile=4096, buffers=2, barrier=False, total=1 << 16, work=4):
    def kernel(x):
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buffer(queue, buffers, 4 * tile)
        for at in range(0, total, tile):
            local = queue.alloc_tensor(asc.float32)
            asc.data_copy(local, x[at:], tile)
            queue.enque(local)
            local = queue.deque(asc.float32)
            for _ in range(work):
                asc.adds(local, local, 1.0, tile)
            queue.free_tensor(local)
            if barrier:
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    return launch(kernel, X)


def advice_of(run):
    return {advice.kind: advice for advice in advise(Study(LaunchRecord.of(run)))}
