# Written by install. etcdctl3 runs etcdctl against this host's member, with its certificate.
etcdctl3() (
    . /etc/etcd/etcd.conf
    set -- env ETCDCTL_API=3 etcdctl --endpoints "$ETCD_ADVERTISE_CLIENT_URLS" \
        --cacert "$ETCD_TRUSTED_CA_FILE" --cert "$ETCD_PEER_CERT_FILE" --key "$ETCD_PEER_KEY_FILE" "$@"
    if [ -e /etc/origin/node/pods/etcd.yaml ]; then
        /usr/local/bin/master-exec etcd etcd "$@"
    elif [ -e /etc/systemd/system/etcd_container.service ]; then
        docker exec etcd_container "$@"
    else
        "$@"
    fi
)
