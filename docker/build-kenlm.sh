#!/usr/bin/env bash
# Build KenLM from its source package into a virtual environment: lmplz, build_binary and query
# go to VENV/bin, and the Python module, which shares their object files, to its site-packages.
#
#   docker/build-kenlm.sh VENV
#
# Needs a C++ compiler, CMake and Boost. KENLM_FLAGS=-O0 compiles sooner and runs slower.
set -euo pipefail
venv=$(cd "${1:?usage: build-kenlm.sh VENV}" && pwd)
python=$venv/bin/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

configured() { "$python" -c "import sysconfig; print(sysconfig.get_path('$1'))"; }

"$python" -m pip download --quiet --no-deps --no-binary kenlm --dest "$scratch" "kenlm==0.3.0"
tar -xzf "$scratch"/kenlm-*.tar.gz -C "$scratch" --strip-components 1
if ! cmake -S "$scratch" -B "$scratch/build" -Wno-dev --log-level=ERROR \
  -DCMAKE_CXX_FLAGS_RELEASE="${KENLM_FLAGS:--O2} -DNDEBUG -w" -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
  -DENABLE_INTERPOLATE=OFF -DENABLE_PYTHON=ON -DPYTHON_EXECUTABLE="$python" \
  -DPYTHON_INCLUDE_DIR="$(configured include)" -DPYTHON_LIBRARY="$python" >/dev/null; then
  echo "KenLM needs a C++ compiler, CMake and Boost. On Debian or Ubuntu: apt-get install" \
    "g++ cmake libboost-{program-options,system,thread,test}-dev" >&2
  exit 1
fi
cmake --build "$scratch/build" --parallel "${TARGMAN_THREADS:-$(getconf _NPROCESSORS_ONLN)}" \
  --target lmplz build_binary query kenlm_python >/dev/null

install "$scratch/build/lib/kenlm.so" "$(configured platlib)"
install "$scratch"/build/bin/{query,build_binary,lmplz} "$venv/bin"
