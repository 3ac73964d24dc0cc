// g++ cannot be told to leave atomic operations alone under -fsanitize=thread. Host code's are passed on.
#pragma once

#define FETCH(bits, name)                                                             \
    uint##bits##_t __tsan_atomic##bits##_fetch_##name(uint##bits##_t* at, uint##bits##_t value, int) \
    {                                                                                 \
        return __atomic_fetch_##name(at, value, __ATOMIC_SEQ_CST);                    \
    }
#define COMPARE(bits, strength)                                                                                        \
    bool __tsan_atomic##bits##_compare_exchange_##strength(uint##bits##_t* at, uint##bits##_t* old, uint##bits##_t value, int, int) \
    {                                                                                                                  \
        return __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);                 \
    }
#define ATOMICS(bits)                                                                                           \
    uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t* at, int) { return __atomic_load_n(at, __ATOMIC_SEQ_CST); } \
    uint##bits##_t __tsan_atomic##bits##_exchange(uint##bits##_t* at, uint##bits##_t value, int)                \
    {                                                                                                           \
        return __atomic_exchange_n(at, value, __ATOMIC_SEQ_CST);                                                \
    }                                                                                                           \
    void __tsan_atomic##bits##_store(uint##bits##_t* at, uint##bits##_t value, int)                             \
    {                                                                                                           \
        __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                                                          \
    }                                                                                                           \
    FETCH(bits, add) FETCH(bits, sub) FETCH(bits, and) FETCH(bits, or) FETCH(bits, xor) FETCH(bits, nand)       \
    COMPARE(bits, strong) COMPARE(bits, weak)

#ifndef __clang__
extern "C" {
ATOMICS(8) ATOMICS(16) ATOMICS(32) ATOMICS(64)
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}
}
#endif
