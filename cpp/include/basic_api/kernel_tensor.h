// LocalTensor, GlobalTensor and static allocation.
// paths: basic_api/kernel_tensor_{base,impl}.h basic_api/common_types.h utils/common_types.h
#pragma once
#include <ascemu/tensor.h>

#include <initializer_list>

#include "kernel_data_format.h"

#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

namespace AscendC {

__ASCEMU_ENUM(TPosition, int32_t, lang.TPosition);
__ASCEMU_ENUM(Hardware, uint8_t, lang.Hardware);
__ASCEMU_ENUM(CacheMode, int, lang.CacheMode);
__ASCEMU_ENUM(CacheRwMode, int, lang.CacheRwMode);
using QuePosition = TPosition;
using TBufHandle = uint8_t*;
using TEventID = int8_t;
using TTagType = int32_t;
template <typename T>
using PrimT = __ascemu::element<T>;
constexpr int K_MAX_DIM = 8;

struct ShapeInfo {
    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {};
    uint32_t originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;

    ShapeInfo() = default;
    ShapeInfo(const uint8_t dim, const uint32_t sizes[], const uint8_t originalDim, const uint32_t originalSizes[],
              const DataFormat format)
        : shapeDim(dim), originalShapeDim(originalDim), dataFormat(format)
    {
        for (int i = 0; i < dim && i < K_MAX_DIM; ++i) shape[i] = sizes[i];
        for (int i = 0; i < originalDim && i < K_MAX_DIM; ++i) originalShape[i] = originalSizes[i];
    }
    ShapeInfo(const uint8_t dim, const uint32_t sizes[], const DataFormat format = DataFormat::ND)
        : ShapeInfo(dim, sizes, dim, sizes, format) {}

    bool __ascemu_is_set() const { return shapeDim || originalShapeDim; }
    void __ascemu_put() const
    {
        if (!__ascemu_is_set()) return __ascemu::put_none();
        __ascemu_tagged(__ascemu::Tag::shape, 0);
        __ascemu::put_array(shape, shapeDim), __ascemu::put_array(originalShape, originalShapeDim);
        __ascemu::put(dataFormat), __ascemu::close_list();
    }
};

inline uint64_t GetShapeSize(const ShapeInfo& info)
{
    uint64_t size = 1;
    for (int i = 0; i < info.shapeDim; ++i) size *= info.shape[i];
    return size;
}

// A field of TBuffAddr, `offset` bytes into it. Where a queue or buffer gave the tensor, only Python knows the value.
template <class T, size_t offset>
struct __ascemu_Field {
    T value;
    __ascemu_Field(T given = 0) : value(given) {}
    __ascemu_Field(const __ascemu_Field&) = default;
    operator T() const;
    explicit operator TPosition() const { return TPosition(T(*this)); }
    __ascemu_Field& operator=(T given);
    __ascemu_Field& operator=(const __ascemu_Field& other) { return *this = T(other); }
    __ascemu_Field& operator+=(T more) { return *this = T(*this) + more; }
    __ascemu_Field& operator-=(T less) { return *this = T(*this) - less; }
    void __ascemu_put() const { __ascemu::put(T(*this)); }
};

// Where a local tensor is: in a Python tensor, or, with none, where these fields say.
struct TBuffAddr {
    __ascemu_Field<uint32_t, 0> dataLen;
    __ascemu_Field<uint32_t, 4> bufferAddr;
    TBufHandle bufferHandle = nullptr;
    __ascemu_Field<uint8_t, 16> logicPos;
    __ascemu::Local __ascemu_part;

