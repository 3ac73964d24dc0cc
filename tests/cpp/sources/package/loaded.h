// Read before the example's caller, this has it find the calls as a PyTorch extension does.
#include <dlfcn.h>

#include "aclnn_leaky_relu.h"

#define FOUND(name) reinterpret_cast<decltype(&name)>(dlsym(dlopen("libcust_opapi.so", RTLD_LAZY), #name))
#define aclCreateTensor FOUND(aclCreateTensor)
#define aclnnLeakyReluGetWorkspaceSize FOUND(aclnnLeakyReluGetWorkspaceSize)
#define aclnnLeakyRelu FOUND(aclnnLeakyRelu)
