#!/bin/sh
# Arguments are Traefik's, unless the first names a program.
if [ "${1#-}" = "$1" ] && which "$1" >/dev/null; then
    exec "$@"
fi
exec traefik "$@"
