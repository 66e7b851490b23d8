# The sources that firewalld's policy $policy accepts, in its file $file and as it runs.

# Before 0.9, firewalld has no policies, and forwards nothing on their account.
has_policies() { systemctl -q is-active firewalld && firewall-cmd --get-policies >/dev/null 2>&1; }
accepted() { sed -n 's/.*source address="\([^"]*\)".*accept.*/\1/p' | sort; }
written() { [ ! -e "$file" ] || accepted <"$file"; }
running() { firewall-cmd --info-policy "$policy" 2>/dev/null; }
# The target cannot be changed without a reload, so until the next one this rule comes before it.
last_rule='rule priority="32767" reject'
is_open() { grep -q 'target: ACCEPT' <<<"$1" && ! grep -qF "$last_rule" <<<"$1"; }

# The file's sources, then "absent" if firewalld runs without the policy, or "stale" if with others.
show() {
    local now
    written
    has_policies || return 0
    now=$(running) || { echo absent; return; }
    ! is_open "$now" && [ "$(accepted <<<"$now")" = "$(written)" ] || echo stale
}

accepting() {
    local family=ipv4
    [[ $1 != *:* ]] || family=ipv6
    echo "rule family=$family source address=$1 accept"
}

load() {
    local now address flags=()
    # An uninstall reloads the services that have a record.
    record_inputs firewalld
    has_policies || return 0
    now=$(running) || { firewall-cmd -q --reload; return; }
    for address in $(comm -23 <(written) <(accepted <<<"$now")); do
        flags+=("--add-rich-rule=$(accepting "$address")")
    done
    [ ${#flags[@]} = 0 ] || firewall-cmd -q --policy "$policy" "${flags[@]}"
    for address in $(comm -13 <(written) <(accepted <<<"$now")); do
        firewall-cmd -q --policy "$policy" "--remove-rich-rule=$(accepting "$address")"
    done
    ! is_open "$now" || firewall-cmd -q --policy "$policy" "--add-rich-rule=$last_rule"
}
