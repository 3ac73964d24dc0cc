// Turns typed C++ values into words and back. Nothing here knows what an operation means.
#pragma once
#include <type_traits>

#include "runtime.h"
#include "scalars.h"

namespace ascemu {

struct Blank {};  // Selects the constructor that tells Python nothing.

// A counted reference to a Python object. Copies refer to the same object.
struct Object {
    int ascemu_handle = 0;
    Object() = default;
    explicit Object(Blank) {}
    Object(const Object& other) : ascemu_handle(other.ascemu_handle) { retain(ascemu_handle); }
    Object& operator=(const Object& other)
    {
        retain(other.ascemu_handle);
        release(ascemu_handle);
        ascemu_handle = other.ascemu_handle;
        return *this;
    }
    ~Object() { release(ascemu_handle); }
    void ascemu_put() const { tagged(HANDLE, ascemu_handle); }
    void ascemu_get()
    {
        Object fresh;
        retain(fresh.ascemu_handle = int(next() >> 8));
        *this = fresh;
    }
};

#define ASCEMU_DETECT(name, expression)                \
    template <class T, class = void>                   \
    constexpr bool name = false;                       \
    template <class T>                                 \
    constexpr bool name<T, std::void_t<decltype(expression)>> = true;
ASCEMU_DETECT(puts_itself, std::declval<const T&>().ascemu_put())
ASCEMU_DETECT(describes_itself, T::ascemu_describe())
ASCEMU_DETECT(is_known_enum, ascemu_enum(std::declval<T>()))
ASCEMU_DETECT(is_text, std::declval<const T&>().c_str())
ASCEMU_DETECT(is_sequence, (std::declval<const T&>().begin(), std::declval<const T&>().size()))
ASCEMU_DETECT(is_tensor_trait, std::declval<typename T::LiteType*>())
#undef ASCEMU_DETECT

template <class T>
constexpr bool is_real =
    std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;
template <class T>
constexpr bool is_whole = std::is_integral_v<T> || std::is_same_v<T, int4b_t>;

// A letter for the kind of number, then its width in bits; 0 for any other type.
template <class Qualified>
constexpr Word dtype_code()
{
    using T = std::remove_cv_t<Qualified>;
    if constexpr (std::is_same_v<T, int4b_t>) return 'i' << 8 | 4;
    else if constexpr (std::is_same_v<T, bfloat16_t>) return 'b' << 8 | 16;
    else if constexpr (std::is_same_v<T, bool>) return '?' << 8 | 8;
    else if constexpr (is_real<T>) return 'f' << 8 | sizeof(T) * 8;
    else if constexpr (is_whole<T>) return (std::is_signed_v<T> ? 'i' : 'u') << 8 | sizeof(T) * 8;
    else return 0;
}

template <class T>
void put_type()
{
    if constexpr (dtype_code<T>() != 0) tagged(DTYPE, dtype_code<T>());
    else if constexpr (describes_itself<T>) T::ascemu_describe();
    else if constexpr (is_tensor_trait<T>) put_type<typename T::LiteType>();
    else tagged(DTYPE), put_text(__PRETTY_FUNCTION__);
}

template <template <class...> class T>
void put_template() { tagged(DTYPE), put_text(__PRETTY_FUNCTION__); }
template <template <const auto&, class...> class T>
void put_template() { tagged(DTYPE), put_text(__PRETTY_FUNCTION__); }

template <class T>
void put(const T& value);
template <class R, class... A>
void put_function(R (*function)(A...));

template <class T>
void put_array(const T* values, size_t count)
{
    if (!values) return tagged(NONE);
    tagged(LIST);
    for (size_t i = 0; i < count; ++i) put(values[i]);
    tagged(END);
}

template <class T>
void put_gm(T* pointer) { tagged(ADDRESS, dtype_code<T>()), word(Word(pointer)); }

template <class T>
void put(const T& value)
{
    using Pointee = std::remove_pointer_t<T>;
    if constexpr (puts_itself<T>) value.ascemu_put();
    else if constexpr (std::is_same_v<T, bool>) tagged(BOOL, value);
    else if constexpr (std::is_unsigned_v<T>) put_unsigned(value);
    else if constexpr (is_whole<T>) put_signed(value);
    else if constexpr (is_real<T>) put_float(double(value));
    else if constexpr (is_known_enum<T>) tagged(ENUM, ascemu_enum(value)), word(Word(value));
    else if constexpr (std::is_enum_v<T>) put_signed(Word(value));
    else if constexpr (std::is_null_pointer_v<T>) tagged(NONE);
    else if constexpr (std::is_same_v<std::decay_t<T>, char*>) put_text(value);
    else if constexpr (std::is_same_v<T, const char*>) put_text(value);
    else if constexpr (std::is_array_v<T>) put_array(value, std::extent_v<T>);
    else if constexpr (std::is_function_v<Pointee>) put_function(value);
    else if constexpr (std::is_pointer_v<T> && puts_itself<Pointee>) value ? put(*value) : tagged(NONE);
    else if constexpr (std::is_pointer_v<T>) put_unsigned(uintptr_t(value));
    else if constexpr (is_text<T>) put_text(value.c_str());
    else if constexpr (is_sequence<T>) {
        tagged(LIST);
        for (const auto& item : value) put(item);
        tagged(END);
    } else put_bytes(BYTES, &value, sizeof value);
}

// Reads one value of the reply. None leaves the target as it is.
template <class T>
void get(T& value)
{
    if (peek() == NONE) next();
    else if (peek() == BYTES) get_bytes(&value, sizeof value);
    else if constexpr (puts_itself<T>) value.ascemu_get();
    else if constexpr (is_real<T>) value = T(get_float());
    else if constexpr (is_whole<T> || std::is_enum_v<T>) value = T(get_integer());
    else if constexpr (std::is_pointer_v<T>) {
        if (peek() == HANDLE) value = T(owner_of(int(next() >> 8)));
        else value = peek() == TEXT ? T(get_text()) : T(get_integer());
    } else if constexpr (std::is_array_v<T>) {
        next();
        for (size_t i = 0; i < std::extent_v<T> && peek() != END; ++i) get(value[i]);
        next();
    } else if constexpr (is_text<T>) value = get_text();
    else if constexpr (is_sequence<T>) {
        value.clear();
        for (next(); peek() != END;) get(value.emplace_back());
        next();
    }
}

template <class T>
void get_through(T* pointer)
{
    T unwanted{};
    get(pointer ? *pointer : unwanted);
}

template <class T>
T blank()
{
    if constexpr (std::is_base_of_v<Object, T>) return T(Blank{});
    else return T{};
}

template <class T>
T take()
{
    T value = blank<T>();
    get(value);
    return value;
}

// One message. A result that is a Python object gets its handle here, and so needs no reply.
struct Call {
    Word* outer;
    Call(Word operation, Site site) : outer(set_aside()) { begin(operation, site); }
    ~Call() { take_up(outer), end(); }

