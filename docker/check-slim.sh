#!/usr/bin/env bash
# Build the slim image and run it, without a Docker engine or an image registry: buildah builds it
# on a Debian root from debootstrap. Needs root. Arguments go to `buildah build`.
#
# DEBIAN_MIRROR, PIP_INDEX_URL and PIP_CERT are passed on, for a machine behind a mirror.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs
buildah() { command buildah --root "$scratch/images" --runroot "$scratch/run" "$@"; }
fail() { echo "check-slim: $*" >&2 && exit 1; }

echo "== Making the base" >&2
container=$(buildah from scratch)
debootstrap --variant=minbase bookworm "$(buildah mount "$container")" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} \
  >"$scratch/debootstrap.log" || fail "$(tail -n 3 "$scratch/debootstrap.log")"
buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
buildah commit --quiet --rm "$container" localhost/base >/dev/null

echo "== Building the image" >&2
options=(--build-arg BASE=localhost/base)
[ -z "${PIP_INDEX_URL-}" ] || options+=(--build-arg "PIP_INDEX_URL=$PIP_INDEX_URL")
[ -z "${PIP_CERT-}" ] || options+=(--volume "$PIP_CERT:/run/pip.pem:ro" --build-arg PIP_CERT=/run/pip.pem)
buildah build --pull-never --file "$root/docker/Dockerfile" --target slim --tag localhost/slim \
  "${options[@]}" "$@" "$root" >&2

echo "== Running it" >&2
container=$(buildah from --pull-never localhost/slim)
entrypoint=$(buildah inspect --type image --format '{{index .OCIv1.Config.Entrypoint 0}}' localhost/slim)
# `buildah run` leaves out the entry point, which `docker run` would put first.
run() { buildah run --volume "$1" "$container" "$entrypoint" "${@:2}"; }

caller=4321
install -d -m 700 -o $caller -g $caller "$scratch/mine"
run "$scratch/mine:/work" make demo >&2
strangers=$(find "$scratch/mine" ! -user $caller)
[ -z "$strangers" ] || fail "these do not belong to the caller: $strangers"

split=$(echo "$scratch"/mine/work/*/split-*)
tail -n +2 "$split/data/test.tsv" | cut -f 2 \
  | run "$split/models:/models:ro" translate -m /models/demo >"$scratch/output"
cmp "$scratch/output" "$split/results/demo/test.txt" || fail "translate gave another output"

[ "$(buildah run "$container" "$entrypoint" sh -c 'id -u')" = 1000 ] || fail "it runs as root"
echo "The slim image trained a model and translated $(wc -l <"$scratch/output") lines with it, as the caller."
