# Red Hat's unit names the cgroup driver itself, and Docker heeds only the first that it is given.
# So another driver takes a copy of that command. Each function takes the driver.
drop_in=/etc/systemd/system/docker.service.d/20-install-cgroups.conf

wanted() {
    local unit command
    unit=$(systemctl show -p FragmentPath docker)
    command=$(awk '/^ExecStart=/ { on = 1 } on { print; on = /\\$/ }' "${unit#*=}")
    [[ $command =~ native\.cgroupdriver=([a-z]+) && ${BASH_REMATCH[1]} != "$1" ]] || return 0
    printf '# Written by install.\n[Service]\nExecStart=\n%s\n' "${command/"${BASH_REMATCH[0]}"/native.cgroupdriver=$1}"
}

is_written() { [ "$(wanted "$1")" = "$(cat "$drop_in" 2>/dev/null)" ]; }

write() {
    mkdir -p "${drop_in%/*}"
    wanted "$1" >"$drop_in.install"
    if [ -s "$drop_in.install" ]; then mv -f "$drop_in.install" "$drop_in"; else rm -f "$drop_in.install" "$drop_in"; fi
}

is_used() {
    systemctl -q is-active docker || return
    local used
    used=$(docker info 2>/dev/null | sed -n 's/^ *Cgroup Driver: //p')
    [ "$used" = "$1" ] || { echo "Docker uses the cgroup driver $used, not $1; see /etc/docker/daemon.json, or set the kubelet's cgroup-driver"; false; }
}
