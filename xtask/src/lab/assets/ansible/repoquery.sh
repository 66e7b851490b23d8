#!/bin/bash
# yum-utils' command, as far as asking for a package's version goes.
arguments=()
for argument; do
    case $argument in
        --plugins | --config=*) ;;
        --pkgnarrow=repos) arguments+=(--available) ;;
        *) arguments+=("${argument//'%{repo}'/'%{reponame}'}") ;;
    esac
done
exec dnf --quiet --disableexcludes=all repoquery "${arguments[@]}"
