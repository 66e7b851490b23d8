# Each takes IMAGE RELEASE RECORDS CLIENT. CLIENT is where to copy the image's oc, or empty.

record() {
    local id
    id=$(docker inspect --type image --format '{{.Id}}' "$1") || return
    echo "$3/$2-${id#*:}${4:+-client}"
}

in_image() {
    docker run --rm --net host --log-driver none --entrypoint "$2" "$1" "${@:3}"
}

is_verified() {
    local record
    record=$(record "$@") && [ -e "$record" ] && { [ -z "$4" ] || [ -x "$4" ]; }
}

verify() {
    local record says
    record=$(record "$@")
    says=$(in_image "$1" /usr/bin/openshift version | sed -n 's/^openshift //p')
    if [[ $says != "v$2."* ]]; then
        echo "$1 holds OpenShift ${says:-of no release}, and the inventory asks for $2" >&2
        return 1
    fi
    if [ -n "$4" ]; then
        in_image "$1" cat /usr/bin/oc >"$4.install"
        chmod 755 "$4.install"
        mv -fT "$4.install" "$4"
        ln -sfT "${4##*/}" "${4%/*}/kubectl"
    fi
    mkdir -p "$3"
    find "$3" -type f ! -name "$2-*" -delete
    : >"$record"
}
