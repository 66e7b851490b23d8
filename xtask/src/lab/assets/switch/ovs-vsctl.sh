#!/bin/bash
# Puts each new bridge on the userspace datapath.
case " $* " in
*" add-br "*)
    set -- "$@" -- set Bridge br0 datapath_type=netdev
    ;;
*" add-port br0 veth"*)
    # That datapath does not fill in the checksums that a pod leaves to its link.
    for process in $(pgrep -x catatonit); do
        network=/proc/$process/ns/net
        [ "$network" -ef /proc/1/ns/net ] || nsenter --net="$network" ethtool -K eth0 tx off &>/dev/null
    done
    ;;
esac
exec /usr/bin/ovs-vsctl "$@"
