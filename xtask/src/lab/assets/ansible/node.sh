#!/bin/bash
# Runs before each start of a node of 3.9 or 3.10, for the settings that no variable gives it.
set -eu
shopt -s nullglob

for config in /etc/origin/node/*node-config.yaml; do
    # To unidle, the proxy raises its limit on open files above what the lab allows.
    grep -q ^enableUnidling: "$config" || sed -i '/^kind:/a enableUnidling: false' "$config"
    grep -q cgroup-driver: "$config" || sed -i '/^kubeletArguments:/a \  cgroup-driver: [cgroupfs]' "$config"
done
