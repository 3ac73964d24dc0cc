#include "op_host/blocks.h"
int CountBlocks() { return 1; }
