// An int8 product through the Matmul object, whose tiles vector cores scale and put through a GELU. Tiles pass through
// `depth` slots of GM. A core's task is 128 rows by 1024 columns, and it does `tasks` of them.
#define ASCENDC_CUBE_ONLY
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr uint32_t N = 8192, K = 1024, HEIGHT = 128, WIDTH = 256, TASK_WIDTH = 1024, BAND = 24;
constexpr uint16_t FILLED = 0, EMPTIED = 1;

using Left = MatmulType<TPosition::GM, CubeFormat::ND, int8_t>;
using Right = MatmulType<TPosition::GM, CubeFormat::NZ, int8_t>;
using Sums = MatmulType<TPosition::GM, CubeFormat::ND, int32_t>;

constexpr MatmulApiStaticTiling constant_tiling()
{
    MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{HEIGHT, TASK_WIDTH, K, HEIGHT, WIDTH, 128});
    config.enUnitFlag = true;
    MatmulApiStaticTiling tiling = GetMatmulApiTiling<Left, Right, Sums, Sums>(config);
    tiling.stepM = tiling.stepN = 1;
    tiling.stepKa = 8, tiling.depthA1 = 16;
    tiling.stepKb = 4, tiling.depthB1 = 8;
    return tiling;
}
constexpr MatmulApiStaticTiling TILING = constant_tiling();

template <typename T>
__aicore__ inline GlobalTensor<T> at(GM_ADDR address, uint64_t offset)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address) + offset);
    return tensor;
}

template <typename T, typename Queue>
__aicore__ inline void fill(Queue& queue, const GlobalTensor<T>& source, uint16_t rows, uint32_t width)
{
    LocalTensor<T> local = queue.template AllocTensor<T>();
    DataCopyPad(local, source, DataCopyExtParams{rows, uint32_t(width * sizeof(T)), 0, 0, 0}, {false, 0, 0, 0});
    queue.EnQue(local);
}

__aicore__ inline void multiply(GM_ADDR a, GM_ADDR b, GM_ADDR slots, uint32_t tasks, uint32_t depth)
{
    TPipe pipe;
    Matmul<Left, Right, Sums, Sums, TILING> product;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, (TCubeTiling*)nullptr);
    uint32_t tiles = 0;
    for (uint32_t task = 0; task < tasks; ++task) {
        product.SetOrgShape(HEIGHT, N, K);
        product.SetSingleShape(HEIGHT, TASK_WIDTH, K);
        product.SetTensorA(at<int8_t>(a, task * HEIGHT * K));
        product.SetTensorB(at<int8_t>(b, task * TASK_WIDTH % N * K));
        for (; product.Iterate(); ++tiles) {
            if (tiles >= depth) CrossCoreWaitFlag(EMPTIED);
            product.GetTensorC(at<int32_t>(slots, tiles % depth * HEIGHT * WIDTH), 0, true);
            CrossCoreSetFlag<2, PIPE_FIX>(FILLED);
        }
    }
    for (uint32_t slot = 0; slot < depth; ++slot) CrossCoreWaitFlag(EMPTIED);
}

// The factors of the columns are followed by those of the rows. Vector cores take bands of a tile in turn.
__aicore__ inline void finish(GM_ADDR slots, GM_ADDR factors, GM_ADDR y, uint32_t tasks, uint32_t depth)
{
    constexpr uint32_t AREA = BAND * WIDTH;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> by_column, by_row, in;
    TQue<TPosition::VECOUT, 1> out;
    TBuf<TPosition::VECCALC> room;
    pipe.InitBuffer(by_column, 2, WIDTH * sizeof(float));
    pipe.InitBuffer(by_row, 2, HEIGHT * sizeof(float));
    pipe.InitBuffer(in, 2, AREA * sizeof(int32_t));
    pipe.InitBuffer(out, 2, AREA * sizeof(half));
    pipe.InitBuffer(room, 4 * AREA * sizeof(float));
    LocalTensor<float> scaled = room.Get<float>(), spread = scaled[AREA], both = spread[AREA], active = both[AREA];
    LocalTensor<uint8_t> front = room.GetWithOffset<uint8_t>(8 * AREA, 0), back = both.ReinterpretCast<uint8_t>();
    uint32_t cores = GetTaskRation(), core = GetSubBlockIdx(), turn = 0;
    for (uint32_t tile = 0; tile < tasks * (TASK_WIDTH / WIDTH); ++tile) {
        uint32_t top = tile / (TASK_WIDTH / WIDTH) * HEIGHT, left = tile * WIDTH % N;
        fill(by_column, at<float>(factors, left), 1, WIDTH);
        LocalTensor<float> columns = by_column.DeQue<float>();
        CrossCoreWaitFlag(FILLED);
        for (uint32_t row = 0; row < HEIGHT; row += BAND) {
            if (++turn % cores != core) continue;
            uint32_t rows = HEIGHT - row < BAND ? HEIGHT - row : BAND, count = rows * WIDTH;
            fill(in, at<int32_t>(slots, (tile % depth * HEIGHT + row) * WIDTH), rows, WIDTH);
            fill(by_row, at<float>(factors, N + top + row), 1, rows);
            LocalTensor<float> column = by_row.DeQue<float>();
            const uint32_t wide[] = {rows, WIDTH}, thin[] = {rows, 1};
            Broadcast<float, 2, 1>(spread, column, wide, thin, back);
            by_row.FreeTensor(column);
            LocalTensor<int32_t> sums = in.DeQue<int32_t>();
            AscendDequant(scaled, sums, columns, back, {rows, WIDTH, WIDTH});
            PipeBarrier<PIPE_V>();
            in.FreeTensor(sums);
            Mul(both, scaled, spread, count);
            PipeBarrier<PIPE_V>();
            FasterGelu(active, both, front, count);
            PipeBarrier<PIPE_V>();
            LocalTensor<half> z = out.AllocTensor<half>();
            Cast(z, active, RoundMode::CAST_NONE, count);
            PipeBarrier<PIPE_V>();
            out.EnQue(z);
            z = out.DeQue<half>();
            DataCopyExtParams shape{uint16_t(rows), WIDTH * sizeof(half), 0, (N - WIDTH) * sizeof(half), 0};
            DataCopyPad(at<half>(y, (top + row) * N + left), z, shape);
            out.FreeTensor(z);
        }
        by_column.FreeTensor(columns);
        CrossCoreSetFlag<2, PIPE_MTE2>(EMPTIED);
    }
}

__aicore__ inline void grouped(GM_ADDR a, GM_ADDR b, GM_ADDR factors, GM_ADDR slots, GM_ADDR y, uint32_t tasks, uint32_t depth)
{
    if ASCEND_IS_AIC multiply(a, b, slots, tasks, depth);
    if ASCEND_IS_AIV finish(slots, factors, y, tasks, depth);
}

extern "C" __global__ __mix__(1, 1) void one_to_one(GM_ADDR a, GM_ADDR b, GM_ADDR factors, GM_ADDR slots, GM_ADDR y,
                                                    uint32_t tasks, uint32_t depth)
{
    grouped(a, b, factors, slots, y, tasks, depth);
}

extern "C" __global__ __mix__(1, 2) void one_to_two(GM_ADDR a, GM_ADDR b, GM_ADDR factors, GM_ADDR slots, GM_ADDR y,
                                                    uint32_t tasks, uint32_t depth)
{
    grouped(a, b, factors, slots, y, tasks, depth);
}
