// The toolkit's host log. It goes to standard error, at the level of ASCEND_GLOBAL_LOG_LEVEL.
// paths: dlog_pub.h {toolchain/,}slog.h
#pragma once
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3

extern "C" inline int32_t CheckLogLevel(int32_t, int32_t logLevel)
{
    const char* chosen = getenv("ASCEND_GLOBAL_LOG_LEVEL");
    return logLevel >= (chosen && *chosen >= '0' && *chosen <= '4' ? *chosen - '0' : DLOG_ERROR);
}

extern "C" inline void DlogRecord(int32_t, int32_t level, const char* fmt, ...)
{
    va_list arguments;
    va_start(arguments, fmt);
    const char* const names[] = {"[DEBUG] ", "[INFO] ", "[WARNING] ", "[ERROR] "};
    fputs(names[uint32_t(level) < DLOG_ERROR ? level : DLOG_ERROR], stderr);
    vfprintf(stderr, fmt, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

#define __ASCEMU_LOG(level, format, ...)                                                                   \
    do {                                                                                                   \
        if (CheckLogLevel(0, level))                                                                       \
            DlogRecord(0, level, "[%s:%d][%s] " format, __FILE__, __LINE__, __FUNCTION__, ##__VA_ARGS__);  \
    } while (0)
