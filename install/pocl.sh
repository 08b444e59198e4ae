#!/usr/bin/env bash
# Installs conda-forge's PoCL into build/pocl, for the OpenCL tests. Debian 12's takes no SPIR-V.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ ! -f build/pocl/etc/OpenCL/vendors/pocl.icd ]] || exit 0
for installer in micromamba mamba conda; do
  command -v $installer >/dev/null || continue
  echo "Installing PoCL"
  exec $installer create --yes --quiet --prefix "$PWD/build/pocl" --override-channels --channel conda-forge pocl-cpu=7.1
done
echo "$0: the tests that run on OpenCL will be skipped; to have them, install micromamba" >&2
