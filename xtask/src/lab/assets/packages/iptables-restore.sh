#!/bin/bash
# 3.7 writes `-w5`, which RHEL 7's iptables takes and this one does not.
exec /usr/sbin/iptables-restore "${@/#-w5/--wait=5}"
