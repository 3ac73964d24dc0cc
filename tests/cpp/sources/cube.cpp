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

template <class T> __aicore__ inline GlobalTensor<T> Global(GM_ADDR address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

// The ways out of L0C, which Python knows by number.
enum Exit { BURSTS_TO_ROWS, BURSTS_TO_FRACTALS, BURSTS_WITH_A_SCALE, BURSTS_WITH_SCALES, REGISTERS, NO_COLUMNS };

// c = a b through the internal calls, for a of 16 x 32 and b, given transposed, of 32 x 32.
extern "C" __global__ __aicore__ void Internals(GM_ADDR a, GM_ADDR b, GM_ADDR words, GM_ADDR c, int exit)
{
    LocalTensor<int8_t> a1(TPosition::A1, 0, 512), b1(TPosition::B1, 512, 1024);
    LocalTensor<int8_t> a2(TPosition::A2, 0, 512), b2(TPosition::B2, 0, 1024);
    LocalTensor<uint64_t> scales(TPosition::C1, 2048, 32);
    LocalTensor<int32_t> sum(TPosition::CO1, 0, 512);
    DataCopy(a1, Global<int8_t>(a), 512);
    DataCopy(b1, Global<int8_t>(b), 1024);
    DataCopy(scales, Global<uint64_t>(words), 32);
    PipeBarrier<PIPE_ALL>();
    const uint8_t pads[4] = {0, 0, 0, 0};
    Load3DSetFMatrixCal(1, 16, pads);
    LoadData3DParamsV2Pro whole;
    whole.channelSize = 32;
    whole.extConfig = 16 << 16 | 32;
    LoadDataImpl(a2, a1, whole);
    LoadDataImpl(b2, b1, LoadData2DParams(0, 2, 1, 0, 0, false, 0));
    Fence<HardEvent::MTE1_M>();
    MmadImpl(sum, a2, b2, {16, 32, 32, 0, false, true});
    Fence<HardEvent::M_FIX>();

    const uint64_t quarter = 0x3E800000;
    FixpipeParams<int32_t> bursts(2, 32, 0, exit == BURSTS_TO_FRACTALS ? 0 : 32);
    bursts.nz2ndParams = {exit != BURSTS_TO_FRACTALS, 1, 0, 0, uint16_t(exit == NO_COLUMNS ? 0 : 32)};
    if (exit == BURSTS_WITH_SCALES) {
        bursts.quantParams = {VDEQF16};
        Fixpipe(Global<half>(c), sum, scales, bursts);
    } else if (exit == REGISTERS) {
        SetNdParaImpl(1);
        SetQuantPreImpl(quarter);
        DataCopy(Global<half>(c), sum, DataCopyCO12DstParams(32, 16, 32, 16, DEQF16, 0, false, true));
    } else if (exit == BURSTS_WITH_A_SCALE || exit == BURSTS_TO_FRACTALS) {
        bursts.quantParams = {DEQF16, quarter};
        Fixpipe(Global<half>(c), sum, bursts);
    } else {
        Fixpipe(Global<int32_t>(c), sum, bursts);
    }
}

// A row of 16 pixels of 16 channels, with a pixel of padding on the left, summed over its channels.
extern "C" __global__ __aicore__ void RightPadding(GM_ADDR image, GM_ADDR sums)
{
    LocalTensor<half> pixels(TPosition::A1, 0, 256), a2(TPosition::A2, 0, 256), ones(TPosition::B2, 0, 256);
    LocalTensor<float> sum(TPosition::CO1, 0, 256);
    DataCopy(pixels, Global<half>(image), 256);
    Fill(ones, InitConstValueParams<half>(1, 1, 0, 1));
    Fence<HardEvent::MTE2_MTE1>();
    const uint8_t pads[4] = {1, 0, 0, 0};
    Load3DSetFMatrixBCal(1, 16, pads);
    Load3DSetPaddingCal(half(3));
    static constexpr IsResetLoad3dConfig fromRegisters = {false, false};
    LoadData3DParamsV2<half> window;
    window.channelSize = window.kExtension = window.mExtension = 16;
    window.fMatrixCtrl = true;
    LoadData<half, fromRegisters>(a2, pixels, window);
    Fence<HardEvent::MTE1_M>();
    Mmad(sum, a2, ones, {16, 16, 16, 0, false, true});
    Fence<HardEvent::M_FIX>();
    Fixpipe(Global<float>(sums), sum, FixpipeParamsV220(1, 16, 16, 1, false));
}

// Copies through pointers: five elements padded with 9 to a block, which is moved in UB and stored twice over.
extern "C" __global__ __aicore__ void Pointers(GM_ADDR x, GM_ADDR y, bool wait)
{
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 96);
    auto ub = (__ubuf__ int32_t*)buffer.Get<int32_t>().GetPhyAddr();
    auto in = (__gm__ int32_t*)x, out = (__gm__ int32_t*)y;
    DataCopyPadGm2UBImpl(ub, in + 1, DataCopyExtParams{1, 20, 0, 0, 0}, {true, 1, 2, 9});  // @pointer-load
    DataCopyGM2UBImpl(ub + 16, in, {1, 1, 0, 0});
    if (wait) {
        Fence<HardEvent::MTE2_V>();
    }
    DataCopyUB2UBImpl(ub + 8, ub, {1, 1, 0, 0});  // @pointer-move
    PipeBarrier<PIPE_ALL>();
    DataCopyUB2GMImpl(out, ub + 8, {1, 2, 0, 0});
    DataCopyPadUB2GMImpl(out + 16, ub, DataCopyParams{1, 12, 0, 0});
}

