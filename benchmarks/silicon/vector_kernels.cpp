// Kernels that issue the instructions of the ordinary kernels which run on vector cores. They are in C++, as those are,
// so that the scalar unit is charged for their arithmetic.
#include "kernel_operator.h"

using namespace AscendC;

// What the host tells each kernel, in GM: every core but the last takes `each` items.
struct Split {
    uint32_t cores, each, last, tile;
};

template <typename T>
__aicore__ inline GlobalTensor<T> at(GM_ADDR address, uint64_t offset)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address) + offset);
    return tensor;
}

template <typename T>
__aicore__ inline void load(const LocalTensor<T>& local, GM_ADDR source, uint64_t offset, uint32_t count)
{
    DataCopyPad(local, at<T>(source, offset), DataCopyExtParams{1, uint32_t(count * sizeof(T)), 0, 0, 0}, {false, 0, 0, 0});
}

template <typename T>
__aicore__ inline void store(GM_ADDR target, uint64_t offset, const LocalTensor<T>& local, uint32_t count)
{
    DataCopyPad(at<T>(target, offset), local, DataCopyExtParams{1, uint32_t(count * sizeof(T)), 0, 0, 0});
}

// A queue of two buffers into UB, or out of it.
template <typename T, int depth = 1>
struct Inlet : TQue<TPosition::VECIN, depth> {
    __aicore__ Inlet(TPipe& pipe, uint32_t count) { pipe.InitBuffer(*this, 2, count * sizeof(T)); }
    __aicore__ LocalTensor<T> take() { return this->template DeQue<T>(); }
    __aicore__ void fill(GM_ADDR source, uint64_t offset, uint32_t count)
    {
        LocalTensor<T> local = this->template AllocTensor<T>();
        load(local, source, offset, count);
        this->EnQue(local);
    }
};

template <typename T, int depth = 1>
struct Outlet : TQue<TPosition::VECOUT, depth> {
    __aicore__ Outlet(TPipe& pipe, uint32_t count) { pipe.InitBuffer(*this, 2, count * sizeof(T)); }
    __aicore__ LocalTensor<T> take() { return this->template AllocTensor<T>(); }
    __aicore__ void drain(GM_ADDR target, uint64_t offset, uint32_t count)
    {
        LocalTensor<T> local = this->template DeQue<T>();
        store(target, offset, local, count);
        this->FreeTensor(local);
    }
};

template <typename T>
__aicore__ inline LocalTensor<T> scratch(TPipe& pipe, uint32_t count)
{
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, count * sizeof(T));
    return buffer.Get<T>();
}

// This core's items.
struct Span {
    uint32_t first, end, tile;

    __aicore__ Span(GM_ADDR tiling)
    {
        auto* split = reinterpret_cast<__gm__ Split*>(tiling);
        uint32_t core = GetBlockIdx(), each = split->each;
        first = core * each;
        end = first + (core + 1 < split->cores ? each : split->last);
        tile = split->tile;
    }
    __aicore__ uint32_t length(uint32_t offset) const { return end - offset < tile ? end - offset : tile; }
};

// Streams `inputs` tensors through `compute(result, operands, count)`, which may ask for `spare` halves of scratch.
template <typename In, typename Out, int inputs, int spare = 0, int depth = 1, typename Compute>
__aicore__ inline void stream(const Span& span, GM_ADDR x, uint64_t pitch, GM_ADDR y, Compute compute)
{
    TPipe pipe;
    TQue<TPosition::VECIN, depth> queues[inputs];
    for (auto& queue : queues) pipe.InitBuffer(queue, 2, span.tile * sizeof(In));
    Outlet<Out, depth> out(pipe, span.tile);
    LocalTensor<half> room;
    if constexpr (spare > 0) room = scratch<half>(pipe, spare * span.tile);
    for (uint32_t offset = span.first; offset < span.end; offset += span.tile) {
        uint32_t count = span.length(offset);
        LocalTensor<In> operands[inputs];
        for (int n = 0; n < inputs; ++n) {
            LocalTensor<In> local = queues[n].template AllocTensor<In>();
            load(local, x, n * pitch + offset, count);
            queues[n].EnQue(local);
        }
        for (int n = 0; n < inputs; ++n) operands[n] = queues[n].template DeQue<In>();
        LocalTensor<Out> result = out.take();
        compute(result, operands, room, count);
        out.EnQue(result);
        for (int n = 0; n < inputs; ++n) queues[n].FreeTensor(operands[n]);
        out.drain(y, offset, count);
    }
}

