#!/bin/sh
# Starts a node as its unit's settings say, or with the arguments as its options.
[ $# != 0 ] || set -- "${OPTIONS:---loglevel=2}"
exec openshift start node --config="${CONFIG_FILE:-/etc/origin/node/node-config.yaml}" "$@"
