// Lists of tensors in GM.
#pragma once
#include "kernel_tensor.h"

namespace AscendC {

template <class T>
class TensorDesc : public __ascemu::Object {
public:
    TensorDesc() { __ascemu::construct(*this, "lang.TensorDesc", __ascemu::type<T>); }
    void SetShapeAddr(uint64_t* shapePtr) { __ascemu::call("lang.TensorDesc.set_shape_addr", *this, shapePtr); }
    uint64_t GetDim() { return __ascemu::ask<uint64_t>("lang.TensorDesc.get_dim", *this); }
    uint64_t GetIndex() { return __ascemu::ask<uint64_t>("lang.TensorDesc.get_index", *this); }
    uint64_t GetShape(uint32_t offset) { return __ascemu::ask<uint64_t>("lang.TensorDesc.get_shape", *this, offset); }
    T* GetDataPtr() { return __ascemu::ask<T*>("lang.TensorDesc.get_data_ptr", *this); }
    GlobalTensor<T> GetDataObj() { return __ascemu::ask<GlobalTensor<T>>("lang.TensorDesc.get_data_obj", *this); }
};

class ListTensorDesc : public __ascemu::Object {
public:
    ListTensorDesc() { __ascemu::construct(*this, "lang.ListTensorDesc"); }
    ListTensorDesc(void* data, uint32_t length = 0xffffffff, uint32_t shapeSize = 0xffffffff) : ListTensorDesc()
    { Init(data, length, shapeSize); }
    void Init(void* data, uint32_t length = 0xffffffff, uint32_t shapeSize = 0xffffffff)
    { __ascemu::call("lang.ListTensorDesc.init", *this, __ascemu::gm((uint8_t*)data), length, shapeSize); }
    uint32_t GetSize() { return __ascemu::ask<uint32_t>("lang.ListTensorDesc.get_size", *this); }
    template <class T>
    T* GetDataPtr(uint32_t index)
    { return __ascemu::ask<T*>("lang.ListTensorDesc.get_data_ptr", *this, index, __ascemu::type<T>); }
    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index)
    { __ascemu::ask("cpp.api.tensor_lists.describe", *this, desc, index); }
};

}  // namespace AscendC
