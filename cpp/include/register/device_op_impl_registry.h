// Registers a tiling function that a card would run on its AI CPU. Here it is a host function like any other.
#pragma once
#include "op_impl_registry.h"

namespace optiling {

using SinkTilingFunc = std::function<ge::graphStatus(gert::TilingContext* context)>;

class DeviceOpImplRegister {
public:
    DeviceOpImplRegister(const char* opType) : tiling_(__ascemu::implementations()[opType].__ascemu_device_tiling) {}
    DeviceOpImplRegister& Tiling(SinkTilingFunc func) { return tiling_ = std::move(func), *this; }

private:
    SinkTilingFunc& tiling_;
};

}  // namespace optiling

#define DEVICE_IMPL_OP_OPTILING(op_type)                                                          \
    VAR_UNUSED static ::optiling::DeviceOpImplRegister __ASCEMU_JOIN(__ascemu_impl, __COUNTER__) = \
        ::optiling::DeviceOpImplRegister(#op_type)
