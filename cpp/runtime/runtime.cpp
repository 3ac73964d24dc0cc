// The child's half of the bridge. Its parts are compiled as one unit, which is quicker.
//
// The two processes take turns. A fiber appends messages until it needs a reply, fills the buffer
// or ends; it then sends them all, and Python's next command says which fiber goes on.
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "../include/ascemu/runtime.h"
#include "state.h"
#include "values.h"
#include "stacks.h"
#include "leases.h"
#include "turns.h"
#include "accesses.h"
#include "pointers.h"
#include "atomics.h"
#include "faults.h"
#include "conversions.h"

namespace __ascemu {
namespace {

void map_arena(int fd, uintptr_t base, size_t size)
{
    own_pid = getpid(), arena_fd = fd;
    void* wanted = reinterpret_cast<void*>(base);
    if (mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0) != wanted) {
        perror("ascemu: cannot map the device's memory");
        _exit(70);
    }
}

// Python's greeting has the arena's file, then where to map it, its size and the patience.
UNHURRIED void join(int socket)
{
    Word settings[3];
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    iovec data{settings, sizeof settings};
    msghdr greeting{nullptr, 0, &data, 1, control, sizeof control};
    ssize_t size;
    do size = recvmsg(socket, &greeting, MSG_CMSG_CLOEXEC);
    while (size < 0 && errno == EINTR);
    if (size != sizeof settings) _exit(70);  // Python has said why.
    fcntl(channel = socket, F_SETFD, FD_CLOEXEC);
    map_arena(*reinterpret_cast<int*>(CMSG_DATA(CMSG_FIRSTHDR(&greeting))), settings[0], settings[1]);
    watch_for_faults(settings[2]);
}

UNHURRIED __attribute__((constructor)) void prepare()
{
    outbox.push(0), complete = 1;
    outbox.reserve(2 * BATCH_WORDS);
    slots.push({}), prepare_tables();
    const char* socket = getenv("ASCEMU_CHANNEL");
    if (!socket) return;
    if (getenv("ASCEMU_RUNS_MAIN")) prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_PTRACER, getppid());  // Lets a debugger that Python starts attach.
    join(atoi(socket));
    unsetenv("ASCEMU_CHANNEL"), unsetenv("ASCEMU_RUNS_MAIN");
}

#ifndef __ASCEMU_LIBRARY
void call_python() {}
void start_emulator()
{
    fputs("This program was built by `ascemu run`, and runs only under it.\n", stderr);
    _exit(2);
}
#endif

}  // namespace

extern "C" {

volatile char __ascemu_uses_vector, __ascemu_uses_cube, __ascemu_uses_move, __ascemu_uses_core_type;

void __ascemu_register(Entry* entry)
{
    Locked locked;
    if (!entry->previous) entry->previous = entries, entries = entry;
}

// The whole of a process that holds a shared library's kernels and launchers for Python.
int __ascemu_serve(const char* library)
{
    if (!dlopen(library, RTLD_LAZY)) return fprintf(stderr, "ascemu: %s\n", dlerror()), 70;
    __ascemu_done(), __ascemu_wait();
    return 0;
}

int __ascemu_new_handle(void* owner)
{
    if (!free_slots.size) free_slots.push(slots.size), slots.push({});
    int handle = free_slots.items[--free_slots.size];
    slots.items[handle] = {1, owner};
    if (current) pointed_for(handle).key = 0;
    return handle;
}

void __ascemu_retain(int handle)
{
    if (handle <= 0) return;
    Locked locked;
    ++slots.items[handle].references;
}

void __ascemu_release(int handle)
{
    if (handle <= 0) return;
    Locked locked;
    if (--slots.items[handle].references == 0) free_slots.push(handle);
}

bool __ascemu_is_last_handle(int handle) { return handle > 0 && slots.items[handle].references == 1; }

void* __ascemu_owner_of(int handle)
{
    if (handle > 0 && slots.items[handle].owner) return slots.items[handle].owner;
    __ascemu_retain(handle);
    return new int(handle);  // An object of such a class is its handle and nothing else.
}

bool __ascemu_in_kernel() { return current; }
int __ascemu_core_kind() { return current ? current->core_kind : 0; }

uint64_t* __ascemu_tiling_key_at()
{
    static uint64_t on_host;
    return current ? &current->tiling_key : &on_host;
}

void** __ascemu_pending_launch()
{
    static thread_local void* on_host;
    return current ? &current->pending_launch : &on_host;
}

Word* __ascemu_remembered(const char* target, bool& known)
{
    static thread_local Word nowhere;
    known = false;
    if (!current) return &nowhere;
    for (int i = 0; i < current->known; ++i)
        if (current->memo[i][0] == Word(target)) return known = true, &current->memo[i][1];
    if (current->known == 32) return &nowhere;
    current->memo[current->known][0] = Word(target);
    return &current->memo[current->known++][1];
}

}  // extern "C"
}  // namespace __ascemu
