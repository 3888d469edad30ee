#!/usr/bin/env bash
# Create fairseq's environment from conda-forge. fairseq does not import on Python 3.11.
#
#   docker/create-fairseq.sh FOLDER [cpu|cuda]
set -euo pipefail
folder=${1:?usage: create-fairseq.sh FOLDER [cpu|cuda]}
torch=${2:-$(nvidia-smi -L >/dev/null 2>&1 && echo cuda || echo cpu)}

manager=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "fairseq's environment needs micromamba, mamba or conda: see https://mamba.readthedocs.io" >&2
  exit 1
}
echo "Creating fairseq's environment ($torch) in $folder ..." >&2
"$manager" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
  python=3.10 fairseq=0.12.3 "pytorch=*=$torch*" safetensors
LOGLEVEL=ERROR "$folder/bin/python" -I -c "import fairseq"
touch "$folder/ready"
