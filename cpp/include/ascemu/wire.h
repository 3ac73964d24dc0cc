// Turns typed C++ values into words and back. Nothing here knows what an operation means.
#pragma once
#include <type_traits>

#include "runtime.h"
#include "scalars.h"

namespace __ascemu {

struct Blank {};  // Selects the constructor that tells Python nothing.

// A counted reference to a Python object. Copies refer to the same object.
struct Object {
    int __ascemu_handle = 0;
    Object() = default;
    explicit Object(Blank) {}
    Object(const Object& other) : __ascemu_handle(other.__ascemu_handle) { __ascemu_retain(__ascemu_handle); }
    Object& operator=(const Object& other)
    {
        __ascemu_retain(other.__ascemu_handle);
        __ascemu_release(__ascemu_handle);
        __ascemu_handle = other.__ascemu_handle;
        return *this;
    }
    ~Object() { __ascemu_release(__ascemu_handle); }
    bool __ascemu_is_last() const { return __ascemu_is_last_handle(__ascemu_handle); }
    int __ascemu_adopt() { return __ascemu_handle = __ascemu_new_handle(nullptr); }
    void __ascemu_put() const { __ascemu_tagged(Tag::handle, __ascemu_handle); }
    void __ascemu_get()
    {
        Object fresh;
        __ascemu_retain(fresh.__ascemu_handle = int(__ascemu_next() >> 8));
        *this = fresh;
    }
};

#define __ASCEMU_DETECT(name, expression) \
    template <class T, class = void>      \
    constexpr bool name = false;          \
    template <class T>                    \
    constexpr bool name<T, std::void_t<decltype(expression)>> = true;
__ASCEMU_DETECT(puts_itself, std::declval<const T&>().__ascemu_put())
__ASCEMU_DETECT(gets_itself, std::declval<T&>().__ascemu_get())
__ASCEMU_DETECT(adopts_handle, std::declval<T&>().__ascemu_adopt())
__ASCEMU_DETECT(describes_itself, T::__ascemu_describe())
__ASCEMU_DETECT(is_record, T::__ascemu_record())
__ASCEMU_DETECT(is_known_enum, __ascemu_enum(std::declval<T>()))
__ASCEMU_DETECT(is_text, std::declval<const T&>().c_str())
__ASCEMU_DETECT(is_sequence, (std::declval<const T&>().begin(), std::declval<const T&>().size()))
__ASCEMU_DETECT(is_tensor_trait, std::declval<typename T::LiteType*>())
#undef __ASCEMU_DETECT

template <class T>
constexpr bool is_real = std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;
template <class T>
constexpr bool is_whole = std::is_integral_v<T> || std::is_same_v<T, int4b_t>;

// A letter for the kind of number, then its width in bits; 0 for any other type.
template <class Qualified>
constexpr Word dtype_code()
{
    using Plain = std::remove_cv_t<Qualified>;
    if constexpr (std::is_same_v<Plain, int4b_t>) return 'i' << 8 | 4;
    else if constexpr (std::is_same_v<Plain, bfloat16_t>) return 'b' << 8 | 16;
    else if constexpr (std::is_same_v<Plain, bool>) return '?' << 8 | 8;
    else if constexpr (is_real<Plain>) return 'f' << 8 | sizeof(Plain) * 8;
    else if constexpr (is_whole<Plain>) return (std::is_signed_v<Plain> ? 'i' : 'u') << 8 | sizeof(Plain) * 8;
    else return 0;
}

inline void put_none() { __ascemu_tagged(Tag::none, 0); }
inline void open_list() { __ascemu_tagged(Tag::list, 0); }
inline void close_list() { __ascemu_tagged(Tag::end, 0); }

template <class T>
void put(const T& value);
template <class T>
void get(T& value);
template <class T>
void put_shape();
template <class Result, class... Parameters>
void put_function(Result (*function)(Parameters...));

// What a record's fields are visited with.
struct Putter {
    template <class... Fields>
    void operator()(const Fields&... fields) const { (put(fields), ...); }
};
struct Getter {
    template <class... Fields>
    void operator()(Fields&... fields) const { (get(fields), ...); }
};
struct Shaper {
    template <class... Fields>
    void operator()(const Fields&...) const { (put_shape<Fields>(), ...); }
};

template <class T>
void put_array(const T* values, size_t count)
{
    if (!values) return put_none();
    open_list();
    for (size_t i = 0; i < count; ++i) put(values[i]);
    close_list();
}

// Records and enums travel with the address of a text that tells Python what to make of them.
template <class T>
void put(const T& value)
{
    using Pointee = std::remove_cv_t<std::remove_pointer_t<T>>;
    if constexpr (std::is_same_v<T, bool>) __ascemu_tagged(Tag::boolean, value);
    else if constexpr (std::is_unsigned_v<T>) __ascemu_put_unsigned(value);
    else if constexpr (is_whole<T>) __ascemu_put_signed(value);
    else if constexpr (is_real<T>) __ascemu_put_real(double(value));
    else if constexpr (puts_itself<T>) value.__ascemu_put();
    else if constexpr (is_record<T>) {
        __ascemu_tagged(Tag::record, Word(T::__ascemu_record()));
        const_cast<T&>(value).__ascemu_visit(Putter());
        close_list();
    } else if constexpr (std::is_enum_v<T>) {
        if constexpr (is_known_enum<T>) __ascemu_tagged(Tag::enumerator, Word(__ascemu_enum(value))), __ascemu_word(Word(value));
        else __ascemu_put_signed(Word(value));
    } else if constexpr (std::is_null_pointer_v<T>) put_none();
    else if constexpr (std::is_same_v<std::decay_t<T>, char*> || std::is_same_v<T, const char*>) __ascemu_put_text(value);
    else if constexpr (std::is_array_v<T>) put_array(value, std::extent_v<T>);
    else if constexpr (std::is_function_v<Pointee>) put_function(value);
    else if constexpr (std::is_pointer_v<T>) {
        if constexpr (puts_itself<Pointee> || is_record<Pointee>) value ? put(*value) : put_none();
        else __ascemu_put_unsigned(uintptr_t(value));
    } else if constexpr (is_text<T>) __ascemu_put_text(value.c_str());
    else if constexpr (is_sequence<T>) {
        open_list();
        for (const auto& item : value) put(item);
        close_list();
    } else __ascemu_put_bytes(Tag::bytes, &value, sizeof value);
}

// Reads one value of a reply. None leaves the target as it is.
template <class T>
void get(T& value)
{
    Tag tag = __ascemu_peek();
    if (tag == Tag::none) __ascemu_next();
    else if (tag == Tag::bytes) __ascemu_get_bytes(&value, sizeof value);
    else if constexpr (is_real<T>) value = T(__ascemu_get_real());
    else if constexpr (is_whole<T> || std::is_enum_v<T>) value = T(__ascemu_get_integer());
    else if constexpr (is_record<T>) __ascemu_next(), value.__ascemu_visit(Getter()), __ascemu_next();
    else if constexpr (gets_itself<T>) value.__ascemu_get();
    else if constexpr (std::is_pointer_v<T>) {
        if (tag == Tag::handle) value = T(__ascemu_owner_of(int(__ascemu_next() >> 8)));
        else value = tag == Tag::text ? T(__ascemu_get_text()) : T(__ascemu_get_integer());
    } else if constexpr (std::is_array_v<T>) {
        __ascemu_next();
        for (size_t i = 0; i < std::extent_v<T> && __ascemu_peek() != Tag::end; ++i) get(value[i]);
        __ascemu_next();
    } else if constexpr (is_text<T>) value = __ascemu_get_text();
    else if constexpr (is_sequence<T>) {
        value.clear();
        for (__ascemu_next(); __ascemu_peek() != Tag::end;) get(value.emplace_back());
        __ascemu_next();
    }
}

// What Python must know to send a T: an enum's text, a record's text and fields, or a sequence's element.
template <class T>
void put_shape()
{
    if constexpr (is_known_enum<T> && std::is_enum_v<T>) __ascemu_put_text(__ascemu_enum(T()));
    else if constexpr (is_record<T>) {
        alignas(T) char room[sizeof(T)];
        open_list(), __ascemu_put_text(T::__ascemu_record());
        reinterpret_cast<T*>(room)->__ascemu_visit(Shaper());
        close_list();
    } else if constexpr (std::is_array_v<T>) open_list(), put_none(), put_shape<std::remove_extent_t<T>>(), close_list();
    else if constexpr (is_sequence<T> && !is_text<T>) open_list(), put_none(), put_shape<typename T::value_type>(), close_list();
    else put_none();
}

template <class T>
T blank()
{
    if constexpr (adopts_handle<T>) return T(Blank{});
    else return T{};
}

template <class T>
T take()
{
    T value = blank<T>();
    get(value);
    return value;
}

// A parameter of a kernel, or of a function that Python calls.
template <class T>
void put_parameter()
{
    open_list();
    put(std::is_pointer_v<T>);
    if constexpr (std::is_enum_v<T>) __ascemu_put_signed(dtype_code<std::underlying_type_t<T>>());
    else __ascemu_put_signed(dtype_code<std::remove_pointer_t<T>>());
    put(sizeof(T));
    close_list();
}

// Functions that Python calls: callbacks, and the launchers of a loaded file.
template <class Result, class... Parameters>
struct Invoker {
    Invoker(Result (*function)(Parameters...), std::decay_t<Parameters>... arguments)
    {
        if constexpr (std::is_void_v<Result>) function(static_cast<Parameters&&>(arguments)...), __ascemu_done();
        else {
            Result result = function(static_cast<Parameters&&>(arguments)...);
            __ascemu_done(), put(result);
        }
    }
    // Braces make the arguments be read from left to right.
    static void run(void* function)
    {
        Invoker{reinterpret_cast<Result (*)(Parameters...)>(function), take<std::decay_t<Parameters>>()...};
    }
};

template <class Result, class... Parameters>
void put_function(Result (*function)(Parameters...))
{
    if (!function) return put_none();
    __ascemu_tagged(Tag::function, Word(&Invoker<Result, Parameters...>::run));
    __ascemu_word(Word(function));
    (put_parameter<std::decay_t<Parameters>>(), ...);
    close_list();
}

}  // namespace __ascemu
