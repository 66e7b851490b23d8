#!/bin/sh
# iptables-services' script, as far as saving the rules goes.
[ "$1" = save ] || { echo "usage: $0 save" >&2 && exit 2; }
exec iptables-save --file /etc/sysconfig/iptables
