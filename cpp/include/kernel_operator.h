// What a kernel includes: the basic API and the high-level library.
#pragma once
#include "adv_api/kernel_api.h"
#include "basic_api/kernel_basic_intf.h"
