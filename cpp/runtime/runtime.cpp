// The child's half of the bridge: a message buffer, a fiber for each block, and fault reports.
//
// The two processes take turns. A fiber appends messages until it needs a reply, fills the buffer
// or ends; it then sends them all, and Python's next command says which fiber goes on.
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "ascemu/runtime.h"

extern "C" int __real_main(int, char**, char**) __attribute__((weak));

namespace ascemu {
namespace {

enum Command : Word { RESUME, START, INVOKE, READ, WRITE, MOVE, DISCARD, PROTECT };
enum : int { EXITED = -1, STUCK = -2, UNLAUNCHED = -3 };  // Faults that are not signals.

constexpr Site NOWHERE(nullptr, 0);
constexpr size_t BATCH_WORDS = 4096;
constexpr size_t STACK_BYTES = 8 << 20, GUARD_BYTES = 1 << 20;
constexpr uint64_t LOCAL_BASE = 0x100000000000;

template <class T>
struct Growing {
    T* items;
    size_t size, capacity;
    void reserve(size_t wanted)
    {
        if (wanted <= capacity) return;
        capacity = 2 * wanted;
        items = static_cast<T*>(realloc(items, capacity * sizeof(T)));
    }
    void push(T item) { reserve(size + 1), items[size++] = item; }
};

struct Fiber {
    ucontext_t context;
    char* stack;
    bool eager;
    int known;
    Word memo[32][2];
};
struct Slot {
    int references;
    void* owner;
};
struct Window {
    uint64_t arena_offset, address;
};

int channel, arena_fd, patience_seconds;
bool serving;
pid_t own_pid;
Growing<Word> outbox, inbox;
size_t complete, cursor;  // Words of whole messages in the outbox; words read from the inbox.
Word command[4];          // Command, fiber, and two operands.
Growing<Fiber*> fibers;   // By Python's number for them; 0 is the host.
thread_local Fiber* current;
ucontext_t host_context;
pthread_mutex_t host_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
Growing<Slot> slots;
Growing<int> free_slots;
Growing<Window> windows;
volatile sig_atomic_t silent_seconds;
Export* exports;
thread_local Kernel pending_kernel{nullptr, nullptr, Site()};
thread_local Closure pending_closure;

struct Locked {
    Locked() { pthread_mutex_lock(&host_lock); }
    ~Locked() { pthread_mutex_unlock(&host_lock); }
};

template <class Transfer, class Byte>
void transfer(Transfer move, Byte* data, size_t size)
{
    while (size) {
        ssize_t done = move(channel, data, size);
        if (done < 0 && errno == EINTR) continue;
        if (done < 0 && errno == EFAULT) raise(SIGSEGV);
        if (done <= 0) _exit(70);  // Python has gone.
        data += done, size -= done;
    }
}
void send(const void* data, size_t size) { transfer(write, static_cast<const char*>(data), size); }
void receive(void* data, size_t size) { transfer(read, static_cast<char*>(data), size); }

void flush()
{
    fflush(stdout);
    outbox.items[0] = outbox.size - 1;
    send(outbox.items, outbox.size * sizeof(Word));
    complete = outbox.size = 1;
    silent_seconds = 0;
}

// Goes through a buffer, so that a bad pointer faults before a frame is half sent.
void send_memory(const char* data, size_t size)
{
    for (size_t done = 0; done < size || !done; done += 1 << 18) {
        size_t part = size - done < 1 << 18 ? size - done : 1 << 18;
        outbox.reserve(part / sizeof(Word) + 2);
        memcpy(outbox.items + 1, data + done, part);
        outbox.items[0] = ~Word(part);
        send(outbox.items, sizeof(Word) + part);
    }
}

void receive_memory(char* data, size_t size)
{
    static char part[1 << 16];
    for (size_t done = 0; done < size; done += sizeof part) {
        size_t count = size - done < sizeof part ? size - done : sizeof part;
        receive(part, count);
        memcpy(data + done, part, count);
    }
    send_memory(part, 0);
}

void invoke()
{
    reinterpret_cast<void (*)(void*)>(command[2])(reinterpret_cast<void*>(command[3]));
    tagged(END);
    end();
}

void await_turn();

void run_block()
{
    if (command[3]) invoke();
    else {
        auto* closure = reinterpret_cast<Closure*>(command[2]);
        closure->run(closure->data);
        begin(DONE, Site()), tagged(END), end();
    }
    await_turn();  // Never comes: the next START for this number makes a new context.
}

Fiber* start_fiber(size_t number)
{
    while (fibers.size <= number) fibers.push(nullptr);
    Fiber*& fiber = fibers.items[number];
    if (!fiber) {
        fiber = static_cast<Fiber*>(calloc(1, sizeof(Fiber)));
        fiber->stack = static_cast<char*>(mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
        mprotect(fiber->stack, GUARD_BYTES, PROT_NONE);
    }
    fiber->eager = false, fiber->known = 0;
    getcontext(&fiber->context);
    fiber->context.uc_stack = {fiber->stack, 0, STACK_BYTES};
    fiber->context.uc_link = nullptr;
    makecontext(&fiber->context, run_block, 0);
    return fiber;
}

// Serves requests for memory until a command names a fiber.
void receive_command()
{
    for (;;) {
        Word head[5];
        receive(head, sizeof head);
        char* first = reinterpret_cast<char*>(head[2]);
        switch (head[0]) {
        case READ: send_memory(first, head[3] < 0 ? strlen(first) : head[3]); break;
        case WRITE: receive_memory(first, head[3]); break;
        case MOVE: memmove(first, reinterpret_cast<void*>(head[3]), head[4]), send_memory(first, 0); break;
        case PROTECT: mprotect(first, head[3], head[4]); break;
        case DISCARD: {
            auto* closure = reinterpret_cast<Closure*>(first);
            closure->destroy(closure->data), delete closure;
            break;
        }
        default:
            memcpy(command, head, sizeof command);
            inbox.reserve(head[4] + 1);
            receive(inbox.items, head[4] * sizeof(Word));
            cursor = 0;
            return;
        }
    }
}

// Sends the outbox, and returns when Python resumes the calling fiber.
void await_turn()
{
    for (;; invoke()) {
        flush();
        receive_command();
        Fiber* self = current;
        bool starting = command[0] == START;
        current = starting ? start_fiber(command[1]) : command[1] ? fibers.items[command[1]] : nullptr;
        if (starting && current == self) setcontext(&current->context);
        if (current != self)
            swapcontext(self ? &self->context : &host_context, current ? &current->context : &host_context);
        if (command[0] == RESUME) return;
    }
}

// Python may read file names now. It then ends this process, or lifts a protection and resumes it.
void report_fault(int cause, Word detail, Site site, void* interrupted = nullptr)
{
    if (getpid() != own_pid) _exit(70);
    void* frames[48];
    int depth = backtrace(frames, 48);
    int exact = 0;  // Every frame but the interrupted one holds the address after a call.
    while (exact < depth && frames[exact] != interrupted) ++exact;
    Word* unfinished = set_aside();
    // A block's queued calls are dropped: running them would give other blocks turns from inside this handler.
    outbox.size = current ? 1 : complete;
    word(FAULT), word(0);
    put_signed(cause), put_signed(detail), put_text(site.file), put_signed(site.line);
    for (int i = 0; i < depth; ++i) put_unsigned(uintptr_t(frames[i]) - (i != exact));
    wait();
    take_up(unfinished);
}

void on_signal(int number, siginfo_t* info, void* context)
{
    mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
    void* interrupted = reinterpret_cast<void*>(machine.gregs[REG_RIP]);
#else
    void* interrupted = reinterpret_cast<void*>(machine.pc);
#endif
    if (number != SIGVTALRM) report_fault(number, Word(info->si_addr), NOWHERE, interrupted);
    else if (current && ++silent_seconds > patience_seconds) report_fault(STUCK, patience_seconds, NOWHERE, interrupted);
}

void check_launched()
{
    if (pending_kernel.name) report_fault(UNLAUNCHED, 0, pending_kernel.site);
}

int setting(const char* name) { return atoi(getenv(name) ? getenv(name) : "0"); }

__attribute__((constructor(101))) void connect()
{
    if (!getenv("ASCEMU_CHANNEL")) {
        fputs("This program was built by ascemu and runs only under `ascemu run`.\n", stderr);
        _exit(2);
    }
    channel = setting("ASCEMU_CHANNEL"), arena_fd = setting("ASCEMU_ARENA");
    patience_seconds = setting("ASCEMU_PATIENCE"), serving = setting("ASCEMU_SERVE");
    unsetenv("ASCEMU_CHANNEL");
    own_pid = getpid();
    fcntl(channel, F_SETFD, FD_CLOEXEC), fcntl(arena_fd, F_SETFD, FD_CLOEXEC);
    if (!serving) prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_PTRACER, getppid());  // Lets a debugger that Python starts attach.
    outbox.push(0), complete = 1;
    outbox.reserve(2 * BATCH_WORDS);
    slots.push({});

    void* base = reinterpret_cast<void*>(strtoull(getenv("ASCEMU_BASE"), nullptr, 10));
    size_t size = strtoull(getenv("ASCEMU_SIZE"), nullptr, 10);
    if (mmap(base, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, arena_fd, 0) != base) {
        perror("ascemu: cannot map the device's memory");
        _exit(70);
    }

    static char signal_stack[1 << 17];
    stack_t stack{signal_stack, 0, sizeof signal_stack};
    sigaltstack(&stack, nullptr);
    void* frame;
    backtrace(&frame, 1);  // Loads the unwinder now; a signal handler must not.
    struct sigaction action {};
    action.sa_sigaction = on_signal, action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    for (int number : fatal) sigaction(number, &action, nullptr);
    if (patience_seconds) {  // Counts CPU time, so a busy machine does not trip it.
        action.sa_flags |= SA_RESTART;
        sigaction(SIGVTALRM, &action, nullptr);
        itimerval every_second{{1, 0}, {1, 0}};
        setitimer(ITIMER_VIRTUAL, &every_second, nullptr);
    }
    on_exit([](int status, void*) { current ? report_fault(EXITED, status, NOWHERE) : check_launched(); }, nullptr);
    char go;
    receive(&go, 1);
}

}  // namespace

void word(Word value) { outbox.push(value); }
void tagged(Tag tag, Word payload) { word(Word(uint64_t(payload) << 8) | tag); }

Word* set_aside()
{
    Locked locked;
    size_t count = outbox.size - complete;
    if (!count) return nullptr;
    Word* kept = static_cast<Word*>(malloc((count + 1) * sizeof(Word)));
    kept[0] = count, memcpy(kept + 1, outbox.items + complete, count * sizeof(Word));
    outbox.size = complete;
    return kept;
}

void take_up(Word* unfinished)
{
    for (Word i = 0; unfinished && i < unfinished[0]; ++i) word(unfinished[i + 1]);
    free(unfinished);
}

void begin(Word operation, Site site)
{
    if (!current) pthread_mutex_lock(&host_lock), check_launched();
    word(operation);
    word(site.packed());
}

void end()
{
    if (!current) pthread_mutex_unlock(&host_lock);
}

void post(int result_handle)
{
    tagged(END, result_handle);
    complete = outbox.size;
    if (!current || current->eager || outbox.size >= BATCH_WORDS) await_turn();
}

void wait()
{
    tagged(END, -1);
    await_turn();
}

void put_signed(long long value)
{
    if (value >> 55 == 0 || value >> 55 == -1) tagged(INT, value);
    else tagged(SIGNED), word(value);
}

void put_unsigned(unsigned long long value)
{
    if (value >> 55 == 0) tagged(INT, value);
    else tagged(UNSIGNED), word(value);
}

void put_float(double value) { tagged(FLOAT), word(__builtin_bit_cast(Word, value)); }

void put_bytes(Tag tag, const void* data, size_t size)
{
    tagged(tag, size);
    size_t words = (size + sizeof(Word) - 1) / sizeof(Word);
    outbox.reserve(outbox.size + words);
    memcpy(outbox.items + outbox.size, data, size);
    outbox.size += words;
}

void put_text(const char* text) { text ? put_bytes(TEXT, text, strlen(text)) : tagged(NONE); }

Word next() { return inbox.items[cursor++]; }
Tag peek() { return Tag(inbox.items[cursor] & 255); }

long long get_integer()
{
    if (peek() == FLOAT) return static_cast<long long>(get_float());
    return peek() == INT ? next() >> 8 : (next(), next());
}

double get_float()
{
    return peek() == FLOAT ? (next(), __builtin_bit_cast(double, next())) : double(get_integer());
}

void get_bytes(void* data, size_t size)
{
    size_t sent = next() >> 8;
    memcpy(data, inbox.items + cursor, sent < size ? sent : size);
    cursor += (sent + sizeof(Word) - 1) / sizeof(Word);
}

const char* get_text()  // The text stays valid for good, as the callers of such functions assume.
{
    size_t size = inbox.items[cursor] >> 8;
    char* text = static_cast<char*>(calloc(size + 1, 1));
    get_bytes(text, size);
    return text;
}

int new_handle(void* owner)
{
    if (!free_slots.size) free_slots.push(slots.size), slots.push({});
    int handle = free_slots.items[--free_slots.size];
    slots.items[handle] = {1, owner};
    return handle;
}

void retain(int handle)
{
    if (handle <= 0) return;
    Locked locked;
    ++slots.items[handle].references;
}

void release(int handle)
{
    if (handle <= 0) return;
    Locked locked;
    if (--slots.items[handle].references == 0) free_slots.push(handle);
}

bool is_last(int handle) { return handle > 0 && slots.items[handle].references == 1; }

void* owner_of(int handle)
{
    if (handle > 0 && slots.items[handle].owner) return slots.items[handle].owner;
    retain(handle);
    return new int(handle);  // An object of a generated class is its handle and nothing else.
}

bool in_kernel() { return current; }

Word* remembered(Word operation, bool& known)
{
    static thread_local Word nowhere;
    known = false;
    if (!current) return &nowhere;
    for (int i = 0; i < current->known; ++i)
        if (current->memo[i][0] == operation) return known = true, &current->memo[i][1];
    if (current->known == 32) return &nowhere;
    current->memo[current->known][0] = operation;
    return &current->memo[current->known++][1];
}

void stop_batching()
{
    if (current) current->eager = true;
}

uint64_t map_local(int space, uint64_t arena_offset, uint64_t size)
{
    for (size_t i = 0; i < windows.size; ++i)
        if (windows.items[i].arena_offset == arena_offset) return windows.items[i].address;
    uint64_t address = LOCAL_BASE + ((windows.size * 16 + space) << 32);
    void* wanted = reinterpret_cast<void*>(address);
    if (mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_SHARED, arena_fd, arena_offset) != wanted)
        perror("ascemu: cannot map a local memory"), abort();
    windows.push({arena_offset, address});
    return address;
}

