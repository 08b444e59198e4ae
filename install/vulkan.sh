#!/usr/bin/env bash
# Installs conda-forge's lavapipe, validation layer and SPIR-V tools into build/vulkan, for the tests
# of the Vulkan profiles. Debian 12's are older than cooperative matrices.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ ! -x build/vulkan/bin/spirv-val ]] || exit 0
for installer in micromamba mamba conda; do
  command -v $installer >/dev/null || continue
  echo "Installing a newer lavapipe"
  $installer create --yes --quiet --prefix "$PWD/build/vulkan" --override-channels --channel conda-forge \
    mesa-lavapipe=26.2 vulkan-validation-layers=1.4.341 libvulkan-loader=1.4.341 spirv-tools
  # A build that was configured without it skips those tests.
  [[ ! -f build/CMakeCache.txt ]] || touch build/CMakeCache.txt
  exit
done
echo "$0: the tests of the Vulkan profiles will be skipped; to have them, install micromamba" >&2
