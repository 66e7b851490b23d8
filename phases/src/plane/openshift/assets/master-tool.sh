#!/bin/bash
# Written by install. One script under three names; COMPONENT is api, controllers or etcd.
#   master-restart COMPONENT
#   master-logs COMPONENT CONTAINER [OPTION...]
#   master-exec COMPONENT CONTAINER COMMAND...
set -euo pipefail

component=${1:?name a component: api, controllers or etcd}
newest() { docker ps -q "$@" --filter label=io.kubernetes.pod.namespace=kube-system --filter "label=io.kubernetes.container.name=$component" | sed -n 1p; }

case ${0##*/} in
master-logs) id=$(newest -a) ;;
*) id=$(newest) ;;
esac
if [ -z "$id" ]; then
    echo "$component is not running on this host" >&2
    exit 1
fi

case ${0##*/} in
master-restart) exec docker stop --time 30 "$id" ;;
master-logs) exec docker logs "${@:3}" "$id" ;;
master-exec) exec docker exec "$id" "${@:3}" ;;
esac
