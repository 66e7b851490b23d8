#!/bin/bash
# Accepts --signature-verification, which only Red Hat's build of Docker knows.
arguments=()
for argument; do
    [[ $argument == --signature-verification* ]] || arguments+=("$argument")
done
exec /usr/libexec/lab/dockerd "${arguments[@]}"
