#!/usr/bin/env bash
# Builds tilec and runs all its tests. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")"

install/pocl.sh
install/vulkan.sh
install/python.sh
install/build.sh
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
