// Host code for the project's own compiler, which has none of what bisheng provides without being asked.
#include "tiling/tiling_api.h"

#include "register/op_def_registry.h"

BEGIN_TILING_DATA_DEF(ProductTiling)
TILING_DATA_FIELD_DEF(uint32_t, rounds);
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Product, ProductTiling)

int main()
{
    matmul_tiling::MatmulApiTiling tiler(*platform_ascendc::PlatformAscendCManager::GetInstance("Ascend910B1"));
    tiler.SetOrgShape(48, 64, 32);
    tiler.SetShape(48, 64, 32);
    ProductTiling tiling;
    tiling.set_rounds(5);
    if (tiler.GetTiling(tiling.cube)) return 1;
    std::vector<int32_t> words(tiling.GetDataSize() / 4);
    tiling.SaveToBuffer(words.data(), tiling.GetDataSize());
    std::cout << words[0] << ' ' << words[3] << ' ' << words[4] << ' ' << words[5] << '\n';  // rounds, M, N, Ka
}
