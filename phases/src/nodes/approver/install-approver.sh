#!/bin/bash
# Written by install. Approves a kubelet's request for a serving certificate, if it asks only for
# names and addresses that the inventory gives its node. Any other request is left pending.
# The arguments are kubectl or oc, and its flags.
set -uo pipefail
export LC_ALL=C

# A request is read as DER, and must have exactly the form that a kubelet gives it. openssl's
# text would not do: it shows only the first list of extensions, and a name can imitate its layout.
# These functions consume $rest, which is in hex.

hex() { od -An -v -tx1 | tr -d ' \n'; }

# take TAGS: takes the next element, which must have one of these tags, into $tag and $body.
take() {
    local head size
    tag=${rest:0:2}
    case ${rest:2:2} in
    [0-7]?) head=4 size=${rest:2:2} ;;
    81) head=6 size=${rest:4:2} ;;
    82) head=8 size=${rest:4:4} ;;
    *) return 1 ;;
    esac
    [[ $tag =~ ^($1)$ ]] && ((${#rest} >= head)) || return 1
    size=$((2 * 16#$size))
    ((${#rest} >= head + size)) || return 1
    body=${rest:head:size} rest=${rest:head+size}
}

# enter TAGS: goes into the next element, which must be the last.
enter() { take "$1" && [ -z "$rest" ] && rest=$body; }

take_oid() { take 06 && [ "$body" = "$1" ]; }

# take_field OID TEXT: the next part of a subject.
take_field() {
    take 31 || return 1
    local rest=$body
    enter 30 && take_oid "$1" && enter '0c|13' && [ "$rest" = "$(printf %s "$2" | hex)" ]
}

# is_subject_of NODE: $body is O=system:nodes,CN=system:node:NODE.
is_subject_of() {
    local rest=$body
    take_field 55040a system:nodes && take_field 550403 "system:node:$1" && [ -z "$rest" ]
}

# Passes the key, and goes into the only attribute and its only extension, subjectAltName.
enter_names() {
    take 30 && enter a0 && enter 30 && take_oid 2a864886f70d01090e && enter 31 && enter 30 &&
        enter 30 && take_oid 551d11 && enter 04 && enter 30
}

# The DNS name or address just taken. Anything else in it becomes `?`, which no name has.
taken_name() {
    if [ "$tag" = 82 ]; then
        printf %b "$(sed 's/../\\x&/g; s/x00/x3f/g' <<<"$body")" | tr -c 'A-Za-z0-9._-' '?'
    elif [ ${#body} = 32 ]; then
        sed 's/..../:&/g; s/^://' <<<"$body"
    else
        printf %d.%d.%d.%d "0x${body:0:2}" "0x${body:2:2}" "0x${body:4:2}" "0x${body:6:2}"
    fi
}

# objection NODE NAMES REQUEST: fails, saying why, unless the request in base64 is fit for NODE.
objection() {
    local pem rest tag body name
    local form=$'^-----BEGIN CERTIFICATE REQUEST-----\n([A-Za-z0-9+/=\n]+)-----END CERTIFICATE REQUEST-----$'
    [ -n "$2" ] || { echo "$1 is no node of the inventory"; return 1; }
    ((${#3} < 8192)) && pem=$(base64 -d <<<"$3") && [[ $pem =~ $form ]] &&
        rest=$(base64 -d <<<"${BASH_REMATCH[1]}" | hex) &&
        enter 30 && take 30 && rest=$body && take 02 && take 30 ||
        { echo "it cannot be read"; return 1; }
    is_subject_of "$1" || { echo "it asks for an identity other than the node's"; return 1; }
    enter_names || { echo "it asks for something other than names and addresses"; return 1; }
    while [ -n "$rest" ]; do
        take '82|87' && [[ $tag = 82 || ${#body} = 8 || ${#body} = 32 ]] ||
            { echo "it asks for a name that is neither a DNS name nor an address"; return 1; }
        name=$(taken_name)
        # 3.11's kubelet adds an empty name.
        [[ -z $name || " $2 " == *" $name "* ]] ||
            { echo "the inventory does not give $1 the name or address $name"; return 1; }
    done
}

api() { "${client[@]}" --request-timeout=20s "$@" </dev/null; }

# The requester chooses most of these fields, so each is escaped.
pending() {
    api get certificatesigningrequests -o go-template='{{range .items}}{{if not .status.conditions -}}
        {{urlquery .metadata.name}}|{{with .spec.username}}{{urlquery .}}{{end}}|
        {{- range .spec.groups}},{{urlquery .}}{{end}},|{{with .spec.signerName}}{{urlquery .}}{{end}}|
        {{- range .spec.usages}}{{urlquery .}},{{end}}|{{.spec.request}}{{"\n"}}{{end}}{{end}}'
}

# Each node of the inventory, and its names. Unlike its Node, a kubelet cannot write these.
inventory() {
    api -n kube-system get configmaps -l install.openshift.io/kubelet-names \
        -o go-template='{{range .items}}{{.data.node}} {{.data.names}}{{"\n"}}{{end}}'
}

review() {
    local requests nodes request user groups signer usages content node names why refused=
    local serving='^(digital\+signature,|key\+encipherment,|server\+auth,)+$'
    local -A names_of
    requests=$(pending) && [ -n "$requests" ] && nodes=$(inventory) || return
    while read -r node names; do
        [ -z "$node" ] || names_of[$node]=$names
    done <<<"$nodes"
    while IFS='|' read -r request user groups signer usages content; do
        [[ $request =~ ^[a-z0-9][a-z0-9.-]*$ && $groups == *,system%3Anodes,* ]] &&
            [[ -z $signer || $signer = kubernetes.io%2Fkubelet-serving ]] &&
            [[ $usages =~ $serving && $usages == *server+auth* ]] &&
            [[ $user =~ ^system%3Anode%3A([a-z0-9.-]+)$ ]] || continue
        node=${BASH_REMATCH[1]}
        if why=$(objection "$node" "${names_of[$node]-}" "$content"); then
            api "${approve[@]}" "$request"
        else
            [[ $told == *" $request "* ]] || echo "$request of $node is not approved: $why"
            refused+=" $request "
        fi
    done <<<"$requests"
    told=$refused
}

if [ "${BASH_SOURCE[0]}" = "$0" ]; then
    client=("$@") approve=(certificate approve) told=
    [ "$1" != oc ] || approve=(adm "${approve[@]}")
    while true; do
        review
        sleep 15
    done
fi
