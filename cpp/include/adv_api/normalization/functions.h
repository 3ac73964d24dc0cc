// The other paths of the normalisations other than LayerNorm, which are declared in lang/adv.
// paths: adv_api/normalization/kernel_operator_{batchnorm,deepnorm,rmsnorm}_intf.h
#pragma once
#include "ascemu/library/normalization/kernel.h"
