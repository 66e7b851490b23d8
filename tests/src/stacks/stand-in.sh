#!/bin/bash
# Stands in for each program of metrics, logging and monitoring, under whatever name it is called.
case ${0##*/} in
*read*|*liveness*|*poststart*|*prestop*) exit ;;
metrics-server) exec socat OPENSSL-LISTEN:8443,fork,reuseaddr,verify=0,cert=/etc/metrics-server/tls.crt,key=/etc/metrics-server/tls.key EXEC:/answer ;;
answer)
    while read -r line && [ "${#line}" -gt 1 ]; do :; done
    body='{"kind":"APIResourceList","apiVersion":"v1","groupVersion":"metrics.k8s.io/v1beta1","resources":[]}'
    printf 'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %s\r\nConnection: close\r\n\r\n%s' "${#body}" "$body"
    exit ;;
esac
[[ $HOSTNAME != *-schema-* ]] || exit 0
for data in /cassandra_data/data /elasticsearch/persistent/logging-es; do
    [ ! -d "${data%/*}" ] || { mkdir -p "$data" && echo "$HOSTNAME" >>"$data/starts"; } || exit
done
trap exit TERM
sleep 86400 &
wait
