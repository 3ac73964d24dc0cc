// Asks whether a module's log shows a level. Every module has the same one here.
// paths: alog_pub.h
#pragma once
#include "dlog_pub.h"
#include "log_types.h"

extern "C" inline int32_t AlogCheckDebugLevel(uint32_t moduleId, int32_t level) { return CheckLogLevel(moduleId, level); }
