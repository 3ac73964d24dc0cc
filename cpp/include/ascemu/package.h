// How the calls in an operator package's library reach the emulator. Any compiler may have built that library.
#pragma once
#include "../aclnn/acl_meta.h"

// `arguments` is a struct of the call's other parameters. A launch has neither of the last two.
__ASCEMU_C aclnnStatus __ascemu_package_call(const char* contents, const char* prefix, const char* name,
                                             const void* arguments, uint64_t* workspaceSize, aclOpExecutor** executor)
__ASCEMU_BODY(return __ascemu::ask<aclnnStatus>("cpp.toolkit.package.installed.call", uintptr_t(contents), prefix, name,
                                                __ascemu::acl_thread(), uintptr_t(arguments), workspaceSize && executor,
                                                __ascemu::out(workspaceSize), __ascemu::out(executor)))
