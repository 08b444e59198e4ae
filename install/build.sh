#!/usr/bin/env bash
# Installs what is missing, and builds into build/bin. Arguments are the targets; by default, all.
set -euo pipefail
cd "$(dirname "$0")/.."

install/setup.sh

# ccache passes over whatever uses a precompiled header, unless it may ignore the header's macros
# and its time stamp. CMake keeps an existing build folder's settings.
sloppiness=pch_defines,time_macros,include_file_mtime,include_file_ctime
[[ -f build/build.ninja ]] || cmake -B build -G Ninja \
  -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_C_COMPILER=clang-22 \
  -DCMAKE_CXX_COMPILER=clang++-22 \
  -DCMAKE_CXX_COMPILER_LAUNCHER="env;CCACHE_SLOPPINESS=$sloppiness;ccache" \
  -DCMAKE_CXX_FLAGS="-Xclang -fno-pch-timestamp" \
  -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-22
ninja -C build "$@"
