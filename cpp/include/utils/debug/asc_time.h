// Clocks, and marks in the timeline.
// paths: basic_api/kernel_prof_trace_intf.h
#pragma once
#include <ascemu/builtins.h>
#include <ascemu/print.h>

namespace __ascemu {
#ifdef ASCENDC_TIME_STAMP_ON
constexpr bool stamps = prints;
#else
constexpr bool stamps = false;
#endif
extern "C" int read_clock(int which, long* seconds_and_nanoseconds) noexcept __asm__("clock_gettime");
}  // namespace __ascemu

inline void asc_time_stamp(uint32_t desc_id) { __ascemu::ask("cpp.api.debug.time_stamp", desc_id, __ascemu::stamps); }
inline void asc_prof_start() { __ascemu::call("lang.metrics_prof_start"); }
inline void asc_prof_stop() { __ascemu::call("lang.metrics_prof_stop"); }

// The C library has a function of this name, which host code still gets: its own CPU time in microseconds.
extern "C" inline __attribute__((gnu_inline, always_inline)) long clock() noexcept
{
    if (__ascemu::in_kernel()) return get_sys_cnt();
    constexpr int process_time = 2;
    long now[2];
    return __ascemu::read_clock(process_time, now) ? -1 : now[0] * 1000000 + now[1] / 1000;
}

// The id comes last. This chip ignores a pipe before it.
#ifdef ASCENDC_TRACE_ON
#define TRACE_START(...) ::__ascemu::call("lang.trace_start", uint32_t((__VA_ARGS__)))
#define TRACE_STOP(...) ::__ascemu::call("lang.trace_stop", uint32_t((__VA_ARGS__)))
#else
#define TRACE_START(...)
#define TRACE_STOP(...)
#endif

namespace AscendC {
inline void PrintTimeStamp(uint32_t descId) { asc_time_stamp(descId); }
inline void MetricsProfStart() { asc_prof_start(); }
inline void MetricsProfStop() { asc_prof_stop(); }
}  // namespace AscendC
