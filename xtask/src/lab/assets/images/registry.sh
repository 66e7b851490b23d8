#!/bin/sh
# Arguments are a configuration to serve, or the registry's, unless the first names a program.
if [ "${1%.yml}" != "$1" ] || [ "${1%.yaml}" != "$1" ]; then
    exec registry serve "$@"
elif [ "${1#-}" = "$1" ] && which "$1" >/dev/null; then
    exec "$@"
fi
exec registry "$@"