uint64_t as_on_device(uint64_t value)
{
    for (size_t i = 0; i < windows.size; ++i)
        if (value - windows.items[i].address < 1 << 24) return uint32_t(value);
    return value;
}

void prepare(const Kernel& kernel, Closure closure)
{
    check_launched();
    pending_kernel = kernel, pending_closure = closure;
}

void submit(Site site, long long block_dim, const void* stream)
{
    Kernel kernel = pending_kernel;
    pending_kernel.name = nullptr;
    begin(LAUNCH, site);
    put_text(kernel.name), put_text(kernel.kind), put_signed(block_dim), put_unsigned(uintptr_t(stream));
    put_unsigned(uintptr_t(new Closure(pending_closure)));
    put_text(pending_closure.type), put_bytes(BYTES, pending_closure.data, kernel.name ? pending_closure.size : 0);
    for (int i = 0; i < kernel.pointers; ++i) put_text(kernel.names[i]), put_unsigned(uintptr_t(kernel.addresses[i]));
    wait();
    end();
}

Export::Export(const char* n, void (*d)()) : name(n), describe(d), previous(exports) { exports = this; }

}  // namespace ascemu

// A program runs its own main. A file loaded from Python lists its functions and awaits calls.
extern "C" int __wrap_main(int argc, char** argv, char** environment)
{
    using namespace ascemu;
    if (!serving) return __real_main(argc, argv, environment);
    begin(EXPORTS, Site());
    for (Export* entry = exports; entry; entry = entry->previous) put_text(entry->name), entry->describe();
    wait();
    return 0;
}
