// The whole of the basic API.
// paths: basic_api/kernel_operator_intf.h
#pragma once
#include "kernel_tpipe.h"
#include "kernel_utils.h"
#include "kernel_type.h"
#include "kernel_vec_intf.h"
#include "kernel_operator_block_sync_intf.h"
#include "kernel_operator_common_intf.h"
#include "kernel_operator_data_copy_intf.h"
#include "kernel_operator_dump_tensor_intf.h"
#include "kernel_operator_fixpipe_intf.h"
#include "kernel_operator_list_tensor_intf.h"
#include "kernel_operator_mm_intf.h"
#include "kernel_operator_scalar_intf.h"
#include "kernel_operator_sys_var_intf.h"
#include "kernel_operator_layout.h"
