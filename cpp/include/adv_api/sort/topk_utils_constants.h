// TopK's modes, for kernels and for the host.
// refuses: TopKConfig TopKAlgo TopKOrder: only later chips have it
#pragma once

namespace AscendC {
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
}  // namespace AscendC
