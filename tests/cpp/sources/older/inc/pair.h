#pragma once
struct Pair {
    int first, second;
};
constexpr int OFFSET = 0;