    template <class R>
    R result()
    {
        if constexpr (std::is_void_v<R>) post();
        else if constexpr (std::is_base_of_v<Object, R>) {
            R object{Blank{}};
            post(object.ascemu_handle = new_handle(nullptr));
            return object;
        } else return reply<R>();
    }

    template <class R>
    R reply()
    {
        wait();
        if constexpr (!std::is_void_v<R>) return take<std::remove_cv_t<R>>();
    }
};

// Functions that Python calls: callbacks, and the kernels and launchers of a loaded file.
template <class R, class... A>
struct Invoker {
    R (*function)(A...);
    Invoker(R (*f)(A...), std::decay_t<A>... arguments) : function(f)
    {
        if constexpr (std::is_void_v<R>) {
            function(static_cast<A&&>(arguments)...);
            begin(DONE, Site());
        } else {
            R result = function(static_cast<A&&>(arguments)...);
            begin(DONE, Site());
            put(result);
        }
    }
    // Braces make the arguments be read from left to right.
    static void run(void* f) { Invoker{reinterpret_cast<R (*)(A...)>(f), take<std::decay_t<A>>()...}; }
};

template <class T>
void put_parameter()
{
    tagged(LIST);
    put(std::is_pointer_v<T>);
    put_signed(std::is_enum_v<T> ? 'i' << 8 | 64 : dtype_code<std::remove_pointer_t<T>>());
    put(sizeof(T));
    tagged(END);
}

template <class R, class... A>
void put_function(R (*function)(A...))
{
    if (!function) return tagged(NONE);
    tagged(FUNCTION);
    word(Word(&Invoker<R, A...>::run));
    word(Word(function));
    (put_parameter<std::decay_t<A>>(), ...);
    tagged(END);
}

}  // namespace ascemu
