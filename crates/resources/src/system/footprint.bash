# Pairs of functions with the same arguments: list_X names things, one a line, and drop_X takes
# them away. Each can be run again after it was cut short.
# shellcheck disable=SC2046 # The ledger's names are split into arguments.

noted() { [ ! -e $state/ledger ] || sed -n "s/^$1 //p" $state/ledger | awk '!seen[$0]++'; }
# Whether the ledger began on a bare host, and so lists all that we added.
is_whole() { grep -qsx bare $state/ledger; }
unless_whole() { is_whole || [ $# = 0 ] || printf '%s\n' "$@"; }
present() { while read -r path; do if [ -e "$path" ] || [ -L "$path" ]; then echo "$path"; fi; done; }
counted() { awk -v noun="$1" 'END { if (NR) print NR, noun }'; }

list_active() { for unit; do if systemctl -q is-active "$unit"; then echo "$unit"; fi; done; }
# One that is between two failed starts is not active, and must not start again either.
drop_active() { for unit; do systemctl stop "$unit" 2>/dev/null || ! systemctl -q is-active "$unit"; done; }

list_containers() { containers_of "$1" "$2" container | counted "of $2 in $1"; }
drop_containers() {
    local ids
    ids=$(containers_of "$1" "$2" container)
    [ -z "$ids" ] || end_containers $ids
}

list_units() {
    for unit; do
        if systemctl -q is-active "$unit" || [ "$(systemctl is-enabled "$unit" 2>/dev/null)" = enabled ]; then echo "$unit"; fi
    done
}
drop_units() {
    for unit in $(list_units "$@"); do
        systemctl -q disable "$unit"
        systemctl stop "$unit"
        systemctl reset-failed "$unit" 2>/dev/null || true
    done
}

# Containers outlive a runtime that has stopped, and only it can end them.
are_orphaned() { ! running && grep -qs kubepods /proc/[0-9]*/cgroup; }
list_pods() {
    if are_orphaned; then echo "those of a stopped runtime"; else containers_of . . | counted containers; fi
}
drop_pods() {
    local ids
    ! are_orphaned || systemctl start "$runtime_unit"
    ids=$(containers_of . .)
    [ -z "$ids" ] || remove_containers $ids
}

list_images() { for image in $(noted image); do held_images "$image" 2>/dev/null || true; done; }
drop_images() { for image in $(list_images); do [ -z "$(held_images "$image")" ] || remove_image "$image"; done; }

# Pods' volumes in these folders, the deepest first. An operator's own disk there stays mounted.
volumes() {
    local folder
    for folder in $(readlink -m "$@") /run/containerd/io.containerd.grpc.v1.cri; do
        awk -v folder="$folder/" 'index($2, folder) == 1 && $2 ~ "/(pods|plugins|sandboxes)/" { print $2 }' /proc/mounts
    done | sort -ru
}
list_mounts() { volumes "$@" | counted volumes; }
drop_mounts() {
    local path
    volumes "$@" | while read -r path; do
        # /proc/mounts writes a space in octal.
        printf -v path %b "${path//\\/\\0}"
        while grep -qF " ${path// /\\040} " /proc/mounts; do umount -l "$path"; done
    done
}

# below PATH ACTION...: runs find on PATH, and stays out of whatever is mounted below it. -xdev
# alone would walk into a bind mount of the same file system.
below() {
    local root point _ mounts=()
    root=$(readlink -m "$1")
    while read -r _ point _; do
        printf -v point %b "${point//\\/\\0}"
        [[ $point != "$root"/* ]] || mounts+=(-o -path "$(sed 's/[][*?\\]/\\&/g' <<<"$point")")
    done </proc/mounts
    [ ! -e "$root" ] || find "$root" -xdev \( -false ${mounts[@]+"${mounts[@]}"} \) -prune -o "${@:2}"
}
# Deletes PATH, but for mount points and what is behind them.
delete_tree() {
    below "$1" ! -type d -print0 | xargs -0r rm -f
    below "$1" -type d -print0 | sort -rz | xargs -0r rmdir 2>/dev/null || true
}

chains='(KUBE|CNI|OPENSHIFT)-'
pod_ranges() { awk '$1 == "pods" { printf " %s ", $2 }' /etc/sysconfig/install-routes 2>/dev/null || true; }
# undoing PROGRAM TABLE: the commands that undo the rules of pods and services there.
undoing() {
    { "$1" -w -t "$2" -S 2>/dev/null || true; } | awk -v chains="^$chains" -v jump=" -[jg] $chains" -v pods="$(pod_ranges)" '
        $1 == "-N" && $2 ~ chains { flush = flush "-F " $2 "\n"; drop = drop "-X " $2 "\n" }
        $1 == "-A" && $2 !~ chains && ($0 ~ jump || (index(pods, " " $4 " ") && $2 ~ /^(FORWARD|POSTROUTING)$/)) { sub(/^-A/, "-D"); print }
        END { printf "%s%s", flush, drop }'
}
list_network() {
    local link table
    for link; do [ ! -e "/sys/class/net/$link" ] || echo "$link"; done
    printf '%s\n' /opt/cni/bin/openshift-sdn-* | present
    ip -4 route show proto 113 | counted routes
    for table in filter nat mangle; do undoing iptables $table; undoing ip6tables $table; done | counted "iptables rules"
}
drop_network() {
    local link program table rules space
    for link; do [ ! -e "/sys/class/net/$link" ] || ip link delete "$link" 2>/dev/null || ip link set "$link" down; done
    for space in /run/netns/cni-*; do [ ! -e "$space" ] || ip netns delete "${space##*/}"; done
    rm -f /opt/cni/bin/openshift-sdn-*
    ip -4 route flush proto 113
    for program in iptables ip6tables; do
        for table in filter nat mangle; do
            rules=$(undoing $program $table)
            [ -z "$rules" ] || printf '*%s\n%s\nCOMMIT\n' $table "$rules" | "$program-restore" -w --noflush
        done
    done
}

# The cluster's CA among the system's. The second name is openshift-ansible's, up to 3.9.
anchors() {
    printf '/etc/pki/ca-trust/source/anchors/%s\n' node-client-ca.crt $(unless_whole openshift-ca.crt) | present
}

list_settings() {
    anchors
    ! grep -qs '^# install-dns:' /etc/resolv.conf || echo "dnsmasq in /etc/resolv.conf"
    ! iptables -w -C INPUT -j OS_FIREWALL_ALLOW 2>/dev/null || echo "the chain OS_FIREWALL_ALLOW"
    noted firewalld | sed 's/^ */firewalld /'
}
drop_settings() {
    local resolver rules
    # They would put back what is taken out of resolv.conf.
    drop_active install-dns.{path,service}
    if grep -qs '^# install-dns:' /etc/resolv.conf; then
        resolver=$(awk '
            $2 == "install-dns:" && $3 == "dnsmasq" { own = $4; next }
            $2 == "install-dns:" { $0 = $3 " " $4 }
            $1 == "nameserver" && $2 == own { next }
            $1 == "search" { sub(/ cluster\.local/, ""); if (NF == 1) next }
            { print }' /etc/resolv.conf)
        echo "$resolver" >/etc/resolv.conf
    fi
    rm -f /etc/resolv.conf.upstream
    [ -z "$(anchors)" ] || { rm $(anchors); update-ca-trust extract; }
    if iptables -w -D INPUT -j OS_FIREWALL_ALLOW 2>/dev/null; then
        iptables -w -F OS_FIREWALL_ALLOW
        iptables -w -X OS_FIREWALL_ALLOW 2>/dev/null || true
    fi
    if systemctl -q is-active firewalld; then
        noted firewalld | while read -r rules; do
            firewall-cmd -q ${rules//--add-/--remove-}
            firewall-cmd -q --permanent ${rules//--add-/--remove-}
        done
    fi
}

helpers() { noted unit | tac; unless_whole "$@"; }
list_helpers() { list_units $(helpers "$@"); noted masked | sed 's/^/the mask of /'; }
drop_helpers() {
    drop_units $(helpers "$@")
    for unit in $(noted masked); do
        systemctl -q unmask "$unit"
        # What we enabled ourselves, and masked later, stays off.
        noted unit | grep -xF "$unit" >/dev/null || { systemctl -q enable "$unit" && systemctl start "$unit"; }
    done
}

# The files of a host that was installed without a ledger say whose they are.
unrecorded() {
    is_whole || grep -rls '^# Written by install' /etc /usr/local/bin || true
}
# Packages' files among those, with what they held before.
replaced() {
    local path
    unrecorded | while read -r path; do
        if [ -e "$state/replaced/${path//\//%}" ] && ! is_ours "$state/replaced/${path//\//%}"; then echo "$path"; fi
    done
}
# Without those in these places of an adopted cluster, which go with it.
list_originals() {
    { [ ! -d $state/original ] || find $state/original ! -type d -printf '/%P\n'; replaced; } | sort -u |
        awk -v places="$(unless_whole "$@" | xargs)" '
            BEGIN { split(places, place) }
            { for (each in place) if (index($0 "/", place[each] "/") == 1) next; print }'
}
drop_originals() {
    local path
    list_originals "$@" | while read -r path; do
        note_file "$path"
        [ ! -d "${path%/*}" ] || cp -aT --remove-destination "$state/original$path" "$path"
    done
}

list_files() {
    comm -23 <({ noted file; unrecorded; unless_whole "$@"; } | sort -u) <(list_originals "$@") | present
}
drop_files() {
    local path
    list_files "$@" | while read -r path; do
        if [ -L "$path" ]; then rm "$path"; else delete_tree "$path"; fi
    done
}

installed() { for name; do ! rpm -q --quiet "$name" || echo "$name"; done; }
# Without those that some other package has come to need.
list_packages() {
    local names needed
    names=$(installed $(noted package; unless_whole "$@") | sort -u)
    while [ -n "$names" ] && needed=$({ rpm -e --test --allmatches $names 2>&1 || true; } | awk '/ is needed by / { print $1 }') && [ -n "$needed" ]; do
        needed=$(comm -23 <(echo "$names") <(rpm -q --qf '%{NAME}\n' --whatprovides $needed | sort -u))
        [ "$needed" != "$names" ] || break
        names=$needed
    done
    [ -z "$names" ] || echo "$names"
}
drop_packages() {
    local names name
    names=$(list_packages "$@")
    for name in $names; do [[ $name != *-excluder ]] || "/usr/sbin/$name" unexclude; done
    [ -z "$names" ] || setsid rpm -e --allmatches $names
}

list_rpms() { installed "$@"; }
# Their files stay, since the master's package counts the cluster's CA and settings among its own.
# Only what they add to units goes: the SDN's would start Open vSwitch again with the node.
drop_rpms() {
    for name in $(installed "$@"); do
        rm -f $(rpm -ql "$name" | sed -n '\|/systemd/system/.*\.conf$|p')
        setsid rpm -e --justdb --nodeps --noscripts "$name"
    done
    systemctl daemon-reload
}

list_paths() { printf '%s\n' "$@" | present; }
drop_paths() { rm -f "$@"; systemctl daemon-reload; }

list_data() {
    for path; do
        if [ -n "$(below "$path" ! -type d -print -quit)" ]; then echo "$path"; fi
    done
}
drop_data() {
    # Deleting through a volume that is still mounted would delete what is on it.
    [ -z "$(volumes "$@")" ] || { echo "still mounted: $(volumes "$@")" >&2; return 1; }
    for path; do delete_tree "$path"; done
}

list_state() { [ ! -d $state ] || echo "${state%/*}"; }
drop_state() {
    local path unit
    noted folder | sort -r | while read -r path; do rmdir "$path" 2>/dev/null || true; done
    systemctl daemon-reload
    # The host's own services go back to the settings that they had.
    for unit in $state/started/*; do
        # An unmatched * would name every unit of the host.
        [ -d "$unit" ] || continue
        ! systemctl -q is-active "${unit##*/}" || systemctl reload-or-restart "${unit##*/}"
    done
    mv -T $state $state.removed
    delete_tree "${state%/*}"
}
