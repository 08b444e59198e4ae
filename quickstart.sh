#!/usr/bin/env bash
# Builds tilec, compiles the example matmul to all three formats, and runs it on the CPU.
set -euo pipefail
cd "$(dirname "$0")"

install/build.sh tilec tilec-run
export PATH=$PWD/build/bin:$PATH
lavapipe=(/usr/share/vulkan/icd.d/lvp_icd*.json)
export VK_ICD_FILENAMES=${lavapipe[0]}
out=build/quickstart
mkdir -p $out

set -x
tilec examples/matmul.mlir -t sm_90a -o $out/matmul-sm_90a.ptx
tilec examples/matmul.mlir -t gfx942 -o $out/matmul-gfx942.hsaco
tilec examples/matmul.mlir -t vulkan1.2 -o $out/matmul-vulkan.spv
/usr/bin/python3 examples/run_matmul.py $out/matmul-vulkan.json
