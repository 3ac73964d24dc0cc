// The bounds-checked C library functions that the toolkit's host headers bring in.
// refuses: strncat_s strtok_s scanf_s fscanf_s gets_s wmemcpy_s wcscpy_s: use the standard function
#pragma once
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

using errno_t = int;

#define EOK 0
#define EINVAL_AND_RESET 150
#define ERANGE_AND_RESET 162
#define EOVERLAP_AND_RESET 182
#define SECUREC_MEM_MAX_LEN 0x7fffffffUL
#define SECUREC_STRING_MAX_LEN 0x7fffffffUL

namespace __ascemu {

inline errno_t check_room(const void* to, size_t room)
{
    return room == 0 || room > SECUREC_MEM_MAX_LEN ? ERANGE : to ? EOK : EINVAL;
}

inline errno_t cleared(void* to, size_t bytes, errno_t error) { return memset(to, 0, bytes), error; }

}  // namespace __ascemu

extern "C" {

inline errno_t memmove_s(void* dest, size_t destMax, const void* src, size_t count)
{
    if (errno_t error = __ascemu::check_room(dest, destMax)) return error;
    if (!src || count > destMax) return __ascemu::cleared(dest, destMax, src ? ERANGE_AND_RESET : EINVAL_AND_RESET);
    return memmove(dest, src, count), EOK;
}

inline errno_t memcpy_s(void* dest, size_t destMax, const void* src, size_t count)
{
    uintptr_t to = uintptr_t(dest), from = uintptr_t(src), distance = to > from ? to - from : from - to;
    errno_t error = memmove_s(dest, destMax, src, count);
    return !error && distance && distance < count ? __ascemu::cleared(dest, destMax, EOVERLAP_AND_RESET) : error;
}

inline errno_t memset_s(void* dest, size_t destMax, int c, size_t count)
{
    if (errno_t error = __ascemu::check_room(dest, destMax)) return error;
    return memset(dest, c, count > destMax ? destMax : count), count > destMax ? ERANGE_AND_RESET : EOK;
}

inline errno_t strncpy_s(char* strDest, size_t destMax, const char* strSrc, size_t count)
{
    if (errno_t error = __ascemu::check_room(strDest, destMax)) return error;
    if (!strSrc) return __ascemu::cleared(strDest, 1, EINVAL_AND_RESET);
    size_t length = strnlen(strSrc, count);
    if (length >= destMax) return __ascemu::cleared(strDest, 1, ERANGE_AND_RESET);
    memmove(strDest, strSrc, length);
    return __ascemu::cleared(strDest + length, 1, EOK);
}

inline errno_t strcpy_s(char* strDest, size_t destMax, const char* strSrc)
{
    return strncpy_s(strDest, destMax, strSrc, destMax);
}

inline errno_t strcat_s(char* strDest, size_t destMax, const char* strSrc)
{
    if (errno_t error = __ascemu::check_room(strDest, destMax)) return error;
    size_t used = strnlen(strDest, destMax);
    errno_t error = used == destMax ? EINVAL_AND_RESET : strcpy_s(strDest + used, destMax - used, strSrc);
    return error ? __ascemu::cleared(strDest, 1, error) : EOK;
}

// Writes at most `count` characters, and returns -1 if there were more.
inline int vsnprintf_s(char* strDest, size_t destMax, size_t count, const char* format, va_list argList)
{
    if (__ascemu::check_room(strDest, destMax)) return -1;
    if (!format) return __ascemu::cleared(strDest, 1, -1);
    size_t room = count < destMax ? count + 1 : destMax;
    int length = vsnprintf(strDest, room, format, argList);
    if (length >= 0 && size_t(length) < room) return length;
    return count < destMax ? -1 : __ascemu::cleared(strDest, 1, -1);
}

inline int vsprintf_s(char* strDest, size_t destMax, const char* format, va_list argList)
{
    return vsnprintf_s(strDest, destMax, destMax, format, argList);
}

inline int snprintf_s(char* strDest, size_t destMax, size_t count, const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf_s(strDest, destMax, count, format, arguments);
    va_end(arguments);
    return length;
}

inline int sprintf_s(char* strDest, size_t destMax, const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsprintf_s(strDest, destMax, format, arguments);
    va_end(arguments);
    return length;
}

// As vsscanf, except that each pointer for %s, %c or %[ is followed by the size of its buffer. It returns -1 for bad
// arguments, for %n and wide texts, and if a match does not fit. Each conversion is handed to sscanf by itself.
inline int vsscanf_s(const char* buffer, const char* format, va_list argList)
{
    if (!buffer || !format || !*buffer) return -1;
    int assigned = 0;
    for (const char* rest = buffer; *format;) {
        const char* flags = format + strcspn(format, "%");  // The plain text before a conversion goes with it.
        flags += *flags != 0;
        const char* letter = flags + strspn(flags, "*0123456789hlLqjzt");
        const char* end = letter;
        if (*letter == '[') {  // A set's first character may be a ].
            end += 1 + (letter[1] == '^');
            if (!*end || !(end = strchr(end + 1, ']'))) return -1;
        }
        end += *end != 0;
        bool assigns = *letter && *letter != '%' && *flags != '*', is_text = assigns && strchr("sc[", *letter);
        void* target = assigns ? va_arg(argList, void*) : nullptr;
        size_t room = is_text ? va_arg(argList, unsigned) : 0;
        if (assigns && (!target || *letter == 'n' || (is_text && (!room || letter[-1] == 'l')))) return -1;

        // A text is first read into a buffer that holds any match.
        char* piece = static_cast<char*>(calloc(end - format + 3 + strlen(rest) + 1, 1));
        char* text = stpcpy(static_cast<char*>(mempcpy(piece, format, end - format)), "%n") + 1;
        int used = -1;
        int result = assigns ? sscanf(rest, piece, is_text ? text : target, &used) : sscanf(rest, piece, &used);
        size_t size = is_text ? strlen(text) + (*letter != 'c') : 0;
        if (used >= 0 && is_text) size <= room ? memcpy(target, text, size) : memset(target, 0, 1);
        free(piece);
        if (used < 0) return result == EOF && !assigned ? -1 : assigned;
        if (size > room) return -1;
        assigned += assigns, rest += used, format = end;
    }
    return assigned;
}

inline int sscanf_s(const char* buffer, const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int assigned = vsscanf_s(buffer, format, arguments);
    va_end(arguments);
    return assigned;
}
}
