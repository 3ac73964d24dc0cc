// Small helpers for tiling functions. Some libraries have their own of these names, so no other header brings them.
// paths: op_host/tiling_base_util.h
#pragma once
#include "util/platform_util.h"

namespace Ops::Base {

// Only later chips have vector registers.
inline bool IsRegbaseSocVersion(const gert::TilingContext*) { return false; }
inline bool IsRegbaseSocVersion(const gert::TilingParseContext*) { return false; }

inline const gert::Shape& EnsureNotScalar(const gert::Shape& inShape)
{
    static const gert::Shape one{1};
    return inShape.IsScalar() ? one : inShape;
}

}  // namespace Ops::Base
