# working/FILE is what FILE held when the host last worked. The folder is made before a restart, and
# goes once the host has recovered. It needs files.bash.
# shellcheck disable=SC2154
working=$state/working
put=

# keep_as PATH SOURCE: the first copy stands, since what came after it has never worked.
keep_as() {
    local kept=$working/${1//\//%}
    [ ! -e "$kept" ] && [ -f "$1" ] && [ -f "$2" ] || return 0
    privately mkdir -p "$working"
    cp -L --preserve=mode,ownership "$1" "$kept.new"
    dd if="$2" of="$kept.new" conv=fsync status=none
    mv "$kept.new" "$kept"
}

keep() { keep_as "$1" "$1"; }

# keep_inputs SERVICE FILE...: those that an earlier step has overwritten since SERVICE started.
keep_inputs() {
    local path
    [ -d "$state/started/$1" ] || return 0
    for path in "${@:2}"; do
        [ -e "$state/started/$1/${path//\//%}" ] || keep_as "$path" "$state/replaced/${path//\//%}"
    done
}

# has_changed FILE: since it was kept.
has_changed() {
    local kept=$working/${1//\//%}
    [ -e "$kept" ] && { [ ! -e "$1" ] || [ "$(sha256sum <"$kept")" != "$(sha256sum <"$1")" ]; }
}

# put_back FILE...: prints those that had changed.
put_back() {
    local path kept
    for path; do
        has_changed "$path" || continue
        kept=$working/${path//\//%}
        write_file "$path" "$(stat -c %a "$kept")" "$(stat -c %U "$kept")" <"$kept"
        put+=" $path "
        echo "$path"
    done
}

# keep_absence FILE...: notes those that the host worked without.
keep_absence() {
    local path
    privately mkdir -p "$working"
    for path; do [ -e "$path" ] || : >"$working/${path//\//%}%"; done
}

# take_away FILE...: deletes and prints those that the host worked without.
take_away() {
    local path
    for path; do
        [ -e "$working/${path//\//%}%" ] && [ -e "$path" ] || continue
        rm -f "$path" "$working/${path//\//%}"
        put+=" $path "
        echo "$path"
    done
}

# was_put_back FILE...: any of them, by this job.
was_put_back() {
    local path
    for path; do [[ $put != *" $path "* ]] || return 0; done
    return 1
}