// The inputs follow each other in `x`, `pitch` elements apart.
extern "C" __global__ __vector__ void relu(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    stream<half, half, 1>(Span(tiling), x, pitch, y, [](auto& z, auto* in, auto&, uint32_t n) { Relu(z, in[0], n); });
}

extern "C" __global__ __vector__ void product(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    stream<half, half, 2>(Span(tiling), x, pitch, y, [](auto& z, auto* in, auto&, uint32_t n) { Mul(z, in[0], in[1], n); });
}

extern "C" __global__ __vector__ void sum_of_four(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    stream<half, half, 4, 1>(Span(tiling), x, pitch, y, [](auto& z, auto* in, auto& partial, uint32_t n) {
        Add(partial, in[0], in[1], n);
        Add(partial, partial, in[2], n);
        Add(z, partial, in[3], n);
    });
}

extern "C" __global__ __vector__ void negation(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    Span span(tiling);
    stream<uint8_t, uint8_t, 1, 3>(span, x, pitch, y, [&](auto& z, auto* in, auto& wide, uint32_t n) {
        LocalTensor<half> ones = wide[span.tile], rest = ones[span.tile];
        Cast(wide, in[0], RoundMode::CAST_NONE, n);
        Duplicate(ones, half(1), n);
        Sub(rest, ones, wide, n);
        Cast(z, rest, RoundMode::CAST_NONE, n);
    });
}

extern "C" __global__ __vector__ void either(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    Span span(tiling);
    stream<uint8_t, uint8_t, 2, 3>(span, x, pitch, y, [&](auto& z, auto* in, auto& left, uint32_t n) {
        LocalTensor<half> right = left[span.tile], larger = right[span.tile];
        Cast(left, in[0], RoundMode::CAST_NONE, n);
        Cast(right, in[1], RoundMode::CAST_NONE, n);
        Max(larger, left, right, n);
        Cast(z, larger, RoundMode::CAST_NONE, n);
    });
}

// Compares 128 elements at a time, and spreads their 16 bytes of bits in place, from the back.
extern "C" __global__ __vector__ void equality(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    stream<half, uint8_t, 2>(Span(tiling), x, pitch, y, [](auto& z, auto* in, auto&, uint32_t n) {
        for (uint32_t start = 0; start < n; start += 128) {
            LocalTensor<uint8_t> piece = z[start];
            Compare(piece, in[0][start], in[1][start], CMPMODE::EQ, 128);
            for (int byte = 15; byte >= 0; --byte) {
                uint8_t bits = piece.GetValue(byte);
                for (int bit = 0; bit < 8; ++bit) piece.SetValue(8 * byte + bit, bits >> bit & 1);
            }
        }
    });
}

extern "C" __global__ __vector__ void exponential(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    stream<float, float, 1, 0, 2>(Span(tiling), x, pitch, y, [](auto& z, auto* in, auto&, int32_t n) {
        Muls(z, in[0], 0.5f, n);
        Adds(z, z, 1.0f, n);
        Exp(z, z, n);
    });
}

