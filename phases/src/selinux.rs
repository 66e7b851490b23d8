//! SELinux's booleans and labels. A host without SELinux gets none.

use cluster::Host;
use host::{Selinux, sh};
use resources::system::Command;

pub(crate) fn is_enabled(host: &Host) -> bool {
    host.survey.facts.selinux != Selinux::Disabled
}

/// Turns on those of `names` that the host's policy has, in one rebuild of it.
pub(crate) fn booleans(host: &Host, names: &[&str]) -> Option<Command> {
    let off = || {
        sh!(
            r#"off=$(getsebool -a | awk -v names={} 'index(names, " " $1 " ") && $3 == "off" {{ print $1 "=on" }}')"#,
            format!(" {} ", names.join(" "))
        )
    };
    let (are_on, turn_on) = (sh!(r#"[ -z "$off" ]"#), sh!(r#"[ -z "$off" ] || setsebool -P $off"#));
    let name = format!("SELinux allows {}", names.join(", "));
    is_enabled(host).then(|| Command::new(name, off().then(are_on), off().then(turn_on)))
}

/// Lets pods write to a folder of the host.
pub(crate) fn for_pods(host: &Host, path: &str) -> Option<Command> {
    let is_labelled = sh!("[[ $(stat -c %C {}) =~ :(container|svirt_sandbox)_file_t: ]]", path);
    let label = sh!("chcon -R -t svirt_sandbox_file_t {}", path);
    is_enabled(host)
        .then(|| Command::new(format!("SELinux lets pods use {path}"), is_labelled, label))
}
