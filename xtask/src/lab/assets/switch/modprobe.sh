#!/bin/sh
# Open vSwitch's userspace datapath stands in for its kernel module, and needs tap devices.
[ "$*" = openvswitch ] && [ -c /dev/net/tun ] && exit 0
echo "modprobe: FATAL: Module $* not found" >&2
exit 1
