#!/usr/bin/env bash
# Train one recipe with Moses and with the embedded engine, and compare three systems on its test
# set: Moses, the embedded engine, and Moses' model on the embedded decoder. Prints Markdown, and
# fails if either of the last two is more than TOLERANCE (default 2) BLEU below Moses.
#
#   docker/compare-engines.sh FOLDER demo
#   docker/compare-engines.sh FOLDER run model5 --split 95
#
# It needs the images targman:moses and targman:slim.
set -euo pipefail
mkdir -p "${1:?usage: compare-engines.sh FOLDER TARGMAN_ARGUMENTS}"
cd "$1"
shift
in_image() { "${DOCKER:-docker}" run --rm -i --volume "$PWD:/work" "targman:$1" "${@:2}"; }

in_image moses "$@" --engine moses >&2
in_image slim "$@" >&2

moses=$(echo work/*/split-*/models/*moses*)
split=${moses%/models/*}
name=${moses##*/}
# The slim image has no Moses, so there the model that Moses trained runs on the embedded decoder.
in_image slim compare --test "$split/data/test.tsv" -o comparison.json --format markdown \
  "moses=$split/results/$name/test.txt" \
  "embedded=$split/models/${name%-moses}" \
  "moses-on-embedded=$moses" | tee comparison.md

in_image slim python - "${TOLERANCE:-2}" <<'PYTHON'
import json, sys

with open("comparison.json") as file:
    bleu = {system["name"]: system["bleu"] for system in json.load(file)["systems"]}
if behind := [name for name in bleu if bleu[name] < bleu["moses"] - float(sys.argv[1])]:
    sys.exit(f"Too far below Moses: {', '.join(behind)}")
PYTHON
