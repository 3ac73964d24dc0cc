// Registers the kernel as the operator torch.ops.example.scaled_add.
#include <torch/library.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

void LaunchScaledAdd(void* stream, float* x, float* y, float* z, float alpha, uint32_t total);

static at::Tensor scaled_add(const at::Tensor& first, const at::Tensor& second, double alpha)
{
    TORCH_CHECK(first.sizes() == second.sizes(), "x and y must have one shape");
    TORCH_CHECK(first.device() == second.device(), "x and y must be on one device");
    TORCH_CHECK(first.numel() <= INT32_MAX, "x has too many elements");
    at::Tensor x = first.contiguous(), y = second.contiguous(), z = at::empty(x.sizes(), x.options());
    if (z.numel() == 0) return z;

    float *xs = x.data_ptr<float>(), *ys = y.data_ptr<float>(), *zs = z.data_ptr<float>();
    aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
    at_npu::native::OpCommand::RunOpApi("ScaledAdd", [=, total = z.numel()] {
        LaunchScaledAdd(stream, xs, ys, zs, alpha, total);
        return 0;
    });
    return z;
}

TORCH_LIBRARY(example, m) { m.def("scaled_add(Tensor x, Tensor y, float alpha) -> Tensor"); }
TORCH_LIBRARY_IMPL(example, PrivateUse1, m) { m.impl("scaled_add", scaled_add); }
