// Running sums.
// paths: adv_api/math/cumsum_utils.h
#pragma once
#include "../utils/overloads.h"

namespace AscendC {
__ASCEMU_NAMED_ENUM(CumSumAlgorithm, int, CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY);

struct CumSumConfig {
    bool isLastAxis = true;
    bool isReuseSource = false;
    bool outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
    __ASCEMU_RECORD(record, isLastAxis, outputLastRow, algorithm);
};
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};

struct CumSumInfo {
    __ASCEMU_FIELDS(CumSumInfo, lang.adv.CumSumInfo);
};

__ASCEMU_LIBRARY((template <typename T, const CumSumConfig& config = defaultCumSumConfig> inline void CumSum),
                 (const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src),
                 (, const CumSumInfo& cumSumInfo), "cpp.api.library.cumsum", config, dst, lastRow, src, cumSumInfo)
}  // namespace AscendC
