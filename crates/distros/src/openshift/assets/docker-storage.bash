# set_up_storage DATA. docker-storage-setup succeeds without doing anything if its result is there
# already, and leaves that result behind when it fails.
set_up_storage() {
    local result=/etc/sysconfig/docker-storage
    if [ -n "$(ls -A "$1" 2>/dev/null)" ] || grep -qs 'storage-driver[ =]devicemapper' $result; then
        echo "Docker has storage already, which new storage would hide; docker-storage-setup --reset removes it, once $1 is empty" >&2
        return 1
    fi
    rm -f $result
    docker-storage-setup || { rm -f $result; false; }
}