    TBuffAddr& operator=(const TBuffAddr& other)
    {
        dataLen.value = other.dataLen.value, bufferAddr.value = other.bufferAddr.value;
        bufferHandle = other.bufferHandle, logicPos.value = other.logicPos.value, __ascemu_part = other.__ascemu_part;
        return *this;
    }
    void __ascemu_put_as(__ascemu::Word dtype, const ShapeInfo& shape) const
    {
        int handle = __ascemu_part.whole.__ascemu_handle;
        if (__ascemu_part.dtype == dtype && !shape.__ascemu_is_set()) return __ascemu_part.whole.__ascemu_put();
        if (handle || !logicPos.value) __ascemu_tagged(__ascemu::Tag::view, dtype), __ascemu::__ascemu_word(handle);
        else {
            __ascemu_tagged(__ascemu::Tag::placed, dtype | logicPos.value << 16);
            __ascemu::__ascemu_word(__ascemu::Word(dataLen.value) << 32 | bufferAddr.value);
        }
        __ascemu_part.put(), shape.__ascemu_put();
    }
    void __ascemu_put() const { __ascemu_put_as(__ascemu::dtype_code<uint8_t>(), {}); }
    void __ascemu_rekey()
    {
        __ascemu::Word spelt = __ascemu::Word(logicPos.value) << 56 | __ascemu::Word(dataLen.value & 0xffffff) << 32;
        if (!__ascemu_part.whole.__ascemu_handle) __ascemu_part.key = spelt | bufferAddr.value;
    }
    // The same place, told by the fields alone.
    TBuffAddr __ascemu_spelt() const
    {
        bool is_plain = !__ascemu_part.whole.__ascemu_handle && !__ascemu_part.offset_bits;
        if (is_plain && __ascemu_part.length_bits < 0) return *this;
        TBuffAddr spelt;
        __ascemu::ask("cpp.api.tensors.spell", *this, __ascemu::out(spelt.dataLen.value),
                      __ascemu::out(spelt.bufferAddr.value), __ascemu::out(spelt.logicPos.value));
        return spelt.bufferHandle = bufferHandle, spelt;
    }
};

template <class T, size_t offset>
__ascemu_Field<T, offset>::operator T() const
{
    TBuffAddr spelt = reinterpret_cast<const TBuffAddr*>(reinterpret_cast<const char*>(this) - offset)->__ascemu_spelt();
    return *reinterpret_cast<T*>(reinterpret_cast<char*>(&spelt) + offset);
}

template <class T, size_t offset>
__ascemu_Field<T, offset>& __ascemu_Field<T, offset>::operator=(T given)
{
    auto* address = reinterpret_cast<TBuffAddr*>(reinterpret_cast<char*>(this) - offset);
    return *address = address->__ascemu_spelt(), value = given, address->__ascemu_rekey(), *this;
}

template <typename T>
class BaseLocalTensor {
public:
    using PrimType = PrimT<T>;
    TBuffAddr address_;

    void SetAddr(const TBuffAddr& address) { address_ = address, address_.__ascemu_rekey(); }
    TBufHandle GetBufferHandle() const { return __ascemu::ask<TBufHandle>("cpp.api.queues.handle_of", address_); }
    void InitBuffer(const uint32_t bufferOffset, const uint32_t bufferSize)
    {
        address_.bufferAddr = bufferOffset, address_.dataLen = bufferSize * __ascemu::bits<T> / 8;
    }
};

template <typename T>
class LocalTensor : public BaseLocalTensor<T> {
public:
    using PrimType = PrimT<T>;
    ShapeInfo shapeInfo_;

    LocalTensor() {}
    LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize)
        : LocalTensor(__ascemu::call<LocalTensor>("lang.LocalTensor", __ascemu::type<T>, pos, addr, tileSize)) {}
    template <typename U>
    LocalTensor(uint32_t addr, const U& layout) : LocalTensor(T::tPos, addr, layout.GetSize()) {}
    template <class Trait = T, class = decltype(Trait::tPos)>
    LocalTensor(uint32_t addr) : LocalTensor(addr, Trait().GetLayout()) {}

    uint64_t GetPhyAddr() const { return GetPhyAddr(0); }
    uint64_t GetPhyAddr(const uint32_t offset) const
    {
        if constexpr (__ascemu::bits<T> < 8) return (*this)[offset].template ReinterpretCast<uint8_t>().GetPhyAddr();
        else return __ascemu_point(&this->address_.__ascemu_part, __ascemu::put_around<LocalTensor>, int32_t(offset), sizeof(PrimType));
    }
    __attribute__((always_inline)) PrimType GetValue(const uint32_t index) const
    {
        return __ascemu::load_element<PrimType>(*this, this->address_.__ascemu_part, int32_t(index));
    }
    template <typename S>
    __attribute__((always_inline)) void SetValue(const uint32_t index, const S value) const
    {
        __ascemu::store_element(*this, this->address_.__ascemu_part, int32_t(index), PrimType(value));
    }
    PrimType& operator()(const uint32_t offset) const { return *reinterpret_cast<PrimType*>(GetPhyAddr(offset)); }
    LocalTensor operator[](const uint32_t offset) const
    {
        LocalTensor view = *this;
        return view.__ascemu_changed().skip(int32_t(offset) * __ascemu::bits<T>), view;
    }
    template <typename U>
    LocalTensor<U> ReinterpretCast() const
    {
        LocalTensor<U> view;
        return view.address_ = this->address_, view.shapeInfo_ = shapeInfo_, view;
    }
    template <typename S>
    void SetAddrWithOffset(const LocalTensor<S>& src, uint32_t offset) { this->address_ = src[offset].address_; }

