// Kernels that use the Matmul object, and the host code that tiles them. C is 40 x 64, and K is 48.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"
using namespace AscendC;

constexpr int M = 40, N = 64, K = 48;
using Half = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Float = MatmulType<TPosition::GM, CubeFormat::ND, float>;

template <class T>
__aicore__ GlobalTensor<T> at(const __gm__ void* address, int offset = 0)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address + offset);
    return tensor;
}

// Two vector cores take half of the columns each, through UB.
__global__ __aicore__ void through_ub(GM_ADDR a, GM_ADDR b, GM_ADDR c, __kfc_workspace__ GM_ADDR workspace, TCubeTiling t)
{
    TPipe pipe;
    matmul::Matmul<Half, Half, MatmulType<TPosition::VECIN, CubeFormat::ND, float>> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
    TQue<TPosition::VECOUT, 1> tiles;
    pipe.InitBuffer(tiles, 1, t.baseM * t.baseN * sizeof(float));
    int left = GetBlockIdx() * t.singleCoreN;
    mm.SetTensorA(at<half>(a));
    mm.SetTensorB(at<half>(b, left));
    for (int count = 0; mm.Iterate(); ++count) {
        int down = (M + t.baseM - 1) / t.baseM, top = count % down * t.baseM;
        LocalTensor<float> tile = tiles.AllocTensor<float>();
        mm.GetTensorC(tile, 0, true);
        tiles.EnQue(tile);
        DataCopyParams rows(M - top < t.baseM ? M - top : t.baseM, t.baseN / 8, 0, (N - t.baseN) / 8);
        DataCopy(at<float>(c, top * N + left + count / down * t.baseN), tiles.DeQue<float>(), rows);
        tiles.FreeTensor(tile);
    }
    mm.End();
}

int tile_and_launch(uint8_t* a, uint8_t* b, uint8_t* c, uint8_t* workspace, int baseM)
{
    namespace mt = matmul_tiling;
    mt::MultiCoreMatmulTiling tiler;
    tiler.SetDim(2);
    tiler.SetAType(mt::TPosition::GM, mt::CubeFormat::ND, mt::DataType::DT_FLOAT16);
    tiler.SetBType(mt::TPosition::GM, mt::CubeFormat::ND, mt::DataType::DT_FLOAT16);
    tiler.SetShape(M, N, K);
    tiler.SetSingleShape(M, N / 2, K);
    tiler.SetFixSplit(baseM, 16);
    optiling::TCubeTiling tiling;
    if (tiler.GetTiling(tiling) == -1) return -1;  // @tiling
    int32_t all, alongM, alongN;
    tiler.GetCoreNum(all, alongM, alongN);
    through_ub<<<1, nullptr, nullptr>>>(a, b, c, workspace, tiling);
    return 100 * all + 10 * alongM + alongN;
}

__aicore__ void copy_a(const LocalTensor<int8_t>& l1, const __gm__ void* gm, int row, int column, int rows, int columns,
                       uint64_t pitch, uint64_t)
{
    Nd2NzParams params(1, rows, columns, 0, pitch, (rows + 15) / 16 * 16, 1, 0);
    DataCopy(l1.ReinterpretCast<half>(), at<half>(gm, row * 32 * pitch + column * 32), params);
}

__aicore__ void copy_out_relu(const __gm__ void* gm, const LocalTensor<int8_t>& l0c, const void* described, uint64_t, uint64_t)
{
    auto* tile = static_cast<const DataCopyOutParams*>(described);
    int rows = tile->burstLen / 2;
    FixpipeParamsV220 params(tile->oriNSize, rows, (rows + 15) / 16 * 16, tile->dstStride, true);
    Fixpipe<float, float>(at<float>(gm), l0c.ReinterpretCast<float>(), params);
}

constexpr MatmulConfig CONFIG = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{M, N, K, 32, 32, 32});
constexpr auto CONSTANT = GetMatmulApiTiling<Half, Half, Float, Float>(CONFIG);
static_assert(CONSTANT.baseM == 32 && CONSTANT.cfg.doMultiDataLoad && !CONSTANT.cfg.enUnitFlag);
using Hooked = Matmul<Half, Half, Float, Float, CONSTANT, MatmulCallBackFunc<copy_out_relu, copy_a, nullptr>>;

