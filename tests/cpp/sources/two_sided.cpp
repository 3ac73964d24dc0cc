#include "kernel_operator.h"

struct Offsets {
    int32_t cube, vector;
};

template <int core>
struct Side;
template <>
struct Side<AscendC::AIC> {
    static constexpr int sign = -1;
};
template <>
struct Side<AscendC::AIV> {
    static constexpr int sign = 1;
};

extern "C" __global__ __mix__(1, 1) void sides(int32_t cubeOnly, __gm__ int32_t* out, Offsets offsets, float vectorOnly)
{
#ifdef __DAV_C220_CUBE__
    out[0] = Side<g_coreType>::sign * (cubeOnly + offsets.cube);
#endif
#ifdef __DAV_C220_VEC__
    out[16] = Side<g_coreType>::sign * (vectorOnly + offsets.vector);
#endif
}
