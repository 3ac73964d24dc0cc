#include "gtest/gtest.h"
#ifdef __CCE_KT_TEST__
#include "tikicpulib.h"
#endif
#include "tiling_case_executor.h"

extern "C" __global__ __aicore__ void axpy(GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR);

// Three times {0, 1, 2, 3}. The workspace has no room for the system.
// Unless it is `tiled`, the bias is left as GmAlloc gave it.
static float Last(bool tiled = false)
{
    auto floats = [](int count) { return static_cast<float*>(AscendC::GmAlloc(count * sizeof(float))); };
    float *x = floats(4), *alpha = floats(1), *y = floats(4), *workspace = floats(4);
    auto* tiling = static_cast<Sizes*>(AscendC::GmAlloc(sizeof(Sizes)));
    for (int i = 0; i < 4; ++i) x[i] = i;
    *alpha = 3;
    if (tiled) EXPECT_TRUE(Tile(4, 2, 0.5f, 20, tiling));
    else tiling->count = 4;
    ICPU_RUN_KF(axpy, 1, (uint8_t*)x, (uint8_t*)alpha, nullptr, (uint8_t*)y, (uint8_t*)workspace, (uint8_t*)tiling);
    EXPECT_EQ(workspace[3], 9);
    return y[3];
}

TEST(Axpy, Right) { EXPECT_EQ(Last(), 9); }
TEST(Axpy, Wrong) { EXPECT_EQ(Last(), 10); }
TEST(Axpy, Tiled) { EXPECT_EQ(Last(true), 29.5); }
TEST(Axpy, Miscounted) { EXPECT_FALSE(Tile(4, 1, 0.5f, 20, nullptr)); }
