# What a project's host code links to, to find the toolkit.
if(NOT TARGET intf_pub)
    add_library(intf_pub INTERFACE)
    target_compile_options(intf_pub INTERFACE -fPIC -fvisibility=hidden)
    target_include_directories(intf_pub INTERFACE "${ASCEMU_TOOLKIT}/include")
    target_link_directories(intf_pub INTERFACE "${ASCEMU_TOOLKIT}/lib64")
endif()
