#!/usr/bin/env bash
# Builds the project and runs it:  ascemu exec bash run.sh [cpu|sim|npu] [SOC_VERSION]
set -euo pipefail
cd "$(dirname "$0")"
mode=${1:-npu}

source "$ASCEND_HOME_PATH/bin/setenv.bash"
cmake -B "build/$mode" -DRUN_MODE="$mode" -DSOC_VERSION="${2:-Ascend910B1}"
cmake --build "build/$mode" -j
"build/$mode/ramp"
