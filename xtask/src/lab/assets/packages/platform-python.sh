#!/bin/sh
# Runs the Python program of this name with dnf's interpreter; there is none on PATH.
exec /usr/libexec/platform-python "/usr/libexec/lab/${0##*/}" "$@"