// Joins two inputs' elements in pairs on the scalar unit, four pairs to a round.
template <typename Part, typename Pair>
__aicore__ inline void interleave(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    constexpr int BITS = 8 * sizeof(Part);
    stream<Part, Pair, 2, 0, 2>(Span(tiling), x, pitch, y, [](auto& z, auto* in, auto&, uint32_t n) {
        LocalTensor<Part> low = in[0], high = in[1];
        for (uint32_t i = 0; i + 3 < n; i += 4) {
            Pair a = low.GetValue(i);
            Pair b = low.GetValue(i + 1);
            Pair c = low.GetValue(i + 2);
            Pair d = low.GetValue(i + 3);
            Pair e = high.GetValue(i);
            Pair f = high.GetValue(i + 1);
            Pair g = high.GetValue(i + 2);
            Pair h = high.GetValue(i + 3);
            z.SetValue(i, e << BITS | a);
            z.SetValue(i + 1, f << BITS | b);
            z.SetValue(i + 2, g << BITS | c);
            z.SetValue(i + 3, h << BITS | d);
        }
    });
}

extern "C" __global__ __vector__ void pairs_of_32(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    interleave<uint32_t, uint64_t>(x, y, tiling, pitch);
}

extern "C" __global__ __vector__ void pairs_of_16(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    interleave<uint16_t, uint32_t>(x, y, tiling, pitch);
}

// The first input has a byte for each choice, at the start of its place.
extern "C" __global__ __vector__ void choice(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    Span span(tiling);
    TPipe pipe;
    Inlet<uint8_t> conditions(pipe, span.tile);
    Inlet<half> firsts(pipe, span.tile), seconds(pipe, span.tile);
    Outlet<half> out(pipe, span.tile);
    for (uint32_t offset = span.first; offset < span.end; offset += span.tile) {
        uint32_t count = span.length(offset);
        conditions.fill(x, offset, count);
        firsts.fill(x, pitch + offset, count);
        seconds.fill(x, 2 * pitch + offset, count);
        LocalTensor<uint8_t> condition = conditions.take();
        LocalTensor<half> first = firsts.take(), second = seconds.take(), z = out.take();
        Cast(z, condition, RoundMode::CAST_NONE, count);
        for (uint32_t i = 0; i < count; ++i) {
            float test = z.GetValue(i);
            half yes = first.GetValue(i);
            half no = second.GetValue(i);
            z.SetValue(i, test != 0 ? yes : no);
        }
        out.EnQue(z);
        conditions.FreeTensor(condition), firsts.FreeTensor(first), seconds.FreeTensor(second);
        out.drain(y, offset, count);
    }
}

// Divides each row of 256 by its element of the second input.
extern "C" __global__ __vector__ void row_quotient(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    constexpr uint32_t ROW = 256;
    Span span(tiling);
    TPipe pipe;
    Inlet<half, 2> dividends(pipe, span.tile), divisors(pipe, span.tile / ROW);
    Outlet<half, 2> out(pipe, span.tile);
    for (uint32_t offset = span.first; offset < span.end; offset += span.tile) {
        uint32_t count = span.length(offset), rows = count / ROW;
        dividends.fill(x, offset, count);
        divisors.fill(x, pitch + offset / ROW, rows);
        LocalTensor<half> above = dividends.take(), below = divisors.take(), z = out.take();
        for (uint32_t row = 0; row < rows; ++row) {
            half divisor = below.GetValue(row);
            uint32_t start = row * ROW;
            Duplicate(z[start], divisor, ROW);
            Div(z[start], above[start], z[start], ROW);
        }
        out.EnQue(z);
        dividends.FreeTensor(above), divisors.FreeTensor(below);
        out.drain(y, offset, count);
    }
}

