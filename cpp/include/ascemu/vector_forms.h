// What the headers of the vector API stamp their overloads out with.
#pragma once
#include <ascemu/call.h>

// FORM(parameter, argument, ...) for each kind of mask. `Count` is the type of a mask that counts lanes, and `types`,
// in brackets, are the element types that decide how many words a bit mask has.
#define __ASCEMU_MASKS(FORM, Count, types, ...)                                                                        \
    FORM(const Count mask, mask, __VA_ARGS__)                                                                          \
    FORM(const uint64_t mask[], (__ascemu::lanes<__ASCEMU_BARE types>(mask)), __VA_ARGS__)
// The same for a call whose bit mask is declared without const, which matters to a pointer to the function.
#define __ASCEMU_OPEN_MASKS(FORM, types, ...)                                                                          \
    __ASCEMU_MASKS(FORM, uint64_t, types, __VA_ARGS__)                                                                 \
    FORM(uint64_t mask[], (__ascemu::lanes<__ASCEMU_BARE types>(mask)), __VA_ARGS__)
#define __ASCEMU_BARE(...) __VA_ARGS__
