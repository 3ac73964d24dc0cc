// The tilings that the host passes to the vector library.
#pragma once
#include <ascemu/call.h>

namespace AscendC::tiling {
struct SoftMaxTiling {
    __ASCEMU_FIELDS(SoftMaxTiling, host.library_tiling.records.SoftmaxTiling);
    __ASCEMU_ACCESSORS(SoftMaxTiling)
};
struct LogSoftMaxTiling {
    __ASCEMU_FIELDS(LogSoftMaxTiling, host.library_tiling.records.SoftmaxTiling);
    __ASCEMU_ACCESSORS(LogSoftMaxTiling)
};
struct RmsNormTiling {
    __ASCEMU_FIELDS(RmsNormTiling, host.library_tiling.records.RmsNormTiling);
    __ASCEMU_ACCESSORS(RmsNormTiling)
};
struct LayerNormTiling {
    __ASCEMU_FIELDS(LayerNormTiling, host.library_tiling.records.LayerNormTiling);
    __ASCEMU_ACCESSORS(LayerNormTiling)
};
struct DeepNormTiling {
    __ASCEMU_FIELDS(DeepNormTiling, host.library_tiling.records.LayerNormTiling);
    __ASCEMU_ACCESSORS(DeepNormTiling)
};
struct LayerNormSeparateTiling {
    __ASCEMU_FIELDS(LayerNormSeparateTiling, host.library_tiling.records.LayerNormSeparateTiling);
    __ASCEMU_ACCESSORS(LayerNormSeparateTiling)
};
struct LayerNormGradTiling {
    __ASCEMU_FIELDS(LayerNormGradTiling, host.library_tiling.records.LayerNormGradTiling);
    __ASCEMU_ACCESSORS(LayerNormGradTiling)
};
struct LayerNormGradBetaTiling {
    __ASCEMU_FIELDS(LayerNormGradBetaTiling, host.library_tiling.records.LayerNormGradBetaTiling);
    __ASCEMU_ACCESSORS(LayerNormGradBetaTiling)
};
struct BatchNormTiling {
    __ASCEMU_FIELDS(BatchNormTiling, host.library_tiling.records.BatchNormTiling);
    __ASCEMU_ACCESSORS(BatchNormTiling)
};
struct GroupNormTiling {
    __ASCEMU_FIELDS(GroupNormTiling, host.library_tiling.records.GroupNormTiling);
    __ASCEMU_ACCESSORS(GroupNormTiling)
};
struct TopkTiling {
    __ASCEMU_FIELDS(TopkTiling, host.library_tiling.records.TopkTiling);
    __ASCEMU_ACCESSORS(TopkTiling)
};
struct PadTiling {
    __ASCEMU_FIELDS(PadTiling, host.library_tiling.records.PadTiling);
    __ASCEMU_ACCESSORS(PadTiling)
};
struct UnPadTiling {
    __ASCEMU_FIELDS(UnPadTiling, host.library_tiling.records.UnPadTiling);
    __ASCEMU_ACCESSORS(UnPadTiling)
};
struct ConfusionTransposeTiling {
    __ASCEMU_FIELDS(ConfusionTransposeTiling, host.library_tiling.records.ConfusionTransposeTiling);
    __ASCEMU_ACCESSORS(ConfusionTransposeTiling)
};
}  // namespace AscendC::tiling
