#!/bin/bash
# Accepts --signature-verification, which only Red Hat's build of Docker knows, and has that
# build's default for IPC, on which kubelets up to 3.9 rely.
arguments=(--default-ipc-mode=shareable)
for argument; do
    [[ $argument == --signature-verification* ]] || arguments+=("$argument")
done
exec /usr/libexec/lab/dockerd "${arguments[@]}"
