// What runtime.cpp offers to the headers. cpp/wire.py describes the format from the other side.
#pragma once
#include <stddef.h>
#include <stdint.h>

#include <type_traits>

namespace ascemu {

using Word = long long;

// A value starts with one word: this tag in the low byte, a payload above it.
enum Tag : int {
    END, INT, HANDLE, GLOBAL, VIEW, ENUM, STRUCT, BOOL, FLOAT, SIGNED, UNSIGNED,
    NONE, DTYPE, LIST, TEXT, BYTES, ADDRESS, FUNCTION, SHAPE,
};

// Messages that the runtime itself sends. Every other operation is a generated wrapper's.
enum Control : int { DONE, LAUNCH, FAULT, EXPORTS };

// The caller's line, when it is a default argument.
struct Site {
    const char* file;
    int line;
    explicit constexpr Site(const char* f = __builtin_FILE(), int l = __builtin_LINE())
        : file(f), line(l) {}
    Word packed() const { return Word(file) << 24 | line; }  // Programs are linked at a low, fixed address.
};

// An argument that brings the caller's line, where no default argument can follow.
template <class T>
struct Located {
    T value;
    Site site;
    template <class U, class = decltype(static_cast<T>(std::declval<U&>()))>
    constexpr Located(U&& v, Site at = Site()) : value(static_cast<T>(v)), site(at) {}
};

// A message may begin inside another, when sending a value takes a call. The outer one is set aside meanwhile.
Word* set_aside();
void take_up(Word* unfinished);

void begin(Word operation, Site site);
void word(Word value);
void tagged(Tag tag, Word payload = 0);
void put_signed(long long value);
void put_unsigned(unsigned long long value);
void put_float(double value);
void put_bytes(Tag tag, const void* data, size_t size);
void put_text(const char* text);
void post(int result_handle = 0);  // Ends a message that needs no reply.
void wait();                       // Ends a message and waits until Python has run it.
void end();

Word next();
Tag peek();
long long get_integer();
double get_float();
const char* get_text();
void get_bytes(void* data, size_t size);

// Handles number the Python objects that C++ refers to. Negative ones are Python's choice.
int new_handle(void* owner);
void retain(int handle);
void release(int handle);
bool is_last(int handle);
void* owner_of(int handle);

bool in_kernel();
Word* remembered(Word operation, bool& known);  // A value that is fixed for the running block.
void stop_batching();
// Maps one of the core's memories, such that a pointer's low 32 bits are the local address.
uint64_t map_local(int space, uint64_t arena_offset, uint64_t size);
uint64_t as_on_device(uint64_t value);  // A pointer into such a mapping becomes its local address.

struct Kernel {
    const char* name;
    const char* kind;
    Site site;
    int pointers = 0;
    const char* names[64] = {};
    const void* addresses[64] = {};

    // Notes a pointer argument, so that findings can name it.
    Kernel& operator()(const char* parameter, const volatile void* address)
    {
        if (pointers < 64) names[pointers] = parameter, addresses[pointers++] = const_cast<const void*>(address);
        return *this;
    }
};
struct Closure {
    void* data;
    size_t size;
    const char* type;
    void (*run)(const void*);
    void (*destroy)(void*);
};
void prepare(const Kernel& kernel, Closure closure);
void submit(Site site, long long block_dim, const void* stream);

struct Export {
    const char* name;
    void (*describe)();
    Export* previous;
    Export(const char* name, void (*describe)());
};

}  // namespace ascemu
