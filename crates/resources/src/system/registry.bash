# registry_answers HOST[:PORT], with an environment file as input. Only a failure to resolve or
# to connect counts: what the registry says to a stranger, or in which protocol, does not.
registry_answers() {
    set -a
    eval "$(cat)"
    # curl reads this one in lower case only.
    http_proxy=${HTTP_PROXY-}
    local scheme said
    for scheme in https http; do
        said=$(curl -ksS -o /dev/null --connect-timeout 4 -m 8 "$scheme://$1/v2/" 2>&1) && return
        [[ $? =~ ^(5|6|7|28)$ ]] || return 0
    done
    echo "$said"
    return 1
}
