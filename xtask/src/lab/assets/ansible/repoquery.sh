#!/bin/bash
# yum-utils' command, as far as asking for an installed package's version goes.
arguments=()
for argument; do
    [[ $argument == --plugins ]] || arguments+=("$argument")
done
exec dnf --quiet --disableexcludes=all repoquery "${arguments[@]}"
