#!/bin/bash
# Keeps tuned's record of the active profile and applies nothing: the kernel is the machine's.
shopt -s nullglob

fail() {
    echo "$1" >&2
    exit 1
}

# The first section of the rules whose conditions, each PATH=REGEX, all hold.
recommend() {
    local line profile='' holds=''
    while read -r line; do
        case $line in
        \[*\])
            [ -z "$holds" ] || break
            profile=${line//[][]/} holds=yes
            ;;
        /*=*) grep -Eqs -- "${line#*=}" "${line%%=*}" || holds= ;;
        esac
    done < <(awk 1 /etc/tuned/recommend.con[f] /etc/tuned/recommend.d/*.conf - <<<'[virtual-guest]')
    echo "${profile%%,*}"
}

activate() {
    [ -e "/etc/tuned/$1/tuned.conf" ] || [ -e "/usr/lib/tuned/$1/tuned.conf" ] ||
        fail "There is no profile '$1'."
    echo "$1" >/etc/tuned/active_profile
    echo "$2" >/etc/tuned/profile_mode
}

case $1 in
active)
    systemctl --quiet is-active tuned || fail "tuned is not running."
    echo "Current active profile: $(</etc/tuned/active_profile)"
    ;;
profile) activate "$2" manual ;;
auto_profile) activate "$(recommend)" auto ;;
recommend) recommend ;;
*) fail "usage: tuned-adm active | profile NAME | auto_profile | recommend" ;;
esac
