#!/bin/sh
# The last step of an image's build: as the ordinary user, train and translate with each engine.
# It leaves the compiled kernels in Numba's cache, for whoever runs the image.
#
#   smoke-test.sh ENGINE...      (smt, moses, mgiza, nmt or fairseq)
set -eu
run=$(dirname "$0")/entrypoint.sh
install -d -m 777 "$NUMBA_CACHE_DIR"

for engine in "$@"; do
  case $engine in
    mgiza) options="--engine moses --set settings.giza=mgiza" ;;
    *) options="--engine $engine" ;;
  esac
  # shellcheck disable=SC2086
  "$run" demo --work "/work/$engine" $options
  "$run" python - "/work/$engine" <<'PYTHON'
import json, pathlib, sys

(path,) = pathlib.Path(sys.argv[1]).glob("*/*/results/*/scores.json")
if (chrf := json.loads(path.read_text())["chrf"]) < 40:
    sys.exit(f"The model learnt too little from the sample: chrF {chrf}")
PYTHON
done

find /work "$HOME" -mindepth 1 -delete
chmod -R a+rwX "$NUMBA_CACHE_DIR"
