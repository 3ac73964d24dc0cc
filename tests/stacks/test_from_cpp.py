"""Callers in C++, through inlined and template functions."""

import numpy as np

from ascemu import cpp
from ascemu.tools.testing import select
from support import findings

SOURCE = """\
#include "kernel_operator.h"
using namespace AscendC;
template <class T> __aicore__ inline void Store(GlobalTensor<T> g, LocalTensor<T> t)
{
    DataCopy(g, t, 8);
}
__aicore__ inline LocalTensor<float> Take(TBuf<TPosition::VECCALC>& buffer, int index)
{
    return buffer.GetWithOffset<float>(8, 32 * index);
}
extern "C" __global__ __vector__ void k(GM_ADDR y)
{
    GlobalTensor<float> g;
    g.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 512);
    for (int i = 0; i < 3; ++i) {
        LocalTensor<float> ping = Take(buffer, 3 * i);
        LocalTensor<float> pong = Take(buffer, 3 * i + 1);
        LocalTensor<float> spare = Take(buffer, 3 * i + 2);
        Duplicate(ping, 1.0f, 8);
        SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
        WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
        Store(g[24 * i], ping);  // safe
        Duplicate(pong, 2.0f, 8);  // fill
        Store(g[24 * i + 8], pong);  // racy
        Duplicate(spare, 3.0f, 8);
        Store(g[24 * i + 16], spare);  // ascemu: ignore[race] 已审核
    }
}
"""


def line(mark):
    return next(number for number, text in enumerate(SOURCE.splitlines(), 1) if mark in text)


def test_a_race_in_a_shared_function_belongs_to_its_caller(device, tmp_path, cpp_compiler):
    (path := tmp_path / "k.cpp").write_bytes(SOURCE.encode("gbk"))
    launch = cpp.load(path).k[1](np.zeros(72, np.float32))
    (race,) = findings(device)
    store = race.accesses[1]
    assert (race.count, store.tensor, store.iteration, store.site.line) == (3, "pong", 0, line("DataCopy"))
    assert store.site.as_dict()["callers"] == [{"file": str(path), "line": line("// racy"), "function": "k"}]
    assert race.repair == (
        f"SetFlag<V_MTE3> after k.cpp:{line('// fill')}, and WaitFlag<V_MTE3> before k.cpp:{line('// racy')}"
    )
    assert [step.tile for step in select(launch, line="// safe")] == [0, 1, 2]
