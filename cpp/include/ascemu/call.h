// How a header forwards a call to Python. docs/internals/front-end.md has the recipe.
//
// A target is the dotted path of a callable under `ascemu`, then the keywords of the call's last arguments.
#pragma once
#include "records.h"
#include "wire.h"

namespace __ascemu {

// Arguments that need more than their type to be sent.
template <class T>
struct Type {
    void __ascemu_put() const
    {
        if constexpr (dtype_code<T>() != 0) __ascemu_tagged(Tag::dtype, dtype_code<T>());
        else if constexpr (describes_itself<T>) T::__ascemu_describe();
        else if constexpr (is_tensor_trait<T>) Type<typename T::LiteType>().__ascemu_put();
        else __ascemu_tagged(Tag::dtype, 0), __ascemu_put_text(__PRETTY_FUNCTION__);
    }
};
template <class T>
constexpr Type<T> type{};

template <class T, bool = is_tensor_trait<T>>
struct Element { using type = T; };
template <class T>
struct Element<T, true> { using type = typename T::LiteType; };
template <class T>
using element = typename Element<T>::type;

template <class T>
struct List {
    const T* values;
    size_t count;
    void __ascemu_put() const { put_array(values, count); }
};
template <class T>
List<T> list(const T* values, size_t count) { return {values, count}; }

// A repeat of 32-bit elements has one word of mask, and the caller need pass no more.
template <class... Elements>
List<uint64_t> lanes(const uint64_t* mask) { return {mask, ((sizeof(element<Elements>) < 4) && ...) ? 2u : 1u}; }

struct Address {
    Word dtype;
    uintptr_t pointer;
    void __ascemu_put() const { __ascemu_tagged(Tag::address, dtype), __ascemu_word(pointer); }
};
template <class T>
Address gm(T* pointer) { return {dtype_code<T>(), uintptr_t(pointer)}; }

struct Site {
    const Stack* stack = nullptr;
    void __ascemu_put() const { __ascemu_tagged(Tag::site, Word(stack)); }
};

template <class T>
struct Output {
    T* target;
    bool is_sent;
    void __ascemu_put() const { if (is_sent) target ? put(*target) : put_none(); }
};
template <class T>
Output<T> out(T& target) { return {&target, false}; }
template <class T>
Output<T> out(T* target) { return {target, false}; }
template <class T>
Output<T> inout(T& target) { return {&target, true}; }
template <class T>
Output<T> inout(T* target) { return {target, true}; }

template <class T>
struct Reply {
    static void shape() {}
    static void fill(const T&) {}
};
template <class T>
struct Reply<Output<T>> {
    static void shape() { put_shape<T>(); }
    static void fill(const Output<T>& output)
    {
        if (output.target) return get(*output.target);
        T unwanted = blank<T>();
        get(unwanted);
    }
};
template <class Result, class... Arguments>
void put_shapes()
{
    if constexpr (!std::is_void_v<Result>) put_shape<Result>();
    (Reply<Arguments>::shape(), ...);
}

struct Message {
    Word* outer;
    explicit Message(const char* target, void (*shapes)() = nullptr) : outer(__ascemu_begin(target, shapes)) {}
    ~Message() { __ascemu_end(outer); }
};

// Waits until Python has run the call, and all before it.
template <class Result = void, class... Arguments>
Result ask(const char* target, const Arguments&... arguments)
{
    using Plain = std::remove_cv_t<Result>;
    Message message(target, put_shapes<Plain, Arguments...>);
    (put(arguments), ...);
    __ascemu_wait();
    if constexpr (std::is_void_v<Result>) (Reply<Arguments>::fill(arguments), ...);
    else {
        Plain result = take<Plain>();
        (Reply<Arguments>::fill(arguments), ...);
        return result;
    }
}

// Queues the call where it can. A result that is a Python object gets its handle here, and so needs no reply.
template <class Result = void, class... Arguments>
Result call(const char* target, const Arguments&... arguments)
{
    if constexpr (std::is_void_v<Result>) {
        Message message(target);
        (put(arguments), ...);
        __ascemu_post(0);
    } else if constexpr (adopts_handle<Result>) {
        Message message(target);
        (put(arguments), ...);
        Result result{Blank{}};
        __ascemu_post(result.__ascemu_adopt());
        return result;
    } else return ask<Result>(target, arguments...);
}

// Makes the Python object behind `self`.
template <class Self, class... Arguments>
void construct(Self& self, const char* target, const Arguments&... arguments)
{
    Message message(target);
    (put(arguments), ...);
    __ascemu_release(self.__ascemu_handle);
    __ascemu_post(self.__ascemu_handle = __ascemu_new_handle(&self));
}

// A whole number that is fixed for a block.
template <class Result>
Result once(const char* target)
{
    bool known;
    Word* memo = __ascemu_remembered(target, known);
    return Result(known ? *memo : *memo = Word(ask<Result>(target)));
}

enum class Unit { vector, cube, move };

template <Unit unit>
void uses()
{
    if constexpr (unit == Unit::vector) __ascemu_uses_vector = 1;
    else if constexpr (unit == Unit::cube) __ascemu_uses_cube = 1;
    else __ascemu_uses_move = 1;
}

template <class Result = void, class... Arguments>
Result vector(const char* target, const Arguments&... arguments)
{
    return __ascemu_uses_vector = 1, call<Result>(target, arguments...);
}
template <class Result = void, class... Arguments>
Result cube(const char* target, const Arguments&... arguments)
{
    return __ascemu_uses_cube = 1, call<Result>(target, arguments...);
}
template <class Result = void, class... Arguments>
Result move(const char* target, const Arguments&... arguments)
{
    return __ascemu_uses_move = 1, call<Result>(target, arguments...);
}

// Sends a value that arrives as the result of a call.
template <class... Arguments>
void put_made(const char* target, const Arguments&... arguments)
{
    __ascemu_tagged(Tag::record, -Word(target));
    (put(arguments), ...);
    close_list();
}

}  // namespace __ascemu

#define __ASCEMU_DESCRIBE(...) static void __ascemu_describe() { ::__ascemu::put_made(__VA_ARGS__); }
