constexpr int VALUE = 7;