// Matrices of 256 x 384, in squares that the scalar unit turns. An item is a square, and `tile` its side.
extern "C" __global__ __vector__ void transposition(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t)
{
    constexpr uint32_t HEIGHT = 256, WIDTH = 384;
    Span span(tiling);
    uint32_t side = span.tile, across = WIDTH / side;
    TPipe pipe;
    Inlet<half> in(pipe, side * side);
    Outlet<half> out(pipe, side * side);
    for (uint32_t square = span.first; square < span.end; ++square) {
        uint32_t top = square / across * side, left = square % across * side;
        LocalTensor<half> plain = in.AllocTensor<half>();
        for (uint32_t row = 0; row < side; ++row) load(plain[row * side], x, (top + row) * WIDTH + left, side);
        in.EnQue(plain);
        plain = in.take();
        LocalTensor<half> turned = out.take();
        for (uint32_t row = 0; row < side; ++row)
            for (uint32_t column = 0; column < side; ++column)
                turned.SetValue(column * side + row, plain.GetValue(row * side + column));
        out.EnQue(turned);
        in.FreeTensor(plain);
        turned = out.DeQue<half>();
        uint32_t corner = (top / HEIGHT * WIDTH + left) * HEIGHT + top % HEIGHT;
        for (uint32_t row = 0; row < side; ++row) store(y, corner + row * HEIGHT, turned[row * side], side);
        out.FreeTensor(turned);
    }
}

// An item is a row, and `tile` its length. The measured kernel lacks the flag before its store, and so does this one.
extern "C" __global__ __vector__ void row_softmax(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t)
{
    Span span(tiling);
    int32_t width = span.tile;
    TPipe pipe;
    Inlet<half> in(pipe, width);
    Outlet<half> out(pipe, width);
    LocalTensor<float> wide = scratch<float>(pipe, width), powers = scratch<float>(pipe, width);
    LocalTensor<float> reduced = scratch<float>(pipe, 1), work = scratch<float>(pipe, width);
    for (uint32_t row = span.first; row < span.end; ++row) {
        in.fill(x, row * width, width);
        LocalTensor<half> narrow = in.take();
        Cast(wide, narrow, RoundMode::CAST_NONE, width);
        in.FreeTensor(narrow);
        ReduceMax(reduced, wide, work, width);
        Adds(powers, wide, -reduced.GetValue(0), width);
        Exp(powers, powers, width);
        ReduceSum(reduced, powers, work, width);
        Muls(powers, powers, 1 / reduced.GetValue(0), width);
        narrow = out.take();
        Cast(narrow, powers, RoundMode::CAST_RINT, width);
        store(y, row * width, narrow, width);
        out.FreeTensor(narrow);
    }
}

// x / (1 + exp(-1.702 x)), with barriers in place of queues.
extern "C" __global__ __vector__ void gelu_with_barriers(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t)
{
    Span span(tiling);
    TPipe pipe;
    LocalTensor<float> input = scratch<float>(pipe, span.tile);
    scratch<float>(pipe, span.tile);
    LocalTensor<float> below = scratch<float>(pipe, span.tile), z = scratch<float>(pipe, span.tile);
    for (uint32_t offset = span.first; offset < span.end; offset += span.tile) {
        uint32_t count = span.length(offset);
        DataCopy(input, at<float>(x, offset), count);
        PipeBarrier<PIPE_ALL>();
        Muls(below, input, -1.702f, count);
        PipeBarrier<PIPE_V>();
        Exp(below, below, count);
        PipeBarrier<PIPE_V>();
        Adds(below, below, 1.0f, count);
        PipeBarrier<PIPE_V>();
        Div(z, input, below, count);
        PipeBarrier<PIPE_ALL>();
        DataCopy(at<float>(y, offset), z, count);
    }
}

__aicore__ inline void settle() { PipeBarrier<PIPE_V>(); }

__aicore__ inline void await_vector()
{
    SetFlag<HardEvent::V_S>(EVENT_ID0);
    WaitFlag<HardEvent::V_S>(EVENT_ID0);
}

