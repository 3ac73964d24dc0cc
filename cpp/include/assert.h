// In a kernel, assert takes a format and values after the condition, and a failure is a finding.
#include_next <assert.h>

#ifndef NDEBUG
#undef assert
#define assert(condition, ...) ascendc_assert(condition, ##__VA_ARGS__)
#endif
