# Under $state, a file of the host is named by its path with % for /.
#   started/SERVICE/FILE  the checksum that FILE had when SERVICE last started
#   replaced/FILE         what FILE held before it was last overwritten
#   original/PATH         what stood at PATH before we first replaced it
#   ledger                what else we added to the host, a "KIND NAME" a line, noted beforehand
state=/var/lib/install/v1

# privately COMMAND...: what it creates is root's alone. It starts no subshell.
privately() {
    umask 077
    "$@" || return
    umask 022
}

append() { echo "$2" >>"$1"; }
create() { : >"$1"; }

note() { [ ! -d $state ] || privately append $state/ledger "$*"; }

# note_folder PATH: those of PATH and its parents that are about to be made.
note_folder() {
    local path=$1
    while [ -n "$path" ] && [ ! -e "$path" ]; do
        note folder "$path"
        path=${path%/*}
    done
}

is_ours() { [ -e "$1" ] && grep -qs -m 1 '^# Written by install' "$1"; }

# note_file PATH: lets an uninstall take back what is about to be written there.
note_file() {
    local kept=$state/original$1 source=$1
    if [ ! -d $state ] || [ -e "$kept" ] || [ -L "$kept" ] || grep -qsxF "file $1" $state/ledger; then return; fi
    # A host that was installed without a ledger has at most what the last write replaced.
    ! is_ours "$1" || source=$state/replaced/${1//\//%}
    if { [ -e "$source" ] || [ -L "$source" ]; } && ! is_ours "$source"; then
        privately mkdir -p "${kept%/*}"
        cp -aT "$source" "$kept.install"
        [ "$source" = "$1" ] || chmod --reference="$1" "$kept.install"
        mv -T "$kept.install" "$kept"
    else
        note file "$1"
    fi
}

# read_files LIMIT PATH...: keys and values, each ended by a NUL. "@PATH" has a link's target, and
# "=PATH" has "TYPE:MODE:OWNER:SIZE" of what it leads to. "PATH" has the content, if that is under
# LIMIT bytes, in as many pieces as its own NULs cut it into. "!" takes back all before it, since a
# file may go while it is being read.
read_files() {
    for _ in 1 2 3; do
        read_once "$@" 2>/dev/null && return
        printf '!\0\0'
    done
    read_once "$@"
}

read_once() {
    local path found=()
    for path in "${@:2}"; do
        [ ! -L "$path" ] || printf '@%s\0%s\0' "$path" "$(readlink "$path")"
        [ ! -e "$path" ] || found+=("$path")
    done
    [ ${#found[@]} -eq 0 ] || find -L "${found[@]}" -maxdepth 0 -printf '=%p\0%y:%m:%u:%s\0' \
        -type f -size +0 -size "-$1c" -exec grep -aHZz '' {} +
}

# label FILE PATH: gives FILE the SELinux label that belongs at PATH.
label() {
    [ -e /sys/fs/selinux/enforce ] || return 0
    local context
    context=$(matchpathcon -n "$2")
    [ "$context" = '<<none>>' ] || chcon -h "$context" "$1"
}

# write_file PATH MODE OWNER [VALIDATOR...], with the content as input. PATH is never
# half-written, nor given content that VALIDATOR, called with the draft's path, rejects.
write_file() {
    local path folder
    path=$(readlink -m "$1")
    folder=${path%/*}
    # The kubelet passes over manifests whose names start with a dot.
    draft=$folder/.${path##*/}.install
    trap '[ ! -e "$draft" ] || rm -f "$draft"' EXIT
    [ -d "$folder" ] || { note_folder "$folder"; mkdir -pZ "$folder"; }
    [[ ! -e $draft && ! -L $draft ]] || rm -f "$draft"
    privately create "$draft"
    [ "$3" = root ] || chown "$3:" "$draft"
    chmod "$2" "$draft"
    label "$draft" "$path"
    dd of="$draft" conv=fsync status=none
    [ $# -eq 3 ] || "${@:4}" "$draft"
    if [ -e "$path" ] && [ "$(sha256sum <"$draft")" != "$(sha256sum <"$path")" ]; then
        (umask 077 && mkdir -p "$state/replaced" && cat "$path" >"$state/replaced/${1//\//%}")
        # A service may have been restarted by hand with the content that is going away.
        rm -f "$state"/started/*/"${1//\//%}"
    fi
    note_file "$path"
    mv -fT "$draft" "$path"
}

# take_back PATH: leaves what stood there before it was first written, and forgets that it was.
take_back() {
    local path kept
    path=$(readlink -m "$1")
    kept=$state/original$path
    if [ -e "$kept" ]; then
        cp -aT --remove-destination "$kept" "$path"
        rm "$kept"
    elif grep -qsxF "file $path" $state/ledger; then
        rm -f "$path"
        privately create $state/ledger.new
        grep -vxF "file $path" $state/ledger >$state/ledger.new || true
        mv $state/ledger.new $state/ledger
    fi
}

# check_inputs SERVICE...: a page for each, with "FILE: OK" for the files that are as they were when it started.
check_inputs() {
    local service
    for service; do
        sha256sum -c "$state/started/$service"/* 2>/dev/null || true
        printf '\f'
    done
}

# forget_start SERVICE: it is then owed a restart.
forget_start() { rm -rf "$state/started/$1"; }

# record_inputs SERVICE FILE...
record_inputs() {
    local folder=$state/started/$1 path
    shift
    [ -d "$folder" ] || privately mkdir -p "$folder"
    for path; do [ ! -e "$path" ] || sha256sum "$path" >"$folder/${path//\//%}"; done
}
