// Kernels for a cube core.
#include "kernel_operator.h"
using namespace AscendC;

template <HardEvent event> __aicore__ inline void Fence()
{
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

// c = relu(a b + bias) in half, for a of 20 x 24 and b of 24 x 32.
extern "C" __global__ __cube__ void Dense(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, bool wait)
{
    GlobalTensor<half> aGm, bGm, biasGm, cGm;
    aGm.SetGlobalBuffer((__gm__ half*)a);
    bGm.SetGlobalBuffer((__gm__ half*)b);
    biasGm.SetGlobalBuffer((__gm__ half*)bias);
    cGm.SetGlobalBuffer((__gm__ half*)c);
    LocalTensor<half> a1(TPosition::A1, 0, 1024), b1(TPosition::B1, 2048, 1024), bias1(TPosition::C1, 4096, 32);
    LocalTensor<half> a2(TPosition::A2, 0, 1024), b2(TPosition::B2, 0, 1024);
    LocalTensor<float> bias2(TPosition::C2, 0, 32), sum(TPosition::CO1, 0, 1024);

    DataCopy(a1, aGm, Nd2NzParams(1, 20, 24, 0, 24, 32, 1, 0));
    DataCopy(b1, bGm, Nd2NzParams(1, 24, 32, 0, 32, 32, 1, 0));
    DataCopy(bias1, biasGm, 32);
    Fence<HardEvent::MTE2_MTE1>();
    for (int row = 0; row < 2; ++row) {
        LoadData(a2[row * 512], a1[row * 256], LoadData2DParams(0, 2, 2, 0, 0, false, 0));
    }
    static constexpr IsResetLoad3dConfig fromRegisters = {false, true};
    const uint8_t pads[PAD_SIZE] = {0, 0, 0, 0};
    SetFmatrix(1, 32, pads, FmatrixMode::FMATRIX_LEFT);
    LoadData3DParamsV2<half> whole(pads, 0, 0, 32, 32, 32, 0, 0, 1, 1, 1, 1, 1, 1, false, false, 0);
    LoadData<half, fromRegisters>(b2, b1, whole);
    DataCopy(bias2, bias1, {1, 1, 0, 0});
    Fence<HardEvent::MTE1_M>();
    Mmad(sum, a2, b2, bias2, MmadParams(20, 32, 24, 0, false, false));  // @mmad
    if (wait) {
        Fence<HardEvent::M_FIX>();
    }
    FixpipeParamsV220 out(32, 20, 32, 32, true);
    out.quantPre = QuantMode_t::F322F16;
    static constexpr FixpipeConfig rowMajor = {CO2Layout::ROW_MAJOR, false};
    Fixpipe<half, float, rowMajor>(cGm, sum, out);  // @fixpipe
}

// Two rows of two RGB pixels, as BGR less 1, 2 and 3, with a fourth channel of 7.
extern "C" __global__ __cube__ void Image(GM_ADDR image, GM_ADDR out)
{
    GlobalTensor<uint8_t> imageGm;
    GlobalTensor<half> outGm;
    imageGm.SetGlobalBuffer(image);
    outGm.SetGlobalBuffer((__gm__ half*)out);
    LocalTensor<half> pixels(TPosition::A1, 0, 16);
    AippParams<half> config;
    config.swapParams.isSwapRB = true;
    config.dtcParams = {1, 2, 3};
    config.cPaddingParams = {1, 7};
    SetAippFunctions(imageGm, AippInputFormat::RGB888_U8, config);
    LoadImageToLocal(pixels, {2, 2, 0, 0, 2, 0, 0, 0, 0});
    Fence<HardEvent::MTE2_MTE3>();
    DataCopy(outGm, pixels, DataCopyParams(1, 1, 0, 0), DataCopyEnhancedParams());
}
