#!/bin/bash
# Puts each new bridge on the userspace datapath.
case " $* " in
*" add-br "*)
    set -- "$@" -- set Bridge br0 datapath_type=netdev
    ;;
*" add-port br0 veth"*)
    # The kernel still sees what that datapath reads. It must not answer as the pod's gateway, or
    # route the pod's packets around the bridge.
    for word; do
        [[ $word != veth* ]] || sysctl -q "net.ipv4.conf.$word."{arp_ignore=8,forwarding=0}
    done
    # That datapath does not fill in the checksums that a pod leaves to its link.
    for process in $(pgrep -x catatonit); do
        network=/proc/$process/ns/net
        [ "$network" -ef /proc/1/ns/net ] || nsenter --net="$network" ethtool -K eth0 tx off &>/dev/null
    done
    ;;
esac
exec /usr/bin/ovs-vsctl "$@"