    int32_t GetPosition() const { return __ascemu::ask<int32_t>("lang.LocalTensor.get_position", *this); }
    uint32_t GetSize() const { return __ascemu::ask<uint32_t>("lang.LocalTensor.get_size", *this); }
    uint32_t GetLength() const { return __ascemu::ask<uint32_t>("lang.LocalTensor.get_length", *this); }
    void SetSize(const uint32_t size) { __ascemu_changed().length_bits = size * __ascemu::bits<T>; }
    void SetBufferLen(uint32_t dataLen) { __ascemu_changed().length_bits = 8 * int64_t(dataLen); }
    TTagType GetUserTag() const { return __ascemu::ask<TTagType>("lang.LocalTensor.get_user_tag", *this); }
    void SetUserTag(const TTagType tag) { __ascemu::call("lang.LocalTensor.set_user_tag", *this, tag); }
    ShapeInfo GetShapeInfo() const { return shapeInfo_; }
    void SetShapeInfo(const ShapeInfo& shapeInfo) { shapeInfo_ = shapeInfo; }

    void Print() const { __ascemu::ask("lang.LocalTensor.print", *this); }
    void Print(uint32_t len) const { __ascemu::ask("lang.LocalTensor.print", *this, len); }
    template <class Text>
    int32_t ToFile(const Text& fileName) const { return __ascemu::ask("lang.LocalTensor.to_file", *this, fileName), 0; }

    template <class Expression, class = typename Expression::__ascemu_expression>
    void operator=(const Expression& expression) const { expression.into(*this); }

    explicit LocalTensor(__ascemu::Blank) {}
    __ascemu::Local& __ascemu_changed() { return this->address_.__ascemu_part.dtype = 0, this->address_.__ascemu_part; }
    int __ascemu_adopt()
    {
        this->address_.__ascemu_part.dtype = __ascemu::dtype_code<PrimType>();
        return this->address_.__ascemu_part.key = this->address_.__ascemu_part.whole.__ascemu_adopt();
    }
    void __ascemu_put() const
    {
        constexpr auto dtype = __ascemu::dtype_code<PrimType>();
        static_assert(dtype != 0, "a tensor's elements must be numbers");
        this->address_.__ascemu_put_as(dtype, shapeInfo_);
    }
    void __ascemu_get()
    {
        *this = LocalTensor(), this->address_.__ascemu_part.whole.__ascemu_get();
        this->address_.__ascemu_part.key = this->address_.__ascemu_part.whole.__ascemu_handle;
    }
    static size_t __ascemu_place_at() { return __builtin_offsetof(TBuffAddr, __ascemu_part); }
};

template <typename T>
class GlobalTensor {
public:
    using PrimType = PrimT<T>;
    __ascemu::Global __ascemu_part;
    ShapeInfo shapeInfo_;
    static size_t __ascemu_place_at() { return 0; }

