// The paths of DropOut, which is declared in lang/adv.
// paths: adv_api/filter/kernel_operator_dropout_intf.h
#pragma once
#include "../../basic_api/kernel_utils.h"
#include "ascemu/library/filter/kernel.h"
