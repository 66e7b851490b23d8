#!/bin/bash
# Written by install. Starts the kubelet from the node group's configuration, to which it adds
# this node's own name and address.
set -euo pipefail
umask 022

own=/etc/origin/node/.kubelet-config.yaml
{
    grep -Ev '^node(Name|IP):' /etc/origin/node/node-config.yaml
    printf 'nodeName: "%s"\nnodeIP: "%s"\n' "$NODE_NAME" "$NODE_IP"
} >"$own"

# @GUARD@
# The flags come quoted for a shell.
flags=$(/usr/bin/openshift-node-config --config="$own")
eval "exec /usr/bin/hyperkube kubelet --v=${DEBUG_LOGLEVEL:-2} $flags@OWN_FLAGS@"
