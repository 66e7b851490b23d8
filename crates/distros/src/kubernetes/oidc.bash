# provider_answers ISSUER URL CA PROXY_SETTINGS
provider_answers() {
    local said
    [ -e "$3" ] || { echo "no OIDC token logs in: $3 is missing"; return 1; }
    set -a
    # shellcheck source=/dev/null
    [ ! -e "$4" ] || . "$4"
    set +a
    said=$(curl -fgsSL -m 5 --cacert "$3" "$2" 2>&1) || { echo "no OIDC token logs in: $2: $said"; return 1; }
    [[ ${said//\\/} =~ \"issuer\"[[:space:]]*:[[:space:]]*\"([^\"]*)\" ]] || { echo "no OIDC token logs in: $2 names no issuer"; return 1; }
    [ "${BASH_REMATCH[1]}" = "$1" ] || { echo "no OIDC token logs in: the provider calls itself ${BASH_REMATCH[1]}, not $1"; return 1; }
}
