"""Flags and barriers within a core.

A call after which the scalar unit may read through a raw pointer waits until the queued calls have run.
"""

from ascemu import lang
from ascemu.cpp.family import Family

api = Family()
builtin = api.within("")

api.enum("HardEvent", lang.HardEvent, base="uint8_t")
api.enum("MemDsbT", lang.MemDsbT, base="uint8_t")
builtin.enum("pipe_t", lang.PipeID, scoped=False)
builtin.enum("event_t", {f"EVENT_ID{number}": number for number in range(8)}, scoped=False)

_SCALAR = " || ".join(f"event == HardEvent::{event.name}" for event in lang.HardEvent if event.name.endswith("_S"))
api.function("template <HardEvent event> void SetFlag(int32_t id)", lambda id, event: lang.set_flag(event, id))
api.function(
    "template <HardEvent event> void WaitFlag(int32_t id)", lambda id, event: lang.wait_flag(event, id), wait=_SCALAR
)
api.function("template <pipe_t pipe> void PipeBarrier()", lang.pipe_barrier, wait="pipe == PIPE_ALL")
api.function("template <MemDsbT arg0> void DataSyncBarrier()", lang.data_sync_barrier, wait=True)
api.function("void InitSocState()", lang.init_soc_state)

between = api.handle("template <pipe_t src, pipe_t dst> class TQueSync")
between.method("TQueSync()", lang.TQueSync)
between.method("void SetFlag(int32_t id)", lang.TQueSync.set_flag)
between.method("void WaitFlag(int32_t id)", lang.TQueSync.wait_flag, wait="dst == PIPE_S")

# The compiler's own intrinsics, which older kernels call directly.
builtin.function("void pipe_barrier(pipe_t pipe)", lang.pipe_barrier, wait="pipe == PIPE_ALL")
builtin.function("void set_flag(pipe_t src, pipe_t dst, int32_t id)", lambda s, d, id: lang.TQueSync(s, d).set_flag(id))
builtin.function(
    "void wait_flag(pipe_t src, pipe_t dst, int32_t id)",
    lambda s, d, id: lang.TQueSync(s, d).wait_flag(id),
    wait="dst == PIPE_S",
)
