// Read before each of an operator's host sources, so that all of them share one precompiled header.
#include <ascemu/operator_host.h>

static_assert(true, "what is precompiled ends at the first token outside ascemu's headers");
