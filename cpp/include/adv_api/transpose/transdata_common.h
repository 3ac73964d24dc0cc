// The formats that TransData goes between, for kernels and for the host.
#pragma once
#include "../../basic_api/kernel_data_format.h"

namespace AscendC {
struct TransDataConfig {
    DataFormat srcFormat;
    DataFormat dstFormat;
};

template <typename T, typename U>
struct TransDataParams {
    T srcLayout;
    U dstLayout;
};
}  // namespace AscendC
