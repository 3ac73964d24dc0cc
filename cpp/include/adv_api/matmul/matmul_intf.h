// `Matmul`, and its registration with the cube core.
// paths: adv_api/matmul_intf.h
#pragma once
#include "matmul.h"

namespace AscendC {
#ifdef ASCENDC_CUBE_ONLY
__ASCEMU_MATMUL_TEMPLATE using Matmul = MatmulImpl<__ASCEMU_MATMUL_ARGUMENTS>;
#else
__ASCEMU_MATMUL_TEMPLATE using Matmul = MatmulClient<__ASCEMU_MATMUL_ARGUMENTS>;
#endif
}  // namespace AscendC

namespace __ascemu {
// Takes objects, each followed by its tiling or not. True if this core has then done all of its work.
template <bool cubeOnly>
struct MatmulRegistration {
    AscendC::TPipe* pipe;
    const void* workspace;

    bool operator()() const
    {
        uses<Unit::cube>();
        if constexpr (!cubeOnly) uses<Unit::vector>();
        return ask<bool>("cpp.api.matmul.serve");
    }
    template <class... Rest>
    bool operator()(Object& matmul, const void* tiling, Rest&&... rest) const
    {
        call("cpp.api.matmul.register", pipe, gm((uint8_t*)workspace), matmul, (const TCubeTiling*)tiling, cubeOnly);
        return (*this)(rest...);
    }
    template <class... Rest>
    bool operator()(Object& matmul, Object& next, Rest&&... rest) const
    { return (*this)(matmul, nullptr, next, rest...); }
    bool operator()(Object& matmul) const { return (*this)(matmul, nullptr); }
};
}  // namespace __ascemu

// ASCENDC_CUBE_ONLY is spelled as itself only where it is not defined.
#define __ASCEMU_SPELLING_SIZE(...) sizeof(#__VA_ARGS__)
#define __ASCEMU_IS_DEFINED(name) (__ASCEMU_SPELLING_SIZE(name) != sizeof(#name))
#define REGIST_CUBE_OBJ(tpipe, workspace, ...) \
    if (::__ascemu::MatmulRegistration<__ASCEMU_IS_DEFINED(ASCENDC_CUBE_ONLY)>{tpipe, workspace}(__VA_ARGS__)) return
#define REGIST_MATMUL_OBJ REGIST_CUBE_OBJ
#define REGIST_MATMUL_OBJ_STATIC REGIST_CUBE_OBJ
