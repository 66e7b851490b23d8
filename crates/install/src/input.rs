//! From the command line and Ansible's settings to an inventory, with the passwords that they give
//! or have asked for. An option outranks a setting, which is then not read.

use std::num::{NonZeroU16, NonZeroUsize};

use cluster::{Finding, Login, Severity, variables::Schema};
use engine::Outcome;
use inventory::{
    Conventions, Inventory, Vault, VaultId,
    settings::{self, Arguments, FromSetting, Place, Setting, Settings},
};
use runner::{Input, Report};
use secret::Secret;

use crate::cli::Options;

type Result<T, E = Box<Finding>> = std::result::Result<T, E>;

const DEFAULT_INVENTORY: &str = "/etc/ansible/hosts";
const DEFAULT_FORKS: usize = 50;
const SETTINGS: &str = "settings";

/// If the run `connects`, findings that depend on the hosts' facts are reported later.
pub fn load(options: &Options, connects: bool, report: &dyn Report) -> Result<Input, Outcome> {
    let given = Given::new(options, report)?;
    let inventory = given.inventory()?;
    let login = given.login(connects).map_err(|finding| report.refuse([*finding]))?;
    let forks = given.or(options.forks, &settings::FORKS).map_err(|it| report.refuse([*it]))?;
    Input::new(inventory, login, forks.map_or(DEFAULT_FORKS, NonZeroUsize::get), connects, report)
}

pub fn inventory(options: &Options, report: &dyn Report) -> Result<Inventory, Outcome> {
    Given::new(options, report)?.inventory()
}

struct Given<'a> {
    options: &'a Options,
    settings: Settings,
    report: &'a dyn Report,
}

impl<'a> Given<'a> {
    fn new(options: &'a Options, report: &'a dyn Report) -> Result<Self, Outcome> {
        let settings = Settings::find().map_err(|error| report.refuse([about_settings(error)]))?;
        for warning in settings.warnings.iter().cloned().map(about_settings) {
            report.warn(Finding { severity: Severity::Warning, ..warning });
        }
        Ok(Self { options, settings, report })
    }

    fn placed<T: FromSetting>(&self, setting: &Setting<T>) -> Result<Option<(T, Place)>> {
        let found = self.settings.get(setting).map_err(about_settings)?;
        if let Some((_, place)) = found.as_ref().filter(|_| self.options.verbose > 0) {
            self.report.warn(Finding::note(SETTINGS, place.to_string()));
        }
        Ok(found)
    }

    fn get<T: FromSetting>(&self, setting: &Setting<T>) -> Result<Option<T>> {
        Ok(self.placed(setting)?.map(|(value, _)| value))
    }

    fn or<T: FromSetting>(&self, option: Option<T>, setting: &Setting<T>) -> Result<Option<T>> {
        if option.is_some() { Ok(option) } else { self.get(setting) }
    }

    fn flag(&self, option: bool, setting: &Setting<bool>) -> Result<bool> {
        Ok(option || self.get(setting)? == Some(true))
    }

    fn inventory(&self) -> Result<Inventory, Outcome> {
        let Self { options, report, .. } = self;
        let read = || -> Result<_> {
            let named = Some(options.inventory.clone()).filter(|paths| !paths.is_empty());
            let paths = self.or(named, &settings::INVENTORY)?;
            let conventions = Conventions {
                hash_behaviour: self.get(&settings::HASH_BEHAVIOUR)?.unwrap_or_default(),
                ignored_endings: self.get(&settings::IGNORED_ENDINGS)?,
                ignored_patterns: self.get(&settings::IGNORED_PATTERNS)?.unwrap_or_default(),
                implied_groups: cluster::from_kubespray::IMPLIED_GROUPS,
            };
            Ok((paths.unwrap_or(vec![DEFAULT_INVENTORY.into()]), conventions, self.vault()?))
        };
        let (paths, conventions, vault) = read().map_err(|finding| report.refuse([*finding]))?;
        Inventory::load_with(&paths, &options.extra_vars, &vault, &conventions)
            .inspect(|it| addons::schema().register_secrets(it))
            .map_err(|errors| report.refuse(errors.into_iter().map(Finding::from)))
    }

    /// Passwords add up, whoever names them.
    fn vault(&self) -> Result<Vault> {
        let (options, mut vault) = (self.options, Vault::default());
        let asks = self.flag(options.ask_vault_pass, &settings::ASK_VAULT_PASS)?;
        if asks {
            vault.add(&ask("Vault password", "give --vault-password-file instead")?);
        }
        let files = options.vault_password_file.iter().cloned().map(VaultId::of_file);
        let named = Vec::from_iter(files.chain(options.vault_id.iter().cloned()));
        named.iter().try_for_each(|id| unlock(&mut vault, id))?;

        let file = self.placed(&settings::VAULT_PASSWORD_FILE)?;
        let file = file.map(|(file, place)| (vec![VaultId::of_file(file)], place));
        for (ids, place) in file.into_iter().chain(self.placed(&settings::VAULT_IDS)?) {
            for fault in ids.iter().filter_map(|id| unlock(&mut vault, id).err()) {
                let message = format!("{}: {}", place.name, fault.message);
                let fault = Finding { message, ..*fault }.at(&place.location);
                // A shared ansible.cfg often names a file that only its author has.
                if named.is_empty() && !asks {
                    return Err(fault.into());
                }
                self.report.warn(Finding { severity: Severity::Warning, ..fault });
            }
        }
        Ok(vault)
    }

