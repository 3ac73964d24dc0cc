#pragma once
#include "op_tiling_context_builder.h"

// Runs Axpy's tiling function on `count` floats, with `given` of its two inputs. Says whether it had a context.
bool Tile(int64_t count, size_t given, float bias, int64_t extra, void* to);
