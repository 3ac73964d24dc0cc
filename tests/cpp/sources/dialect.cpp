// What the device's compiler accepts and standard C++ does not, and the reverse.
#include <vector>

#include "tensors.h"

__forceinline__ [host, aicore] int Twice(int value) { return 2 * value; }
template <class T> __aicore__ inline int Where(__gm__ T* pointer) { return 1; }
template <class T> __aicore__ inline int Where(__ubuf__ T* pointer) { return 2; }
template <class T> __aicore__ inline int Where(T* pointer) { return 3; }
struct Sides {
    __aicore__ int Side() const { return 4; }
    int Side() const { return 5; }
};
__global__ __vector__ void Qualifiers(__gm__ int* out)
{
    int own = 0, aicore = 1, few[] = {6, 7};
    out[0] = Where(out), out[1] = Where((__ubuf__ int*)Ub<int>(8).GetPhyAddr()), out[2] = Where(&own);
    out[3] = Sides().Side(), out[4] = Twice(few[aicore]);
}
int OnHost(int* out) { return Qualifiers<<<1, nullptr, nullptr>>>(out), Sides().Side(); }

extern "C" __global__ __vector__ void index(__gm__ int* out, unsigned int, const int = 3) { out[0] = 8; }

namespace tables { __gm__ const int32_t PRIMES[10] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29}; }
template <class T>
class Squares {
    constexpr static __gm__ T values[8] = {0, 1, 4, 9, 16, 25, 36, 49};

public:
    __aicore__ static auto Get() { return Over((__gm__ T*)values); }
};
__global__ __vector__ void MemberTable(__gm__ int* out)
{
    auto values = Ub<int>(8);
    DataCopy(values, Squares<int>::Get(), 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Over(out), values, 8);
}
__gm__ int32_t CHANGING[8];
__global__ __vector__ void Table(__gm__ int* out, bool isConstant)
{
    auto values = Ub<int>(8);
    DataCopy(values, Over(isConstant ? const_cast<int*>(tables::PRIMES) + 2 : CHANGING), 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Over(out), values, 8);
}

__global__ __vector__ void Recast(__gm__ int* x)
{
    auto values = Ub<int>(8);
    DataCopy(values, Over(x), 8), PipeBarrier<PIPE_ALL>();
    auto& bits = *reinterpret_cast<LocalTensor<uint32_t>*>(&values);
    ShiftRight(bits, bits, 28u, 8), PipeBarrier<PIPE_ALL>();
    DataCopy(Over(x), values, 8);
}

__global__ __vector__ void Addressed(__gm__ int* out)
{
    LocalTensor<int> given = Ub<int>(16, 64), spelt, copied;
    Duplicate(given, 9, 16), PipeBarrier<PIPE_ALL>();
    spelt.address_.logicPos = uint8_t(TPosition::VECCALC), spelt.InitBuffer(96, 8);
    copied.SetAddr(given[8].address_);
    out[0] = spelt.GetValue(7), out[1] = copied.GetValue(0), out[2] = copied.address_.bufferAddr;
    out[3] = spelt[2].address_.dataLen;
}

__global__ __vector__ void Remainder(__gm__ int64_t* out, uint32_t narrow, int64_t wide, uint8_t small)
{
    out[0] = 7 % narrow;  // @remainder
    out[1] = (out[0] << 40) % wide, out[2] = uint8_t(out[0]) % small;
}

__global__ __vector__ void Keyed(__gm__ int* out)
{
    if (TILING_KEY_IS(1)) Over(out).SetValue(0, 1);  // @key
    else if (TILING_KEY_IS(2)) Over(out).SetValue(0, 2);
}
void WithKey(int* out, uint64_t key) { ICPU_SET_TILING_KEY(key); Keyed<<<1, nullptr, nullptr>>>(out); }
__global__ __vector__ void Idle(bool speaks)
{
    TPipe pipe;
    if (speaks) printf("here\n");
}

struct Base {
    __aicore__ virtual int Get() { return 1; }  // @virtual
};
int HostOnly(int value) { return value; }
constexpr int Anywhere(int value) { return value; }
__aicore__ __attribute__((noinline)) void Descend(__gm__ int* out, int depth)
{
    if (depth) Descend(out, depth - 1);  // @recursion
    Over(out).SetValue(0, depth);
}
__global__ __vector__ void Forbidden(__gm__ int* out)
{
    std::vector<int> values(3, 1);  // @library
    Base* base = new Base;  // @new
    Descend(out, HostOnly(values[0] + base->Get()));  // @host
}
template <int depth>
__aicore__ void Unroll(__gm__ int* out)
{
    if constexpr (depth > 0) Unroll<depth - 1>(out);
    Over(out).SetValue(0, depth);
}
#define GET_TILING_DATA_AS_A_TEST_HAS_IT(name) int name = HostOnly(1)
__global__ __vector__ void Allowed(__gm__ int* out)
{
    GET_TILING_DATA_AS_A_TEST_HAS_IT(tiling);
    static_assert(std::is_same<int, int32_t>::value && Anywhere(1));
    int renew = Twice(Anywhere(1));
    if (renew) Unroll<2>(out);
}

__global__ __vector__ void Repeats(uint32_t repeats)
{
    Duplicate(Ub<float>(300 * 64), 2.0f, 64,
              repeats, 1, 8);  // @repeats
}
__global__ __vector__ void RoomLeft(uint64_t limit)
{
    LocalTensor<float> tensor = Ub<float>(64);
    TPipe pipe;
    TBuf<TPosition::VECCALC> rest;
    pipe.InitBuffer(rest, limit - reinterpret_cast<uint64_t>(tensor.GetPhyAddr()));
}
__global__ __vector__ void Field(__gm__ int* x, uint32_t blocks)
{
    DataCopyParams params{1, 0, 0, 0};
    params.blockLen = blocks;
    DataCopy(Ub<int>(8), Over(x), params);  // @field
}
__global__ __vector__ void Data(int value)
{
    int8_t hashed = value;
    Ub<int8_t>(32).SetValue(0, hashed);
    Duplicate(Ub<float>(64, 32), 2.0f, 64, 1, 1, 8);
}

__global__ __vector__ void Store(__gm__ int* first, __gm__ int* second, int at) { Over(first).SetValue(at, 7); }
__global__ __vector__ void Say(int value) { printf("%d\n", value); }
namespace deep { template <class... T> __global__ __vector__ void Sum(T... values) { printf("%d\n", int((values + ...))); } }
void Forms(int choice)
{
    choice ? Say<<<1, nullptr, nullptr>>>(1) : Say<<<1, nullptr, nullptr>>>(2);
    Say<<<std::vector<std::vector<std::vector<int>>>(1).size(), nullptr, nullptr>>>(3);
    if (choice) ::deep::Sum<int, std::common_type_t<char, long>><<<1, nullptr, nullptr>>>(1, 3);
    else (*Say)<<<1, nullptr, nullptr>>>(0);
    void (*table[])(int) = {Say};
    return table[0]<<<1, nullptr, nullptr>>>(5);
}
