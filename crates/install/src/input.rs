//! From the command line to an inventory, with the passwords that it gives or has asked for.

use std::env;

use cluster::{Finding, Login};
use engine::Outcome;
use inventory::{Inventory, Vault};
use runner::{Input, Report};
use secret::Secret;

use crate::cli::Options;

type Result<T, E = Box<Finding>> = std::result::Result<T, E>;

/// If the run `connects`, findings that depend on the hosts' facts are reported later.
pub fn load(options: &Options, connects: bool, report: &dyn Report) -> Result<Input, Outcome> {
    let inventory = inventory(options, report)?;
    let login = login(options, connects).map_err(|finding| report.refuse([*finding]))?;
    Input::new(inventory, login, options.forks.get(), connects, report)
}

pub fn inventory(options: &Options, report: &dyn Report) -> Result<Inventory, Outcome> {
    let vault = vault(options).map_err(|finding| report.refuse([*finding]))?;
    Inventory::load(&options.inventory, &options.extra_vars, &vault)
        .inspect(|it| addons::schema().register_secrets(it))
        .map_err(|errors| report.refuse(errors.into_iter().map(Finding::from)))
}

fn vault(options: &Options) -> Result<Vault> {
    let mut vault = Vault::default();
    if options.ask_vault_pass {
        vault.add(&ask("Vault password", "give --vault-password-file instead")?);
    }
    for path in &options.vault_password_file {
        vault.add_file(path).map_err(Finding::from)?;
    }
    Ok(vault)
}

/// Passwords are asked for only by a run that `connects`.
fn login(options: &Options, connects: bool) -> Result<Login> {
    let common_arguments = shlex::split(options.ssh_common_args.as_deref().unwrap_or_default())
        .ok_or_else(|| {
            Finding::error("usage", "--ssh-common-args has a quote that is not closed")
        })?;
    let checking = env::var("ANSIBLE_HOST_KEY_CHECKING").unwrap_or_default();
    let asked = |is_wanted: bool, what, variable| {
        let help = format!("set {variable} instead, in a vault");
        (is_wanted && connects).then(|| ask(what, &help).map(Secret::new)).transpose()
    };
    let password = asked(options.ask_pass, "SSH password", &cluster::variables::PASSWORD)?;
    let for_sudo =
        asked(options.ask_become_pass, "Password for sudo", &cluster::variables::BECOME_PASSWORD)?;
    Ok(Login {
        user: options.user.clone(),
        key: options.private_key.clone(),
        // As in Ansible, an empty answer means the SSH password.
        sudo_password: for_sudo
            .and_then(|it| if it.expose().is_empty() { password.clone() } else { Some(it) }),
        password,
        common_arguments,
        skip_host_key_check: cluster::variables::truth(&checking) == Some(false),
    })
}

fn ask(what: &str, help: &str) -> Result<String> {
    rpassword::prompt_password(format!("{what}: ")).map_err(|error| {
        Finding::error("usage", format!("cannot ask for a password on a terminal: {error}"))
            .help(help)
            .into()
    })
}
