#!/bin/bash
# Written by install. One script under three names; COMPONENT is api, controllers or etcd.
#   master-restart COMPONENT
#   master-logs COMPONENT CONTAINER [OPTION...]
#   master-exec COMPONENT CONTAINER COMMAND...
set -euo pipefail

component=${1:?name a component: api, controllers or etcd}
if grep -qs crio.sock /etc/origin/node/node-config.yaml; then
    runtime=(crictl --runtime-endpoint unix:///run/crio/crio.sock) label=--label= patience=--timeout
else
    runtime=(docker) label=--filter=label= patience=--time
fi
newest() { "${runtime[@]}" ps -q "$@" "${label}io.kubernetes.pod.namespace=kube-system" "${label}io.kubernetes.container.name=$component" | sed -n 1p; }

case ${0##*/} in
master-logs) id=$(newest -a) ;;
*) id=$(newest) ;;
esac
if [ -z "$id" ]; then
    echo "$component is not running on this host" >&2
    exit 1
fi

case ${0##*/} in
master-restart) exec "${runtime[@]}" stop "$patience" 30 "$id" ;;
master-logs) exec "${runtime[@]}" logs "${@:3}" "$id" ;;
master-exec) exec "${runtime[@]}" exec -- "$id" "${@:3}" ;;
esac
