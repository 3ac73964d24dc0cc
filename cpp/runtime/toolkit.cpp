// The stand-in toolkit's library: the runtime for programs that Python has not started, with ACL as real symbols.
//
// Such a program starts the emulator as a server at its first call. In Python's own process it calls Python instead.
#define __ASCEMU_LIBRARY
#include <spawn.h>
#include <sys/wait.h>

#include "runtime.cpp"

#include <acl/acl.h>
#include <aclnn/acl_meta.h>
#include <ascemu/package.h>
#include <runtime/rt_ffts.h>
#include <stdexcept>
#include <string>

namespace __ascemu {
namespace {

bool has_server;
int exit_status;

void start_emulator()
{
    int ends[2], inherited = 3;
    pid_t starter;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) perror("ascemu: socketpair"), _exit(70);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions), posix_spawn_file_actions_adddup2(&actions, ends[1], inherited);
    // The shell leaves it in the background, so the program has no child that it did not make.
    std::string pid = std::to_string(getpid());
    const char* command[] = {"sh", "-c", "\"$0\" \"$1\" &", __ASCEMU_SERVER, pid.c_str(), nullptr};
    errno = posix_spawn(&starter, "/bin/sh", &actions, nullptr, const_cast<char**>(command), environ);
    if (errno) perror("ascemu: cannot start the emulator"), _exit(70);
    posix_spawn_file_actions_destroy(&actions), close(ends[1]), waitpid(starter, nullptr, 0);
    join(ends[0]);
    has_server = true;
}

__attribute__((constructor)) void watch_exit() { on_exit([](int status, void*) { exit_status = status; }, nullptr); }

// Runs after the program's own destructors. The server sums up, and then resumes it or has it exit with another status.
__attribute__((destructor)) void take_leave()
{
    if (has_server && getpid() == own_pid) __ascemu_done(), __ascemu_put_signed(exit_status & 255), __ascemu_wait();
}

void call_python()
{
    // Python may call C++ that sends messages of its own, so neither the batch nor the reply stays in its box.
    Growing<Word> batch = outbox, reply{};
    outbox = {}, outbox.push(0), complete = 1;
    fflush(stdout);
    const char* error = getpid() == own_pid ? python(batch.items + 1, batch.size - 1, &reply)
                                            : "a forked process cannot use the device of its parent";
    free(batch.items), free(inbox.items);
    inbox = reply, cursor = 0;
    if (error) throw std::runtime_error(error);
}

// In Python's process, the pages that a copy has still to use are protected. Other faults go to the earlier handler.
struct {
    char *first, *end;
    void (*report)(void* address);
    void* (*python_thread)();
    struct sigaction earlier;
} watched;

void on_watched_access(int, siginfo_t* info, void*)
{
    char* address = static_cast<char*>(info->si_addr);
    if (info->si_code != SEGV_ACCERR || address < watched.first || address >= watched.end) {
        sigaction(SIGSEGV, &watched.earlier, nullptr);
        if (info->si_code <= 0) raise(SIGSEGV);  // It was sent, and so would not come again by itself.
        return;
    }
    // A thread of a library's own pool may be awaited by one that holds the interpreter's lock.
    if (getpid() == own_pid && watched.python_thread()) watched.report(address);
    mprotect(address - uintptr_t(address) % getpagesize(), 1, PROT_READ | PROT_WRITE);
}

}  // namespace

extern "C" {

void __ascemu_expect(void (*attach)()) { attach_python = has_server ? nullptr : attach; }

// Returns false if this process already has a server.
bool __ascemu_attach(decltype(python) callback, int (*take)(), void (*give)(int), int fd, uintptr_t base, size_t size)
{
    if (has_server) return false;
    map_arena(fd, base, size);
    python = callback, take_gil = take, give_gil = give;
    return true;
}

void __ascemu_protect(char* first, size_t size, int protection, void (*report)(void*), void* (*python_thread)())
{
    struct sigaction ours{}, before;
    ours.sa_sigaction = on_watched_access, ours.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &ours, &before);
    if (before.sa_sigaction != on_watched_access) watched.earlier = before;
    if (!watched.first || first < watched.first) watched.first = first;
    if (first + size > watched.end) watched.end = first + size;
    watched.report = report, watched.python_thread = python_thread;
    mprotect(first, size, protection);
}

// Once Python is ending, every call does nothing and returns zeros. Static objects still make some.
void __ascemu_detach()
{
    take_gil = nullptr, watched.python_thread = []() -> void* { return nullptr; };
    python = [](const Word*, size_t, Growing<Word>* reply) -> const char* {
        for (int i = 0; i < 64; ++i) reply->push(Word(Tag::none));
        return nullptr;
    };
}

void __ascemu_reply(Growing<Word>* reply, const Word* words, size_t count)
{
    for (size_t i = 0; i < count; ++i) reply->push(words[i]);
}

// Answers DESCRIBE or LIST.
void __ascemu_answer(Word question, Word about, void (*take)(const Word*, size_t))
{
    Locked locked;
    size_t first = outbox.size;
    question == LIST ? list_entries() : describe(reinterpret_cast<Stack*>(about));
    Growing<Word> answer{};
    __ascemu_reply(&answer, outbox.items + first, outbox.size - first);
    outbox.size = first;
    take(answer.items, answer.size), free(answer.items);
}

}  // extern "C"
}  // namespace __ascemu
