// A header's worth of declarations that use every way of forwarding, and a kernel that calls them.
#include <vector>

#include "kernel_operator.h"

namespace toy {
using namespace __ascemu;
__ASCEMU_NAMED_ENUM(Colour, int, RED, GREEN = 4, BLUE);
struct Inner {
    int firstValue = 1;
    float second = 0;
    Colour colour = Colour::BLUE;
    __ASCEMU_RECORD(record, firstValue, second, colour)
};
struct Plan {
    uint32_t rows;
    int16_t steps[3];
    __ASCEMU_RECORD(record, rows, steps)
};
template <typename T, int width>
struct Kind {
    __ASCEMU_DESCRIBE("cpp.api.toy.kind width", type<T>, width)
};
template <bool isOn = true>
void Note(const Inner& inner, uint64_t big, uint8_t few[]) { call("cpp.api.toy.record is_on", inner, big, list(few, 2), isOn); }
template <class K>
void Typed(const std::vector<int64_t>& sizes) { call("cpp.api.toy.record", sizes, type<K>); }
Colour Fill(Plan& plan, int& counter, float* wanted)
{
    return ask<Colour>("cpp.api.toy.fill", out(plan), inout(counter), out(wanted));
}
struct Counter : Object {
    explicit Counter(int start) { construct(*this, "cpp.api.toy.counter", start); }
    Counter(const Counter&) = default;
    ~Counter() { if (__ascemu_is_last()) call("cpp.api.toy.record", *this); }
    int Next() { return call<int>("cpp.api.toy.advance", *this); }
};
}  // namespace toy

using namespace toy;
int Look(const AscendC::LocalTensor<int>& tensor, int more) { return tensor.GetValue(3) + more; }

__global__ __vector__ void Everything()
{
    uint8_t few[] = {1, 255};
    Note({2, 0.5f}, ~0ull, few);
    Note<false>({}, 0, nullptr);
    Typed<Kind<half, 3>>({1, -1});
    Plan plan;
    int count = 9;
    float wanted;
    Colour colour = Fill(plan, count, &wanted);
    Fill(plan, count, nullptr);
    ask("cpp.api.toy.call_back", &Look);
    Counter first(5);
    { Counter alias = first; alias.Next(); }
    Typed<int8_t>({int(colour), plan.rows, plan.steps[1], count, int(wanted * 10), first.Next()});
}
