// The paths of the library's Select, which is declared in lang/adv.
// paths: adv_api/select/kernel_operator_selectwithbytesmask_intf.h
#pragma once
#include "ascemu/library/select/kernel.h"
