// The high-level library, as kernel_operator.h brings it.
#pragma once
#include "activation/softmax.h"
#include "ascemu/library/kernel.h"
#include "filter/dropout.h"
#include "math/cumsum.h"
#include "normalization/layernorm.h"
#include "pad/pad.h"
#include "quantization/functions.h"
#include "reduce/reduce.h"
#include "sort/sort.h"
#include "sort/topk.h"
#include "transpose/confusion_transpose.h"
