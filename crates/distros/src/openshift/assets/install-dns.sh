#!/bin/bash
# Written by install. Puts this node's dnsmasq first in /etc/resolv.conf, and hands it the servers
# that were there. They also stay in the file, and serve the host whenever dnsmasq does not.
#   install-dns ADDRESS upstream|resolver [check]
# `upstream` stops before /etc/resolv.conf. `check` changes nothing, and fails if it would have.
set -euo pipefail
umask 022

address=$1 extent=$2 check=${3-}
mark='# install-dns:'

# foreign FILE: its name servers, without those that would lead back to this host.
foreign() {
    awk -v own="$address $(ip -o address | awk '{ sub("/.*", "", $4); printf "%s ", $4 }')" '
        BEGIN { split(own, all); for (i in all) seen[all[i]] }
        $2 == "install-dns:" && $3 == "dnsmasq" { seen[$4] }
        $2 == "install-dns:" && $3 == "nameserver" { $0 = $3 " " $4 }
        $1 == "nameserver" && $2 !~ /^(127|0)\./ && !($2 in seen) { seen[$2]; print $1, $2 }
    ' "$1" 2>/dev/null || true
}

# put PATH TEXT
put() {
    local path draft
    path=$(readlink -m "$1")
    [ ! -e "$path" ] || [ "$(<"$path")" != "$2" ] || return 0
    [ -z "$check" ] || exit 1
    draft=$path.install
    mkdir -p "${path%/*}"
    printf '%s\n' "$2" | dd of="$draft" conv=fsync status=none
    restorecon "$draft" 2>/dev/null || true
    mv -fT "$draft" "$path" 2>/dev/null && return
    # A mount point cannot be replaced. Written over, it is at least never empty.
    dd if="$draft" of="$path" bs=64K conv=notrunc,fsync status=none
    truncate -r "$draft" "$path"
    rm "$draft"
}

# Asks for the address of cluster.local; any answer will do.
answers() (
    exec 3<>"/dev/udp/$address/53"
    printf 'id\1\0\0\1\0\0\0\0\0\0\7cluster\5local\0\0\1\0\1' >&3
    read -r -t 1 -n 1 -u 3
) 2>/dev/null

resolver() {
    echo "$mark dnsmasq $address comes first, and asks the other servers of this file"
    awk '
        $2 == "install-dns:" || $1 == "nameserver" { next }
        $1 == "search" || $1 == "domain" { $1 = ""; domains = $0; next }
        # Only the first server knows the names of the cluster.
        $1 == "options" { gsub(/[ \t]rotate/, ""); if (NF == 1) next }
        NF { print }
        END {
            printf "search cluster.local"
            count = split(domains, each)
            for (i = 1; i <= count; i++) if (each[i] != "cluster.local") printf " %s", each[i]
            print ""
        }
    ' domains="$(uname -n | cut -s -d . -f 2-)" /etc/resolv.conf
    echo "nameserver $address"
    # A resolver takes three servers, and the kubelet complains of more.
    [ -z "$servers" ] || sed "3,\$s/^/$mark /" <<<"$servers"
}

if [ -z "$check" ]; then
    exec 9>/run/install-dns.lock
    flock 9
    [ -e /etc/resolv.conf ] || : >/etc/resolv.conf
fi

servers=$(foreign /etc/resolv.conf)
[ -n "$servers" ] || servers=$(foreign /run/systemd/resolve/resolv.conf)
[ -n "$servers" ] || servers=$(foreign /etc/resolv.conf.upstream)
put /etc/resolv.conf.upstream "$servers"
# Given no server, the cluster's DNS would take dnsmasq, which asks it. Nothing listens at this one.
put /etc/origin/node/resolv.conf "${servers:-nameserver 127.0.0.2}"
[ "$extent" = resolver ] || exit 0

until [ -n "$check" ] || answers; do
    [ $SECONDS -lt 15 ] || { echo "dnsmasq does not answer at $address" >&2; journalctl --no-pager -o cat -n 5 -u dnsmasq >&2; exit 1; }
    sleep 0.2
done
wanted=$(resolver)
put /etc/resolv.conf "$wanted"