    GlobalTensor() {}
    void SetGlobalBuffer(const PrimType* buffer)
    {
        __ascemu_part.key = uintptr_t(buffer), __ascemu_part.site = {__ascemu::__ascemu_stack()};
        __ascemu_part.offset_bits = 0, __ascemu_part.length_bits = -1;
    }
    void SetGlobalBuffer(const PrimType* buffer, uint64_t bufferSize)
    {
        SetGlobalBuffer(buffer), __ascemu_part.length_bits = bufferSize * __ascemu::bits<T>;
    }
    PrimType* GetPhyAddr() const { return GetPhyAddr(0); }
    PrimType* GetPhyAddr(const uint64_t offset) const
    {
        int64_t offset_bits = __ascemu_part.offset_bits + int64_t(offset) * __ascemu::bits<T>;
        return reinterpret_cast<PrimType*>(__ascemu_part.key + offset_bits / 8);
    }
    __attribute__((always_inline)) PrimType GetValue(const uint64_t offset) const
    {
        return __ascemu::load_element<PrimType>(*this, __ascemu_part, offset);
    }
    __attribute__((always_inline)) void SetValue(const uint64_t offset, PrimType value) const
    {
        __ascemu::store_element(*this, __ascemu_part, offset, value);
    }
    PrimType& operator()(const uint64_t offset) const
    {
        auto pointer = __ascemu_point(&__ascemu_part, __ascemu::put_around<GlobalTensor>, offset, sizeof(PrimType));
        return *reinterpret_cast<PrimType*>(pointer);
    }
    GlobalTensor operator[](const uint64_t offset) const
    {
        GlobalTensor view = *this;
        return view.__ascemu_part.skip(int64_t(offset) * __ascemu::bits<T>), view;
    }
    uint64_t GetSize() const
    {
        if (__ascemu_part.length_bits >= 0) return __ascemu_part.length_bits / __ascemu::bits<T>;
        return __ascemu::ask<uint64_t>("lang.GlobalTensor.get_size", *this);
    }
    ShapeInfo GetShapeInfo() const { return shapeInfo_; }
    void SetShapeInfo(const ShapeInfo& shapeInfo) { shapeInfo_ = shapeInfo; }
    template <CacheRwMode rwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode)
    {
        if (rwMode != CacheRwMode::WRITE) __ascemu_part.read_mode = uint8_t(mode);
        if (rwMode != CacheRwMode::READ) __ascemu_part.write_mode = uint8_t(mode);
    }

    void __ascemu_put() const
    {
        constexpr auto dtype = __ascemu::dtype_code<PrimType>();
        static_assert(dtype != 0, "a tensor's elements must be numbers");
        const __ascemu::Global& part = __ascemu_part;
        __ascemu_tagged(__ascemu::Tag::global, dtype | part.read_mode << 16 | __ascemu::Word(part.write_mode) << 24);
        __ascemu::__ascemu_word(part.key), __ascemu::__ascemu_word(__ascemu::Word(part.site.stack));
        part.put(), shapeInfo_.__ascemu_put();
    }
    void __ascemu_get()
    {
        *this = GlobalTensor(), __ascemu::__ascemu_next();
        __ascemu_part.key = __ascemu::__ascemu_next(), __ascemu_part.length_bits = __ascemu::__ascemu_next();
    }
};

template <Hardware hard = Hardware::UB>
class LocalMemAllocator : public __ascemu::Object {
public:
    LocalMemAllocator() { __ascemu::construct(*this, "lang.LocalMemAllocator", hard); }
    uint32_t GetCurAddr() const { return __ascemu::ask<uint32_t>("lang.LocalMemAllocator.get_cur_addr", *this); }
    template <TPosition pos, class DataType>
    LocalTensor<DataType> Alloc(uint32_t tileSize)
    {
        return __ascemu::call<LocalTensor<DataType>>("lang.LocalMemAllocator.alloc", *this, pos,
                                                     __ascemu::type<DataType>, tileSize);
    }
    template <TPosition pos, class DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc() { return Alloc<pos, DataType>(tileSize); }
    template <class DataType>
    LocalTensor<DataType> Alloc(uint32_t tileSize) { return Alloc<__ascemu_home, DataType>(tileSize); }
    template <class DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc() { return Alloc<DataType>(tileSize); }
    template <class DataType>
    LocalTensor<DataType> Alloc() { return Alloc<DataType>(DataType().GetLayout()); }
    template <class DataType, typename LayoutType, class = decltype(std::declval<LayoutType>().GetSize())>
    LocalTensor<DataType> Alloc(const LayoutType& layout) { return Alloc<DataType::tPos, DataType>(layout.GetSize()); }

private:
    static constexpr TPosition __ascemu_home =
        hard == Hardware::UB ? TPosition::VECCALC : hard == Hardware::L1 ? TPosition::A1 :
        hard == Hardware::L0A ? TPosition::A2 : hard == Hardware::L0B ? TPosition::B2 :
        hard == Hardware::L0C ? TPosition::CO1 : hard == Hardware::BIAS ? TPosition::C2 : TPosition::C2PIPE2GM;
};

}  // namespace AscendC
