#!/bin/bash
# Without CAP_SYS_RESOURCE, runc fails on a container or an exec that asks for that
# capability or for a lower OOM score. On such a machine, drop both requests.

CAP_SYS_RESOURCE=24

relax() {
    sed -i -E 's/"CAP_SYS_RESOURCE",//g; s/,?"CAP_SYS_RESOURCE"//g
               s/("oomScoreAdj": *)-[0-9]+/\10/g' "$1"
}

while read -r field value; do
    [[ $field == CapBnd: ]] && bounding=0x$value
done </proc/self/status

if ((!(bounding >> CAP_SYS_RESOURCE & 1))); then
    previous=
    for argument; do
        case $previous in
        --bundle) relax "$argument/config.json" ;;
        --process) relax "$argument" ;;
        esac
        previous=$argument
    done
fi
exec /usr/libexec/lab/runc "$@"
