# Brings an edit of the node group's ConfigMap to this node, and takes it back when it is undone.
set -uo pipefail
unset KUBECONFIG
trap exit TERM
umask 077
cd /etc/origin/node && mkdir -p tmp || exit

field() { oc --config=/etc/sync/kubeconfig --request-timeout=20s -n openshift-node get configmap "$group" -o "go-template={{$1}}"; }
as_node() { oc --config=node.kubeconfig --request-timeout=20s "$1" node "$NODE_NAME" --overwrite "${@:2}"; }
sum() { "$1" <"$2" | cut -d ' ' -f 1; }

adopt() {
    local flags labels
    cp tmp/node-config.yaml .next.yaml
    flags=$(openshift-node-config --config=.next.yaml) || return
    mv .next.yaml node-config.yaml
    labels=$(tr ' ' '\n' <<<"$flags" | tr -d "'" | sed -n 's/^--node-labels=//p' | tr , ' ')
    [ -z "$labels" ] || as_node label $labels
    echo "$group has changed; restarting the kubelet"
    pkill -f '^/usr/bin/hyperkube kubelet '
}

sync() {
    local written
    group=$(sed -n 's/^BOOTSTRAP_CONFIG_NAME=//p' /etc/sysconfig/NODE_UNIT)
    # One request, so that the checksum and the content belong together.
    field 'index .metadata.annotations "install.openshift.io/checksum"}}{{"\n"}}{{index .data "node-config.yaml"' >tmp/fetched || return
    written=$(sed -n 1p tmp/fetched)
    sed 1d tmp/fetched >tmp/node-config.yaml
    if [ "$(sum sha256sum tmp/node-config.yaml)" != "$written" ]; then
        cmp -s tmp/node-config.yaml tmp/edited.yaml || { adopt && cp node-config.yaml tmp/edited.yaml; }
    elif [ -e tmp/edited.yaml ]; then
        ! cmp -s tmp/edited.yaml node-config.yaml || adopt || return
        rm tmp/edited.yaml
    fi
    # openshift-ansible's other playbooks wait for this annotation.
    current=$(sum md5sum node-config.yaml)
    [ "$current" = "${announced-}" ] || { as_node annotate "node.openshift.io/md5sum=$current" && announced=$current; }
}

while true; do
    sync
    sleep 60 &
    wait
done
