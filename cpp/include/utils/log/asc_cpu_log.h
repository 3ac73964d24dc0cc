// Logging from a tiling function.
#pragma once
#include "../../base/dlog_pub.h"

#define ASC_CPU_LOG_DEBUG(...) __ASCEMU_LOG(DLOG_DEBUG, __VA_ARGS__)
#define ASC_CPU_LOG_INFO(...) __ASCEMU_LOG(DLOG_INFO, __VA_ARGS__)
#define ASC_CPU_LOG_WARNING(...) __ASCEMU_LOG(DLOG_WARN, __VA_ARGS__)
#define ASC_CPU_LOG_ERROR(...) __ASCEMU_LOG(DLOG_ERROR, __VA_ARGS__)
