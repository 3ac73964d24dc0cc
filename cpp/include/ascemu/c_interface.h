// The runtime's functions with C linkage. Source that ascemu builds has them inline. Any other compiler sees only their
// declarations, which need no more than C++11, and links them from the stand-in toolkit's library.
#pragma once
#ifndef __cplusplus
#error "ascemu's ACL headers are for C++; compile this file as C++"
#endif

#if defined(__ASCEMU_PRELUDE) || defined(__ASCEMU_LIBRARY)
#include <ascemu/call.h>
#define __ASCEMU_DEFINES
#define __ASCEMU_BODY(...) { __VA_ARGS__; }
#define __ASCEMU_C_ENUM __ASCEMU_PLAIN_ENUM
#else
#include <ascemu/shared.h>
#define __ASCEMU_BODY(...) ;
#define __ASCEMU_C_ENUM(name, base, path) enum name : base { __ASCEMU_SHARED(__ASCEMU_ENUM_##name) }
#endif

#ifdef __ASCEMU_PRELUDE
#define __ASCEMU_C extern "C" inline
#else
#define __ASCEMU_C extern "C"
#endif
