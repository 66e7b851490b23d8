# Adds `packages` to the exclude= line of yum's configuration, or takes them off it.
set -euf
config=/etc/yum.conf

listed=$(sed -n 's/^exclude *=//p' $config | tr , ' ')
others=
for name in $listed; do
    [[ " $packages " == *" $name "* ]] || others+=" $name"
done

list() {
    sed -i --follow-symlinks -e '/^exclude *=/d' -e "/^\[main\]/a exclude=$1 " $config
}

case ${1-} in
exclude | disable) list "$others $packages" ;;
unexclude | enable) list "$others" ;;
status)
    for name in $packages; do
        [[ " $listed " == *" $name "* ]] || { echo "unexclude -- $name is not excluded" >&2 && exit 1; }
    done
    echo "exclude -- each package is excluded" >&2
    ;;
*) echo "usage: $0 exclude | unexclude | status" >&2 && exit 1 ;;
esac
