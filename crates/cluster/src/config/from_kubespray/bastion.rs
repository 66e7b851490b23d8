//! kubespray reaches every host through the one that is called `bastion`, if there is one.

use crate::{Login, variables::*};

/// The option for ssh that goes that way.
pub(in crate::config) fn jump(vars: Vars, login: &Login) -> Option<String> {
    let host = vars
        .inventory
        .host("bastion")
        .filter(|it| vars.is_kubespray && it.name != vars.host.name)?;
    let bastion = Vars { host, ..vars };
    let user = bastion.get(&USER).or_else(|| vars.get(&USER)).map(|it| it.0);
    let key = bastion.get(&PRIVATE_KEY).or_else(|| vars.get(&PRIVATE_KEY));
    let options = [
        ("-p", bastion.get(&PORT).map(|it| it.to_string())),
        ("-l", user.or_else(|| login.user.clone())),
        ("-i", key.or_else(|| Some(login.key.as_ref()?.to_str()?.to_owned()))),
    ];
    let options = options.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?]));
    let address = bastion.get(&HOST).map_or_else(|| host.name.clone(), |it| it.0);
    let words = Vec::from_iter(options.flatten().chain(["--".into(), address]));
    // ssh expands `%` in the command, and then gives it to a shell.
    let words = shlex::try_join(words.iter().map(String::as_str)).ok()?.replace('%', "%%");
    Some(format!("-oProxyCommand=ssh -W '[%h]:%p' {words}"))
}
