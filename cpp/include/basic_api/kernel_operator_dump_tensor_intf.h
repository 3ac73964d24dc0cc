// Dumps of tensors, and of memory behind a raw pointer.
// paths: utils/debug/asc_dump.h
#pragma once
#include "../utils/debug/asc_time.h"
#include "kernel_macros.h"
#include "kernel_tensor.h"

namespace AscendC {

// Older chips prepare their dump area with these. This one has nothing to prepare.
inline void InitDump(bool, uint32_t) {}
inline void InitDump(bool, uint8_t*, uint32_t) {}

#define __ASCEMU_DUMPS(Tensor)                                                                                   \
    template <typename T>                                                                                        \
    inline void DumpTensor(const Tensor<T>& tensor, uint32_t desc, uint32_t dumpSize)                            \
    { if (__ascemu::prints) __ascemu::ask("lang.dump_tensor", tensor, desc, dumpSize); }                         \
    template <typename T>                                                                                        \
    inline void DumpTensor(const Tensor<T>& tensor, uint32_t desc, uint32_t dumpSize, const ShapeInfo& shapeInfo) \
    { if (__ascemu::prints) __ascemu::ask("lang.dump_tensor", tensor, desc, dumpSize, shapeInfo); }              \
    template <typename T>                                                                                        \
    inline void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t index, uint32_t countOff, uint32_t dumpSize)   \
    { if (__ascemu::prints) __ascemu::ask("lang.dump_acc_chk_point", tensor, index, countOff, dumpSize); }
__ASCEMU_DUMPS(LocalTensor)
__ASCEMU_DUMPS(GlobalTensor)
#undef __ASCEMU_DUMPS

}  // namespace AscendC

// Hardware::MAX stands for whichever memory the pointer came from.
#define __ASCEMU_DUMP(name, memory)                                                                     \
    template <typename T>                                                                               \
    inline void name(const T* input, uint32_t desc, uint32_t dump_size)                                 \
    {                                                                                                   \
        if (__ascemu::prints)                                                                           \
            __ascemu::ask("cpp.api.debug.dump_at", AscendC::Hardware::memory, uintptr_t(input), desc, dump_size, \
                          __ascemu::type<T>);                                                           \
    }
__ASCEMU_DUMP(asc_dump, MAX)
__ASCEMU_DUMP(asc_dump_gm, GM)
__ASCEMU_DUMP(asc_dump_ubuf, UB)
__ASCEMU_DUMP(asc_dump_l1buf, L1)
__ASCEMU_DUMP(asc_dump_cbuf, L0C)
#undef __ASCEMU_DUMP
