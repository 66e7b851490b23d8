# stale_registries ACTION HEADER KEPT...: runs ACTION on each hosts.toml that begins with our
# HEADER and is not among KEPT.
stale_registries() {
    local file
    for file in /etc/containerd/certs.d/*/hosts.toml; do
        if [ -f "$file" ] && [ "$(head -n 1 "$file")" = "$2" ] && [[ " ${*:3} " != *" $file "* ]]; then
            "$1" "$file"
        fi
    done
}
