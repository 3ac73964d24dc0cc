// What the runtime library offers to the headers. cpp/bridge/wire.py describes the format from the other side.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Runs when its image is loaded, before the user's initialisers. A library of device code has no others.
#define __ASCEMU_EARLY __attribute__((constructor(200)))

namespace __ascemu {

using Word = long long;

constexpr Word TALLY_SHIFT = 8, TALLY_UNIT = 1 << TALLY_SHIFT;  // The low byte of `__ascemu_tally` is the runtime's.

// A value starts with one word: its tag in the low byte, a payload above it.
enum class Tag : int {
    end, integer, handle, global, view, enumerator, record, boolean, real, wide, wide_unsigned,
    none, dtype, list, text, bytes, address, function, shape, placed, site,
};

// A call stack, kept once however often it recurs. Python asks for its frames when it first meets it.
struct Stack;

// A kernel, or a host function that Python may call. Each registers itself when its image is loaded.
struct Entry {
    void (*describe)();
    Entry* previous;
};

// Part of a tensor, from `offset_bits` into the whole that `key` names: a handle, an address in a local memory with
// a length, or a pointer into GM. Lengths and offsets count bits, so that they mean the same under any element type.
struct Place {
    Word key = 0;
    int64_t offset_bits = 0;
    int64_t length_bits = -1;  // Negative: as far as the whole goes.
};

extern "C" {

// A kernel's kind follows from which of these its code can reach; see cpp/builds/reach.py.
extern volatile char __ascemu_uses_vector, __ascemu_uses_cube, __ascemu_uses_move, __ascemu_uses_core_type;

void __ascemu_register(Entry* entry);
const Stack* __ascemu_stack();  // The caller's.

// A message may begin inside another, when sending a value takes a call. The outer one is set aside meanwhile.
// `shapes` puts a description of each value that the reply is to hold.
Word* __ascemu_begin(const char* target, void (*shapes)());
void __ascemu_post(int result_handle);  // Ends a message that needs no reply.
void __ascemu_wait();                   // Ends a message, and waits until Python has run it.
void __ascemu_end(Word* outer);
void __ascemu_done();  // Begins the message with a called function's result.

void __ascemu_word(Word value);
void __ascemu_tagged(Tag tag, Word payload);
void __ascemu_put_signed(long long value);
void __ascemu_put_unsigned(unsigned long long value);
void __ascemu_put_real(double value);
void __ascemu_put_bytes(Tag tag, const void* data, size_t size);
void __ascemu_put_text(const char* text);

Word __ascemu_next();
Tag __ascemu_peek();
long long __ascemu_get_integer();
double __ascemu_get_real();
const char* __ascemu_get_text();
void __ascemu_get_bytes(void* data, size_t size);

// Handles number the Python objects that C++ refers to. Negative ones are Python's choice.
int __ascemu_new_handle(void* owner);
void __ascemu_retain(int handle);
void __ascemu_release(int handle);
bool __ascemu_is_last_handle(int handle);
void* __ascemu_owner_of(int handle);

void __ascemu_keep_per_block(char* first, char* end);  // Gives each block its own copy of these bytes.
bool __ascemu_in_kernel();
int __ascemu_core_kind();           // Of the running block: 1 on a cube core, 2 on a vector core.
uint64_t* __ascemu_tiling_key_at();  // The running block's key or, on the host, that of the launches to come.
Word* __ascemu_remembered(const char* target, bool& known);  // A value that is fixed for the running block.

// The scalar unit. `put` sends the tensor that a Place is part of; given null, it refuses a call by the host.
extern Word __ascemu_tally;  // Arithmetic and branches since the last instruction, in units of TALLY_UNIT.
#define __ASCEMU_ELEMENT(size)                                                                \
    uint64_t __ascemu_load##size(const Place* tensor, void (*put)(const void*), Word index); \
    void __ascemu_store##size(const Place* tensor, void (*put)(const void*), Word index, uint64_t bits);
__ASCEMU_ELEMENT(1) __ASCEMU_ELEMENT(2) __ASCEMU_ELEMENT(4) __ASCEMU_ELEMENT(8)
#undef __ASCEMU_ELEMENT
// A pointer to an element. The low 32 bits of one into a local memory are the local address.
uintptr_t __ascemu_point(const Place* tensor, void (*put)(const void*), Word index, int size);
uint64_t __ascemu_as_on_device(uint64_t value);  // Such a pointer becomes its local address.
void** __ascemu_pending_launch();                // This thread's innermost <<<...>>>.
}

inline bool in_kernel() { return __ascemu_in_kernel(); }
inline uint64_t as_on_device(uint64_t value) { return __ascemu_as_on_device(value); }

// In assembly, so that the compiler calls no hook for it.
template <int operations>
__attribute__((always_inline, artificial)) inline void add_operations()
{
#ifdef __x86_64__
    asm volatile("addq %1, %0" : "+m"(__ascemu_tally) : "i"(operations * TALLY_UNIT) : "cc");
#else
    __ascemu_tally += operations * TALLY_UNIT;
#endif
}

// A lambda that has one may still be run by the compiler.
template <int operations>
__attribute__((always_inline, artificial)) constexpr void charge()
{
    if (!__builtin_is_constant_evaluated()) add_operations<operations>();
}

}  // namespace __ascemu
