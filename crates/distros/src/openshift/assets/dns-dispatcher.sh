#!/bin/bash
# Written by install. NetworkManager may have written other name servers to /etc/resolv.conf.
case ${2-} in
up | down | vpn-up | vpn-down | dhcp4-change | dhcp6-change | dns-change)
    exec systemctl start --no-block install-dns.service
    ;;
esac