__aicore__ void hooked(GM_ADDR a, GM_ADDR b, GM_ADDR c)
{
    TPipe pipe;
    Hooked mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, (TCubeTiling*)nullptr);
    mm.SetUserDefInfo(K);
    mm.SetTensorA(at<half>(a));
    mm.SetTensorB(at<half>(b));
    mm.IterateAll(at<float>(c));  // @all
}

static_assert(!MatmulConfig{}.doNorm && CFG_NORM.doNorm && CFG_MDL.batchMode == BatchMode::NONE);
static_assert(!MM_CFG_BB.enUnitFlag && int(LayoutMode::BSNGD) == 1 && DoMatmulMDL(CONSTANT));

template <int size>
using Int = Std::integral_constant<int, size>;
constexpr auto PANELLED = GetMatmulApiTiling<Half, Half, Float, Float, Std::tuple<Int<M>, Int<N>, Int<K>>,
    Std::tuple<Int<16>, Int<32>, Int<48>>, Std::tuple<Int<16>, Int<32>, Int<16>>>(CFG_MDL);
static_assert(PANELLED.stepKa == 3 && PANELLED.depthB1 == 6 && PANELLED.dbL0A == 2);

// Neither of the next two kernels says what kind it is.
__global__ __aicore__ void unregistered(GM_ADDR a, GM_ADDR b, GM_ADDR c)
{
    TPipe pipe;
    MatmulImpl<Half, Half, Float, Float, PANELLED> mm;
    mm.Init(nullptr, &pipe);
    mm.SetTensorA(at<half>(a));
    mm.SetTensorB(at<half>(b));
    mm.IterateAll(at<float>(c));
}

__global__ __aicore__ void two_objects(GM_ADDR a, GM_ADDR b, GM_ADDR c, __kfc_workspace__ GM_ADDR workspace)
{
    TPipe pipe;
    Matmul<Half, Half, Float, Float, PANELLED> idle;
    Matmul<Half, Half, MatmulType<TPosition::VECIN, CubeFormat::ND, float>, Float, PANELLED> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), idle, mm);
    if (GetBlockIdx()) return;
    TBuf<> tile, spare;
    pipe.InitBuffer(tile, 16 * 32 * sizeof(float)), pipe.InitBuffer(spare, 32);
    mm.SetLocalWorkspace(spare.Get<uint8_t>());
    mm.SetTail(16, 29);
    mm.SetTensorA(at<half>(a));
    mm.SetTensorB(at<half>(b));
    mm.Iterate();
    mm.GetTensorC<true, true>(tile.Get<float>(), 0, true, 16, 29);
    PipeBarrier<PIPE_ALL>();
    DataCopy(at<float>(c), tile.Get<float>(), 16 * 32);
}

__global__ __vector__ void report(__gm__ uint64_t* to, uint64_t figure) { *to = figure; }

void platform_figure(uint64_t* to, int which)
{
    using platform_ascendc::CoreMemType;
    auto platform = *platform_ascendc::PlatformAscendCManager::GetInstance();
    uint64_t ub, l1, l0c, less, hbm_rate, l2_rate;
    platform.GetCoreMemSize(CoreMemType::UB, ub), platform.GetCoreMemSize(CoreMemType::L1, l1);
    platform.GetCoreMemSize(CoreMemType::L0_C, l0c);
    platform.GetCoreMemBw(CoreMemType::HBM, hbm_rate), platform.GetCoreMemBw(CoreMemType::L2, l2_rate);
    platform.ReserveLocalMemory(platform_ascendc::ReservedSize::RESERVED_SIZE_16K);
    platform.GetCoreMemSize(CoreMemType::UB, less);
    TCubeTiling tiling{};
    tiling.shareL1Size = 100, tiling.shareL0CSize = 5;
    matmul_tiling::SysTilingTempBufSize sizes{0, 7, 9};
    MatmulGetTmpBufSizeV2(tiling, sizes);
    const uint64_t figures[] = {ub, l1, l0c, less, platform.CalcTschNumBlocks(48, 24, 48),
        platform.CalcTschNumBlocks(49, 24, 48), platform.GetResCubeGroupWorkSpaceSize(),
        uint64_t(sizes.l1Size + sizes.l0cSize), hbm_rate, l2_rate};
    report<<<1, nullptr, nullptr>>>(to, figures[which]);
}

__global__ __cube__ void hooked_on_cube(GM_ADDR a, GM_ADDR b, GM_ADDR c) { hooked(a, b, c); }
__global__ __mix__(1, 1) void hooked_and_mixed(GM_ADDR a, GM_ADDR b, GM_ADDR c) { hooked(a, b, c); }