static_assert(LoadData2DParams().repeatTimes == 0 && LoadData3DParamsV2<float>().strideW == 1);
static_assert(FixpipeParams<>().cburstNum == 1 && SliceInfo().endIndex == 31 && MmadParams().cmatrixInitVal);
static_assert(SizeOfBits<int4b_t>::value == 4 && SizeOfBits<half>::value == 16);

// A template library knows the device's compiler by __CCE__, and then spells its qualifiers so.
#ifdef __CCE__
__forceinline__[host, aicore] constexpr int Twice(int value) { return 2 * value; }
#endif
static_assert(Twice(2) == 4);

// The gap between rows is a difference that has gone below zero.
extern "C" __global__ __aicore__ void Gaps(GM_ADDR x, uint32_t rows, int64_t pitch)
{
    LocalTensor<float> ub(TPosition::VECIN, 0, 16);
    DataCopyParams params(rows, 1, pitch - 65536, 0);
    DataCopy(ub, Global<float>(x), params);
}

// An event id that nothing sets, where an earlier call has left other bytes on the stack.
struct Stages {
    int32_t events[64];
    __aicore__ Stages() {}
};
__attribute__((noinline)) __aicore__ void Soil()
{
    volatile int32_t words[256];
    for (auto& word : words) word = 12345;
}
__attribute__((noinline)) __aicore__ int32_t EventOf(uint32_t stage)
{
    Stages stages;
    return *(volatile int32_t*)&stages.events[stage];
}
extern "C" __global__ __aicore__ void Unset(GM_ADDR out, uint32_t stage)
{
    Soil();
    const int32_t event = EventOf(stage);
    Global<int32_t>(out).SetValue(0, event);
}

// A fault in a function whose mangled name is several thousand characters long.
__aicore__ __attribute__((noinline)) void Stray(GM_ADDR x) { Global<int32_t>(x).GetValue(1000); }
template <int... tags> struct Tagged {
    static __aicore__ __attribute__((noinline)) void Load(GM_ADDR x) { Stray(x); }
};
template <int count, int... tags> struct Many : Many<count - 1, count, tags...> {};
template <int... tags> struct Many<0, tags...> : Tagged<tags...> {};
extern "C" __global__ __aicore__ void LongName(GM_ADDR x) { Many<400>::Load(x); }
