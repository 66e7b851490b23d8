#!/bin/bash
# Runs after each start of Docker, which follows each restart of the firewall.
set -eu

# rule TABLE CHAIN MATCH...
rule() { iptables -w -t "$1" -C "${@:2}" 2>/dev/null || iptables -w -t "$1" -I "${@:2}"; }

rule filter FORWARD -i lab0 -j ACCEPT
rule filter FORWARD -o lab0 -j ACCEPT
ip -batch /usr/libexec/lab/ansible/routes
