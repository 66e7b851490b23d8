# The host's end of a connection. Needs bash 4.2, coreutils and flock.
#
# Requests, one a line, with fields escaped for printf %b; an empty line is a heartbeat:
#   define ID FUNCTIONS | run ID SCRIPT INPUT | lock ID HOLDER | drain ID
# Answers, in lines short enough for a pipe to keep whole when jobs write at once:
#   @install ID out|err BASE64 | @install ID exit STATUS | @install ID done

export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
umask 022
cd /
trap '' HUP

# Jobs write through a relay, so that sshd can close while they finish their work.
exec > >(exec cat) 2>/dev/null
relay=$!
trap 'kill $relay' EXIT

# Reads to the end before it writes: a lost connection must not send the job a SIGPIPE.
send() {
    local line
    for line in $(base64 -w 960); do echo "@install $1 $2 $line"; done
}

finish() {
    echo "@install $1 exit $2"
    echo "@install $1 done"
}

# Starting processes is most of what a job costs, so none is started for a stream that is not used.
# lastpipe would save two more, and hangs bash 4.2.
run() {
    local script first
    printf -v script %b "$2"
    {
        {
            (
                [ -z "$3" ] || exec < <(printf %b "$3")
                eval "$script"
            ) 2>&3 3>&- 4>&- 8>&- | send "$1" out >&4
            echo "@install $1 exit ${PIPESTATUS[0]}" >&4
        } 3>&1 | { read -r -N 1 first && { printf %s "$first"; cat; } | send "$1" err; }
    } 4>&1
    echo "@install $1 done"
}

# Descriptor 9 is the lock: only this shell has it, so it ends with the connection.
# Descriptor 8 is inherited by jobs, so it is held until the last of them is done.
lock() {
    mkdir -p -m 700 /run/install && exec 9>>/run/install/lock 8>>/run/install/work || return 3
    if ! flock -w 1 9; then
        send "$1" out </run/install/lock
        return 1
    fi
    printf %b "$2" >/run/install/lock
    flock -n 8 || return 2
}

while read -r -t 60 verb id first second; do
    # On a pty ^D stands for the end of input. A request that it cut short must not run.
    [[ ${second:-${first:-${id:-$verb}}} != *$'\4' ]] || break
    case $verb in
    define) printf -v "library_$id" %b "$first" ;;
    run) run "$id" "$first" "$second" </dev/null 9>&- & ;;
    lock) lock "$id" "$first"; finish "$id" $? ;;
    drain) { flock 8; finish "$id" $?; } </dev/null 9>&- & ;;
    esac
done
