// The template parameters of an operator's kernel, and the tiling key that their values pack into.
// paths: {ascendc/host_api/,host_api/,}tiling/template_argument.h
#pragma once
#include <ascemu/call.h>
#include <stdio.h>

#include <initializer_list>

#include "../../graph/c_types.h"

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

constexpr uint64_t INVALID_TILING_KEY = ~uint64_t(0);

namespace __ascemu::template_key {

// The last three say something about a selection, and are no part of the key.
enum class Kind { dtype, datatype, format, uint, boolean, shared_kernel_type, kernel_type, deterministic, record };

struct Parameter {
    const char* name;
    Kind kind;
    unsigned bits;
    // For a uint: a list; or a count of ranges, each range's two ends, and in a mix the further values.
    std::initializer_list<uint64_t> values;

    // What the key holds for a value, or INVALID_TILING_KEY if the value is not among these.
    uint64_t code_of(uint64_t value) const
    {
        const uint64_t *next = values.begin(), *end = values.end();
        uint64_t position = 0, form = kind == Kind::uint && next != end ? *next++ : ASCENDC_TPL_UI_LIST;
        if (form != ASCENDC_TPL_UI_LIST && next != end) {
            for (uint64_t ranges = *next++; ranges && end - next >= 2; --ranges, next += 2) {
                if (next[0] <= value && value <= next[1]) return position + value - next[0];
                position += next[1] - next[0] + 1;
            }
        }
        for (; form != ASCENDC_TPL_UI_RANGE && next != end; ++next, ++position)
            if (*next == value) return kind == Kind::uint ? position : value;
        return INVALID_TILING_KEY;
    }
};
using Parameters = std::initializer_list<Parameter>;
using Selections = std::initializer_list<Parameters>;

inline bool selects(Parameters selection, Parameters declared, const uint64_t* values)
{
    for (const Parameter& parameter : declared) {
        bool is_allowed = false;
        for (const Parameter& choice : selection)
            is_allowed |= !strcmp(choice.name, parameter.name) && choice.code_of(*values) != INVALID_TILING_KEY;
        if (!is_allowed) return false;
        ++values;
    }
    return true;
}

template <class... Details>
uint64_t refuse(const char* format, Details... details)
{
    fputs("[ERROR] GET_TPL_TILING_KEY: ", stderr), fprintf(stderr, format, details...), fputc('\n', stderr);
    return INVALID_TILING_KEY;
}

// Packs the values from the lowest bit. Given the selections, it also checks that one of them allows the values.
// Made from a list in braces, which may end in a comma.
struct Given {
    uint64_t values[64];
    size_t count;
    template <class... Values>
    Given(Values... given) : values{uint64_t(given)...}, count(sizeof...(given)) {}
};

inline uint64_t pack(Parameters declared, const Selections* selections, const Given& given)
{
    const uint64_t* values = given.values;
    if (selections) {
        if (given.count != declared.size())
            return refuse("%zu values were given for %zu parameters", given.count, declared.size());
        bool is_selected = false;
        for (Parameters selection : *selections) is_selected |= selects(selection, declared, values);
        if (!is_selected)
            return refuse("none of the %zu uses of ASCENDC_TPL_ARGS_SEL allows these values", selections->size());
    }
    uint64_t key = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < given.count && i < declared.size(); ++i) {
        const Parameter& parameter = declared.begin()[i];
        uint64_t code = parameter.kind == Kind::uint ? parameter.code_of(values[i]) : values[i];
        if (code == INVALID_TILING_KEY) return refuse("%lu is not a declared value of %s", values[i], parameter.name);
        if (bits + parameter.bits > 64) return refuse("%s does not fit in the key's 64 bits", parameter.name);
        key |= code << bits % 64;
        bits += parameter.bits;
    }
    return key;
}

}  // namespace __ascemu::template_key

#define __ASCEMU_TPL(name, kind, bits, ...) {name, ::__ascemu::template_key::Kind::kind, bits, {__VA_ARGS__}}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) __ASCEMU_TPL(#name, dtype, 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) __ASCEMU_TPL(#name, datatype, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) __ASCEMU_TPL(#name, format, 8, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) __ASCEMU_TPL(#name, uint, bits, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) __ASCEMU_TPL(#name, boolean, 1, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) __ASCEMU_TPL(#name, shared_kernel_type, 8, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_SEL(name, ...) __ASCEMU_TPL(#name, dtype, 0, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) __ASCEMU_TPL(#name, datatype, 0, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_SEL(name, ...) __ASCEMU_TPL(#name, format, 0, __VA_ARGS__)
#define ASCENDC_TPL_UINT_SEL(name, ...) __ASCEMU_TPL(#name, uint, 0, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL(name, ...) __ASCEMU_TPL(#name, boolean, 0, __VA_ARGS__)
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) __ASCEMU_TPL(#name, shared_kernel_type, 0, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) __ASCEMU_TPL("", kernel_type, 0, __VA_ARGS__)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) __ASCEMU_TPL("", deterministic, 0, __VA_ARGS__)
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) __ASCEMU_TPL(#__VA_ARGS__, record, 0, )
#define ASCENDC_TPL_ARGS_SEL(...) {__VA_ARGS__}

// As in the toolkit, a kernel's build skips both lists, and the host reads the selections only under ASCENDC_DEBUG.
#ifdef ASCENDC_TPL_KERNEL
#define ASCENDC_TPL_ARGS_DECL(...)
#else
#define ASCENDC_TPL_ARGS_DECL(op_type, ...) \
    [[maybe_unused]] static const ::__ascemu::template_key::Parameters __ascemu_key_parameters = {__VA_ARGS__}
#endif

#if defined(ASCENDC_DEBUG) && !defined(ASCENDC_TPL_KERNEL)
#define ASCENDC_TPL_SEL(...) \
    [[maybe_unused]] static const ::__ascemu::template_key::Selections __ascemu_key_selections = {__VA_ARGS__}
#define GET_TPL_TILING_KEY(...) \
    ::__ascemu::template_key::pack(__ascemu_key_parameters, &__ascemu_key_selections, {__VA_ARGS__})
#else
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ::__ascemu::template_key::pack(__ascemu_key_parameters, nullptr, {__VA_ARGS__})
#endif
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