// Scales rows of 512 to length 1, and gives each element the nearest of 16 levels, in 4 bits, by 15 comparisons. An item
// is a row, `tile` rows go together, and the levels are the second input. A row's record ends with its length.
extern "C" __global__ __vector__ void codebook(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, uint64_t pitch)
{
    constexpr uint32_t ROW = 512, RECORD = 320, LEVELS = 16, MOST_ROWS = 12, APART = 16;
    Span span(tiling);
    uint32_t most = span.tile * ROW;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, most * sizeof(float));
    pipe.InitBuffer(out, 1, span.tile * RECORD);
    LocalTensor<float> unit = scratch<float>(pipe, most), codes = scratch<float>(pipe, most);
    LocalTensor<float> spare = scratch<float>(pipe, most), step = scratch<float>(pipe, most);
    LocalTensor<float> ones = scratch<float>(pipe, most);
    LocalTensor<half> narrow = scratch<half>(pipe, most);
    LocalTensor<uint8_t> bits = scratch<uint8_t>(pipe, most / 8);
    LocalTensor<float> work = scratch<float>(pipe, ROW), sums = scratch<float>(pipe, span.tile * APART);
    LocalTensor<float> levels = scratch<float>(pipe, LEVELS);

    float edges[LEVELS - 1], lengths[MOST_ROWS];
    PipeBarrier<PIPE_ALL>();
    DataCopy(levels, at<float>(x, pitch), LEVELS);
    PipeBarrier<PIPE_ALL>();
    for (uint32_t n = 0; n < LEVELS - 1; ++n) edges[n] = (levels.GetValue(n) + levels.GetValue(n + 1)) / 2;
    Duplicate(ones, 1.0f, most), settle();

    for (uint32_t first = span.first; first < span.end; first += span.tile) {
        uint32_t rows = span.length(first), count = rows * ROW;
        LocalTensor<float> input = in.AllocTensor<float>();
        DataCopy(input, at<float>(x, first * ROW), count);
        in.EnQue(input);
        input = in.DeQue<float>();
        LocalTensor<uint8_t> records = out.AllocTensor<uint8_t>();
        Duplicate(records.ReinterpretCast<half>(), half(0), rows * RECORD / 2), settle();
        Mul(spare, input, input, count), settle();
        for (uint32_t row = 0; row < rows; ++row) ReduceSum(sums[row * APART], spare[row * ROW], work, ROW);
        settle(), await_vector();
        for (uint32_t row = 0; row < rows; ++row) {
            lengths[row] = sqrt(sums.GetValue(row * APART) + 1e-16f);
            Muls(unit[row * ROW], input[row * ROW], 1 / lengths[row], ROW);
        }
        settle();
        Duplicate(codes, 0.0f, count), settle();
        for (float edge : edges) {
            CompareScalar(bits, unit, edge, CMPMODE::GE, count), settle();
            Select(step, bits, ones, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, count), settle();
            Add(codes, codes, step, count), settle();
        }
        CompareScalar(bits, codes, 8.0f, CMPMODE::LT, count), settle();
        Adds(step, codes, -16.0f, count), settle();
        Select(spare, bits, codes, step, SELMODE::VSEL_TENSOR_TENSOR_MODE, count), settle();
        Cast(narrow, spare, RoundMode::CAST_RINT, count), settle();
        for (uint32_t row = 0; row < rows; ++row)
            Cast(records[row * RECORD].ReinterpretCast<int4b_t>(), narrow[row * ROW], RoundMode::CAST_RINT, ROW);
        settle(), await_vector();
        for (uint32_t row = 0; row < rows; ++row) {
            half length = lengths[row];
            auto* bytes = reinterpret_cast<uint8_t*>(&length);
            records.SetValue(row * RECORD + ROW / 2, bytes[0]);
            records.SetValue(row * RECORD + ROW / 2 + 1, bytes[1]);
        }
        in.FreeTensor(input);
        out.EnQue(records);
        records = out.DeQue<uint8_t>();
        DataCopy(at<uint8_t>(y, first * RECORD), records, rows * RECORD);
        out.FreeTensor(records);
    }
}
