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

__global__ __cube__ void hooked_on_cube(GM_ADDR a, GM_ADDR b, GM_ADDR c) { hooked(a, b, c); }
__global__ __mix__(1, 1) void hooked_and_mixed(GM_ADDR a, GM_ADDR b, GM_ADDR c) { hooked(a, b, c); }
