// The other paths of the element-wise activations, which are declared in lang/adv.
// paths: adv_api/activation/kernel_operator_{geglu,gelu,reglu,sigmoid,silu,swiglu,swish}_intf.h
// paths: lib/sigmoid/{sigmoid,kernel_operator_sigmoid_intf}.h
#pragma once
#include "ascemu/library/activation/kernel.h"
