static_assert(EXPECTED == 7, "the tiling library's definitions reach its sources");
