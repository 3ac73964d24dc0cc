// The paths of Arange and Fill, which are declared in lang/adv.
// paths: adv_api/index/kernel_operator_arithprogression_intf.h adv_api/utils/init_global_memory.h
#pragma once
#include "ascemu/library/index/kernel.h"
