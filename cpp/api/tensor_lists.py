"""Lists of tensors in GM."""

from array import array

from ascemu import lang
from ascemu.cpp.family import Family
from ascemu.cpp.program import Program

api = Family()
api.header("kernel_operator_list_tensor_intf.h")


def _describe(tensors: lang.ListTensorDesc, desc: lang.TensorDesc, index: int, program: Program) -> None:
    tensors.get_desc(desc, index)
    if isinstance(desc.shape_addr, int) and desc.shape_addr:
        program.write(desc.shape_addr, array("Q", desc.dims).tobytes())


one = api.handle("template <class dtype> class TensorDesc")
one.method("TensorDesc()", lang.TensorDesc)
one.method("void SetShapeAddr(uint64_t* shape)", lang.TensorDesc.set_shape_addr)
one.method("uint64_t GetDim()", lang.TensorDesc.get_dim)
one.method("uint64_t GetIndex()", lang.TensorDesc.get_index)
one.method("uint64_t GetShape(uint32_t offset)", lang.TensorDesc.get_shape)
one.method("dtype* GetDataPtr()", lang.TensorDesc.get_data_ptr)
one.method("GlobalTensor<dtype> GetDataObj()", lang.TensorDesc.get_data_obj)

_LIST = "__gm__ void* data, uint32_t length = 0xffffffff, uint32_t shapeSize = 0xffffffff"
many = api.handle("class ListTensorDesc")
many.method("ListTensorDesc()", lang.ListTensorDesc)
many.method(f"ListTensorDesc({_LIST})", lang.ListTensorDesc)
many.method(f"void Init({_LIST})", lang.ListTensorDesc.init)
many.method("uint32_t GetSize()", lang.ListTensorDesc.get_size)
many.method("template <class dtype> dtype* GetDataPtr(uint32_t index)", lang.ListTensorDesc.get_data_ptr)
many.method("template <class T> void GetDesc(TensorDesc<T>& desc, uint32_t index)", _describe, wait=True)
