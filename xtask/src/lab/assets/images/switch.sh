#!/bin/bash
# Runs Open vSwitch until the container is stopped.
set -e
PATH=$PATH:/usr/share/openvswitch/scripts
ovs-ctl start --system-id=random --no-mlockall
trap 'ovs-ctl stop; exit' TERM
sleep infinity &
wait
