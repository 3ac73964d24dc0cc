#pragma once
#include "ascendc/host_api/tiling/template_argument.h"

struct Narrow { int32_t value; };
struct Wide { int64_t padding, value; };

ASCENDC_TPL_ARGS_DECL(Keyed, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT32),
                      ASCENDC_TPL_UINT_DECL(step, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 10, 12, 50),
                      ASCENDC_TPL_BOOL_DECL(isWide, 0, 1));
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_INT32), ASCENDC_TPL_UINT_SEL(step, ASCENDC_TPL_UI_LIST, 10, 11),
                         ASCENDC_TPL_BOOL_SEL(isWide, 0)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIC_1_1), ASCENDC_TPL_DATATYPE_SEL(T, C_DT_INT32),
                         ASCENDC_TPL_UINT_SEL(step, ASCENDC_TPL_UI_LIST, 50), ASCENDC_TPL_BOOL_SEL(isWide, 1),
                         ASCENDC_TPL_TILING_STRUCT_SEL(Wide)));
