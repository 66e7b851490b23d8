set -euo pipefail
{
    grep -Ev '^(nodeName|nodeIP|masterKubeConfig):' /etc/origin/node/node-config.yaml | sed '/bootstrap-kubeconfig:/,+1d'
    printf 'nodeName: "%s"\nnodeIP: "%s"\nmasterKubeConfig: /etc/proxy/kubeconfig\n' "$NODE_NAME" "$NODE_IP"
} >/tmp/node-config.yaml
exec openshift start network --disable=plugins --config=/tmp/node-config.yaml --loglevel=2