    /// Passwords are asked for only by a run that `connects`.
    fn login(&self, connects: bool) -> Result<Login> {
        let options = self.options;
        self.warn_of_other_ways()?;
        let common = options.ssh_common_args.as_deref().map(|text| {
            let message = "--ssh-common-args has a quote that is not closed";
            shlex::split(text).map(Arguments).ok_or_else(|| Finding::error("usage", message).into())
        });
        let common: Result<_> = common.transpose();
        let common = common?;
        let words = |given: Option<Arguments>| given.map(|it| it.0).unwrap_or_default();
        // First, since -v shows the settings.
        common.iter().for_each(|it| Schema::register_ssh_arguments(&it.0));
        for setting in [&settings::SSH_ARGS, &settings::SSH_COMMON_ARGS, &settings::SSH_EXTRA_ARGS]
        {
            let given = self.settings.get(setting).ok().flatten();
            given.iter().for_each(|(it, _)| Schema::register_ssh_arguments(&it.0));
        }
        let login = Login {
            user: self.or(options.user.clone(), &settings::USER)?,
            port: self.get(&settings::PORT)?.map(NonZeroU16::get),
            key: self.or(options.private_key.clone(), &settings::PRIVATE_KEY)?,
            sudo_program: self.sudo_program()?,
            arguments: words(self.get(&settings::SSH_ARGS)?),
            common_arguments: words(self.or(common, &settings::SSH_COMMON_ARGS)?),
            extra_arguments: words(self.get(&settings::SSH_EXTRA_ARGS)?),
            connect_seconds: self.get(&settings::TIMEOUT)?,
            skip_host_key_check: self.get(&settings::HOST_KEY_CHECKING)? == Some(false),
            ..Login::default()
        };
        let asks_for_ssh = self.flag(options.ask_pass, &settings::ASK_PASS)?;
        let asks_for_sudo = self.flag(options.ask_become_pass, &settings::ASK_BECOME_PASS)?;
        let asked = |is_wanted: bool, what, variable| {
            let help = format!("set {variable} instead, in a vault");
            (is_wanted && connects).then(|| ask(what, &help).map(Secret::new)).transpose()
        };
        let password = asked(asks_for_ssh, "SSH password", &cluster::variables::PASSWORD)?;
        let for_sudo =
            asked(asks_for_sudo, "Password for sudo", &cluster::variables::BECOME_PASSWORD)?;
        Ok(Login {
            // As in Ansible, an empty answer means the SSH password.
            sudo_password: for_sudo
                .and_then(|it| if it.expose().is_empty() { password.clone() } else { Some(it) }),
            password,
            ..login
        })
    }

    /// A whole command, such as `sudo su -`, would not take the options that sudo is given.
    fn sudo_program(&self) -> Result<Option<String>> {
        let Some((program, place)) = self.placed(&settings::BECOME_PROGRAM)? else {
            return Ok(None);
        };
        let method = self.settings.get(&settings::BECOME_METHOD).map_err(about_settings)?;
        if !program.contains(' ') && method.is_none_or(|(it, _)| it.ends_with("sudo")) {
            return Ok(Some(program));
        }
        let message =
            format!("{} is no path of sudo's, and plain sudo is used instead", place.name);
        self.report.warn(Finding::warning(SETTINGS, message).at(&place.location));
        Ok(None)
    }

    /// Not errors: the file serves other playbooks too, and ssh with sudo may well work.
    fn warn_of_other_ways(&self) -> Result<()> {
        for (setting, ours) in [
            (&settings::TRANSPORT, &["ssh", "smart", "paramiko", "paramiko_ssh"][..]),
            (&settings::SSH_PROGRAM, &["ssh", "/usr/bin/ssh"]),
            (&settings::BECOME_METHOD, &["sudo", "ansible.builtin.sudo"]),
            (&settings::BECOME_USER, &["root"]),
        ] {
            if let Some((value, place)) = self.settings.get(setting).map_err(about_settings)?
                && !ours.contains(&value.as_str())
            {
                let message = format!("{} is {value}, and {} is used instead", place.name, ours[0]);
                self.report.warn(Finding::warning(SETTINGS, message).at(&place.location));
            }
        }
        Ok(())
    }
}

fn about_settings(error: inventory::Error) -> Finding {
    Finding { id: SETTINGS, ..error.into() }
}

fn unlock(vault: &mut Vault, VaultId { label, file }: &VaultId) -> Result<()> {
    match file {
        Some(file) => vault.add_labelled(label, file).map_err(Finding::from)?,
        None => vault.add(&ask(&format!("Vault password ({label})"), "name a file instead")?),
    }
    Ok(())
}

fn ask(what: &str, help: &str) -> Result<String> {
    rpassword::prompt_password(format!("{what}: ")).map_err(|error| {
        Finding::error("usage", format!("cannot ask for a password on a terminal: {error}"))
            .help(help)
            .into()
    })
}
