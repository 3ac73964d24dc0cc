// What the parts of the runtime share.
#pragma once

// Optimising the runtime is a large part of a first build. This spares it a function that runs once in a process, or
// only beside an exchange with Python, which takes a hundred times as long.
#ifdef __clang__
#define UNHURRIED __attribute__((optnone))
#else
#define UNHURRIED __attribute__((cold, noinline))
#endif

namespace __ascemu {
namespace {

enum Command : Word { RESUME, START, INVOKE, READ, WRITE, MOVE, PROTECT, DESCRIBE, LIST, QUIT };
enum Control : Word { DONE, FAULT };  // Every other message begins with the address of a Stack.

constexpr size_t BATCH_WORDS = 4096;
constexpr size_t STACK_BYTES = 8 << 20, GUARD_BYTES = 1 << 20;
constexpr uint64_t LOCAL_BASE = 0x100000000000;

template <class T>
struct Growing {
    T* items;
    size_t size, capacity;
    UNHURRIED void grow(size_t wanted) { items = static_cast<T*>(realloc(items, (capacity = 2 * wanted) * sizeof(T))); }
    void reserve(size_t wanted) { if (wanted > capacity) grow(wanted); }
    void push(T item) { reserve(size + 1), items[size++] = item; }
};

// The pointer to the tensor that a key names, and the offsets from there that are in bounds.
struct Pointed {
    Word key;
    uintptr_t base;
    Word low, high;
};

// One block's thread of control.
struct Fiber {
    ucontext_t context;
    char* stack;
    Pointed pointed[31];
    int core_kind;
    uint64_t tiling_key;
    void* pending_launch;
    Growing<const void*> conversions;  // Those that it has reported.
    Growing<char> locals;              // Its __BLOCK_LOCAL__ variables, while another runs.
    int known;
    Word memo[32][2];
};
struct Slot {
    int references;
    void* owner;
};
struct Span {
    char* first;
    size_t size;
};
struct Window {
    uint64_t arena_offset, address;
};

int channel = -1, arena_fd;
pid_t own_pid;
Growing<Word> outbox, inbox;
size_t complete, cursor;  // Words of whole messages in the outbox; words read from the inbox.
Growing<Fiber*> fibers;   // By Python's number for them; 0 is the host.
__attribute__((tls_model("initial-exec"))) thread_local Fiber* current;
Pointed& pointed_for(Word key) { return current->pointed[uint64_t(key) % 31]; }
Growing<Slot> slots;
Growing<int> free_slots;
Growing<Window> windows;
Growing<Span> block_locals;  // Each image's section of __BLOCK_LOCAL__ variables.
volatile sig_atomic_t silent_seconds;
Entry no_entry, *entries = &no_entry;

// In Python's own process, what runs a batch of messages. It gives the reply, or the text of an error.
const char* (*python)(const Word* words, size_t count, Growing<Word>* reply);
int (*take_gil)();
void (*give_gil)(int);
thread_local int gil_depth, gil_state;

// Host threads take turns at the channel. A fiber runs on the thread that holds the lock. In Python's process the lock
// is Python's, since a thread that held either and waited for the other could wait for ever.
pthread_mutex_t host_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
void lock()
{
    if (current) return;
    if (!take_gil) pthread_mutex_lock(&host_lock);
    else if (!gil_depth++) gil_state = take_gil();
}
void unlock()
{
    if (current) return;
    if (!gil_depth) pthread_mutex_unlock(&host_lock);
    else if (!--gil_depth) give_gil(gil_state);
}
struct Locked {
    Locked() { lock(); }
    ~Locked() { unlock(); }
};

}  // namespace
}  // namespace __ascemu
