add_modules_sources(OPTYPE probe ACLNNTYPE aclnn_inner DEPENDENCIES shared)
add_ops_compile_options(OP_NAME Keyed OPTIONS --cce-auto-sync=off -DFROM_CMAKE=1000)
add_ops_compile_options(OP_NAME Probe COMPUTE_UNIT Ascend950 OPTIONS --cce-auto-sync=off)
