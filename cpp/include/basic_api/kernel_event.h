// Events between pipes, and the memories and events that positions stand for.
#pragma once
#include "kernel_macros.h"
#include "kernel_tensor.h"

namespace AscendC {

__ASCEMU_ENUM(HardEvent, uint8_t, lang.HardEvent);
__ASCEMU_ENUM(MemDsbT, uint8_t, lang.MemDsbT);
constexpr TEventID INVALID_TEVENTID = -1;

constexpr Hardware GetPhyType(TPosition pos)
{
    switch (pos) {
    case TPosition::GM: case TPosition::CO2: return Hardware::GM;
    case TPosition::A1: case TPosition::B1: case TPosition::C1: case TPosition::TSCM: return Hardware::L1;
    case TPosition::A2: return Hardware::L0A;
    case TPosition::B2: return Hardware::L0B;
    case TPosition::CO1: return Hardware::L0C;
    case TPosition::C2: return Hardware::BIAS;
    case TPosition::C2PIPE2GM: return Hardware::FIXBUF;
    default: return Hardware::UB;
    }
}

// Where the buffers of a queue between two positions lie.
constexpr TPosition GetPosition(TPosition src, TPosition dst) { return GetPhyType(dst) == Hardware::GM ? src : dst; }
constexpr Hardware GetBufferPos(TPosition src, TPosition dst) { return GetPhyType(GetPosition(src, dst)); }

// One end of the route that a TQue at a position stands for.
constexpr TPosition GetBufferLogicPos(TPosition pos, bool isSrc)
{
    using P = TPosition;
    switch (pos) {
    case P::A1: case P::B1: case P::C1: case P::VECIN: return isSrc ? P::GM : pos;
    case P::A2: return isSrc ? P::A1 : pos;
    case P::B2: case P::C2PIPE2GM: return isSrc ? P::B1 : pos;
    case P::C2: return isSrc ? P::C1 : pos;
    case P::CO1: return isSrc ? pos : P::CO2;
    case P::CO2: case P::VECOUT: return isSrc ? pos : P::GM;
    case P::SPM: return isSrc ? P::VECOUT : P::GM;
    default: return P::MAX;
    }
}

}  // namespace AscendC
