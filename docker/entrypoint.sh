#!/bin/sh
# Run `targman ARGUMENTS`, `make TARGET` or a shell, as the owner of the mounted folder.
set -eu

case ${1-} in
  make) shift && set -- make --makefile /opt/targman/Makefile "$@" ;;
  targman | python | sh | bash | /*) ;;
  *) set -- targman "$@" ;;
esac

# Started with --user, there is nothing to give up.
[ "$(id -u)" = 0 ] || exec "$@"

# Whoever owns the mounted folder is the caller, and should own what is written there. Under
# rootless Docker or Podman that owner appears as root. Unmounted, both folders are targman's.
owner=$(stat -c %u:%g /work)
if ! mountpoint -q /work && [ "$(stat -c %u /models)" != 0 ]; then
  owner=$(stat -c %u:%g /models)
fi
exec setpriv --reuid "${owner%:*}" --regid "${owner#*:}" --clear-groups --no-new-privs "$@"
