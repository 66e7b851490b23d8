//! SELinux's booleans and labels. A host without SELinux gets none.

use cluster::Host;
use host::{Selinux, sh};
use resources::system::{Booleans, Command};

pub fn is_enabled(host: &Host) -> bool {
    host.survey.facts.selinux != Selinux::Disabled
}

pub fn booleans(host: &Host, names: &'static [&'static str]) -> Option<Booleans> {
    is_enabled(host).then_some(Booleans(names))
}

/// Lets pods write to a folder of the host.
pub fn for_pods(host: &Host, path: &str) -> Option<Command> {
    let is_labelled = sh!("[[ $(stat -c %C {}) =~ :(container|svirt_sandbox)_file_t: ]]", path);
    let label = sh!("chcon -R -t svirt_sandbox_file_t -l s0 {}", path);
    is_enabled(host)
        .then(|| Command::new(format!("SELinux lets pods use {path}"), is_labelled, label))
}
