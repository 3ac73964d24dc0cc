# AddOpTestCase(axpy "ascend910B1" "-DDTYPE_ALPHA=half")
AddOpTestCase(axpy "ascend950" "-DDTYPE_ALPHA=int8_t")
AddOpTestCase(axpy "ascend910B1" "-DDTYPE_ALPHA=float")
