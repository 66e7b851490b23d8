//! The command line. Its names and shapes are a contract.

use std::{
    ffi::OsString,
    num::{NonZeroU16, NonZeroUsize},
    path::PathBuf,
};

use clap::{
    ArgAction, Args, CommandFactory as _, Parser, Subcommand, ValueEnum,
    builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser as _},
};
use cluster::Deployment;
use inventory::VaultId;
use operations::{Batch, Pace, Rotated, Selection};
use runner::backup::Recipient;
use strum::VariantNames as _;

/// Installs a cluster from an openshift-ansible inventory, over SSH.
#[derive(Parser)]
#[command(
    args_override_self = true,
    name = "install",
    version,
    after_help = "Exit codes: 0 done; 1 a step failed; 2 bad usage or inventory; 3 a host check failed;\n\
                  4 a host is unreachable; 5 another run holds the lock; 6 the saved plan no longer holds;\n\
                  10 plan --exit-code found changes; 11 and 12 certs check found certificates that are\n\
                  due and expired; 130 interrupted.\n\n\
                  A call that copies files goes to the next `install` on PATH, such as coreutils'."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a first inventory, from options or by asking
    Init(Init),
    /// Check the hosts, then bring them to what the inventory describes
    Apply {
        #[command(flatten)]
        scope: Scope,
        /// Change nothing: the same as `plan`
        #[arg(long, visible_alias = "check", short = 'C')]
        dry_run: bool,
        /// Show how files and objects change
        #[arg(long, short = 'D')]
        diff: bool,
        /// Show the critical path, and write a trace for Perfetto beside the log
        #[arg(long, conflicts_with = "dry_run")]
        timings: bool,
        /// Apply what `plan --save` showed; if anything has moved on, change nothing and exit 6
        #[arg(long, value_name = "FILE", conflicts_with_all = ["dry_run", "phases", "from", "limit"])]
        plan: Option<PathBuf>,
        #[command(flatten)]
        adopt: Adopt,
    },
    /// Show what apply would change
    Plan(Plan),
    /// Continue the last unfinished run, with its arguments
    Resume(Consent),
    /// Run every check, and change nothing
    Check {
        /// Check the inventory alone
        #[arg(long)]
        offline: bool,
        /// Only these hosts, as an Ansible pattern
        #[arg(long, short, value_name = "PATTERN")]
        limit: Option<String>,
    },
    /// Show the last run by phase, and the cluster's health
    Status,
    /// Prove with short-lived pods that the network, the kubelets, the router and the registry work
    Verify {
        /// Show what would be made, and make nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Print the administrator's kubeconfig, or one for a person
    Kubeconfig {
        /// Write it to this file, at mode 0600, in place of any that is there
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        #[command(flatten)]
        person: Person,
        /// The SSH user, unless the inventory names one
        // Takes the place of the global option, whose long name means the cluster's user here.
        #[arg(id = "user", short = 'u', value_name = "USER")]
        ssh_user: Option<String>,
    },
    /// Check or renew the certificates
    #[command(subcommand)]
    Certs(Certs),
    /// Back up or restore the cluster's data
    #[command(subcommand)]
    Etcd(Etcd),
    /// Take the cluster to the release that the inventory names, in turns
    Upgrade {
        #[command(flatten)]
        turns: Turns,
        /// Leave the hosts that are only nodes for later
        #[arg(long)]
        control_plane_only: bool,
    },
    /// Drain and reboot the hosts, in turns
    Reboot {
        #[command(flatten)]
        turns: Turns,
        /// Apply the system's updates first
        #[arg(long)]
        update: bool,
        /// Skip the hosts that need no reboot
        #[arg(long)]
        if_needed: bool,
    },
    /// Drain the hosts and restart their servers, in turns
    Restart(Turns),
    /// Replace keys or passwords, so that the old ones are worth nothing
    Rotate {
        #[arg(value_parser = PossibleValuesParser::new(Rotated::VARIANTS).try_map(|it| it.parse::<Rotated>()))]
        what: Rotated,
        #[command(flatten)]
        consent: Consent,
    },
    /// Drain a host, take it out of etcd and the balancer, and empty it
    Remove {
        /// As the inventory names it; if it is no longer there, as the cluster does
        host: String,
        /// How long pods and their disruption budgets may hold it up
        #[arg(long, default_value = "300", value_name = "SECONDS")]
        drain_timeout: u32,
        #[command(flatten)]
        consent: Consent,
    },
    /// Remove the cluster, with all its data, from the hosts
    Uninstall(Consent),
    /// Write an archive of logs, facts and state for a bug report, without secrets
    Gather {
        /// A new .tar.gz, or - for standard output. Default: one named for the time, in this folder
        file: Option<PathBuf>,
    },
    /// List every image that the inventory needs
    Images,
    /// Print the inventory as it was read, with its secrets masked
    Inventory {
        /// Print passwords and the values of vaults too
        #[arg(long)]
        show_secrets: bool,
    },
    /// Print this program's version and, with -i, what each host runs
    Version,
    /// List the phases
    Phases,
    /// List the variables that are known, and what is done with each
    Variables {
        /// Only these
        names: Vec<String>,
    },
    /// Print the script that completes this program's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, as roff
    ManPage,
}

#[derive(Subcommand)]
pub enum Certs {
    /// List every certificate, with the days that it has left
    Check {
        /// A certificate with fewer days left is due
        #[arg(long, default_value_t = pki::RENEWAL_DAYS)]
        days: u16,
    },
    /// Apply, and renew the certificates that are due or have expired
    Renew {
        /// Renew every certificate but the CAs
        #[arg(long)]
        all: bool,
        /// Extend the CAs with their existing keys, and renew every certificate
        #[arg(long)]
        ca: bool,
        /// Show what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        adopt: Adopt,
    },
}

#[derive(Subcommand)]
pub enum Etcd {
    /// Write a snapshot, with the CAs and secrets, to a new file
    Backup {
        /// The new file, or - for standard output
        file: PathBuf,
        /// Encrypt it with age, for this public key (repeatable)
        #[arg(long, value_name = "RECIPIENT")]
        encrypt_to: Vec<Recipient>,
    },
    /// Put the cluster back to a backup
    Restore {
        /// The backup: a file, - for standard input, or HOST:PATH for one that a host keeps
        file: PathBuf,
        /// A file of age identities, for an encrypted backup
        #[arg(long, value_name = "FILE")]
        identity: Option<PathBuf>,
        #[command(flatten)]
        consent: Consent,
        #[command(flatten)]
        adopt: Adopt,
    },
}

#[derive(Args)]
pub struct Init {
    /// What to install. Default: kubernetes
    #[arg(long = "type", value_name = "TYPE", value_parser = PossibleValuesParser::new(Deployment::VARIANTS))]
    pub deployment: Option<String>,
    /// Such as 1.34 or 3.11. Default: the newest
    #[arg(long)]
    pub release: Option<String>,
    /// The masters, which also run etcd: one, three or five (repeatable)
    #[arg(long = "master", value_name = "HOST", value_delimiter = ',')]
    pub masters: Vec<String>,
    /// The other nodes (repeatable)
    #[arg(long = "node", value_name = "HOST", value_delimiter = ',')]
    pub nodes: Vec<String>,
    /// The host that balances the API, for several masters
    #[arg(long, value_name = "HOST")]
    pub lb: Option<String>,
    /// The domain of applications' names
    #[arg(long)]
    pub domain: Option<String>,
    /// The new file, or - for standard output
    #[arg(long, default_value = "hosts", value_name = "FILE")]
    pub out: PathBuf,
}

#[derive(Args)]
pub struct Person {
    /// Issue a certificate for this user of the cluster
    #[arg(id = "person", long = "user", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub name: Option<String>,
    /// A group that the user is in (repeatable)
    #[arg(long = "group", value_name = "GROUP", requires = "person", value_parser = NonEmptyStringValueParser::new())]
    pub groups: Vec<String>,
    /// How long the certificate holds. It cannot be revoked sooner
    #[arg(long, default_value = "30", requires = "person")]
    pub days: NonZeroU16,
}

#[derive(Args, Clone, Copy, Default)]
pub struct Adopt {
    /// Take over a cluster that openshift-ansible installed
    #[arg(long)]
    pub adopt: bool,
}

#[derive(Args, Clone, Copy, Default)]
pub struct Consent {
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Turns {
    /// Only these hosts, as an Ansible pattern
    #[arg(long, short, value_name = "PATTERN")]
    pub limit: Option<String>,
    /// How many nodes go at once: a number, or a share such as 25%. Default: a tenth, up to 20
    #[arg(long, value_name = "N")]
    batch: Option<Batch>,
    /// How long pods and their disruption budgets may hold up each node
    #[arg(long, default_value = "300", value_name = "SECONDS")]
    drain_timeout: u32,
    #[command(flatten)]
    pub consent: Consent,
}

impl Turns {
    pub fn pace(&self) -> Pace {
        Pace { batch: self.batch, drain_seconds: self.drain_timeout }
    }
}

#[derive(Args, Default)]
pub struct Plan {
    #[command(flatten)]
    pub scope: Scope,
    /// Show how files and objects would change
    #[arg(long, short = 'D')]
    pub diff: bool,
    /// Exit with 10 if there are changes
    #[arg(long)]
    pub exit_code: bool,
    /// Assume bare hosts, and connect to none
    #[arg(long)]
    pub offline: bool,
    /// Write the desired files and objects to this new or empty folder, secrets redacted
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print the graph of steps in place of the changes
    #[arg(long, value_name = "NOTATION", conflicts_with_all = ["diff", "exit_code", "out"])]
    pub graph: Option<Notation>,
    /// Save the plan for `apply --plan`, without secrets
    #[arg(long, value_name = "FILE", conflicts_with_all = ["offline", "graph"])]
    pub save: Option<PathBuf>,
}

#[derive(Args, Clone, Default)]
pub struct Scope {
    /// Only this phase (repeatable)
    #[arg(long = "phase", value_name = "PHASE", value_delimiter = ',', value_parser = phase_names())]
    pub phases: Vec<String>,
    /// This phase and those after it
    #[arg(long, value_name = "PHASE", conflicts_with = "phases", value_parser = phase_names())]
    pub from: Option<String>,
    /// Only these hosts, as an Ansible pattern
    #[arg(long, short, value_name = "PATTERN")]
    pub limit: Option<String>,
}

impl From<Scope> for Selection {
    fn from(Scope { phases, from, limit }: Scope) -> Self {
        Self { phases, from, limit, ..Self::default() }
    }
}

fn phase_names() -> PossibleValuesParser {
    PossibleValuesParser::new(phases::PHASES.iter().map(|phase| phase.name))
}

/// As in Ansible.
#[derive(Args)]
#[command(next_help_heading = "Inventory, connection and output")]
pub struct Options {
    /// An inventory: a file, a folder or a program (repeatable). Default: that of ansible.cfg, or /etc/ansible/hosts
    #[arg(long, short, global = true, value_name = "FILE")]
    pub inventory: Vec<PathBuf>,
    /// Variables that outrank the inventory's: KEY=VALUE, JSON, YAML or @FILE
    #[arg(long, short, global = true, value_name = "VARS")]
    pub extra_vars: Vec<String>,
    /// The SSH user, unless the inventory names one
    #[arg(long, short, global = true)]
    pub user: Option<String>,
    /// Use sudo, which a user other than root does anyway
    #[arg(long = "become", short = 'b', global = true)]
    pub use_sudo: bool,
    /// Ask for the SSH password
    #[arg(long, short = 'k', global = true)]
    pub ask_pass: bool,
    /// Ask for the password for sudo
    #[arg(long, short = 'K', global = true, alias = "ask-sudo-pass")]
    pub ask_become_pass: bool,
    /// Ask for the vault's password
    #[arg(long, global = true, alias = "ask-vault-password")]
    pub ask_vault_pass: bool,
    /// A file that holds a vault's password, or a program that prints it (repeatable)
    #[arg(long, global = true, alias = "vault-pass-file", value_name = "FILE")]
    pub vault_password_file: Vec<PathBuf>,
    /// The same as [LABEL@]FILE, or [LABEL@]prompt to be asked (repeatable)
    #[arg(long, global = true, value_name = "ID")]
    pub vault_id: Vec<VaultId>,
    /// The SSH key, unless the inventory names one
    #[arg(long, global = true, alias = "key-file", value_name = "FILE")]
    pub private_key: Option<PathBuf>,
    /// More arguments for ssh, unless the inventory has some
    #[arg(long, global = true, allow_hyphen_values = true, value_name = "ARGS")]
    pub ssh_common_args: Option<String>,
    /// How many hosts may be asked, or steps may work, at once. Default: that of ansible.cfg, or 50
    #[arg(long, short, global = true)]
    pub forks: Option<NonZeroUsize>,
    /// Show what is taken from ansible.cfg, and every command as it ends
    #[arg(long, short, global = true, action = ArgAction::Count)]
    pub verbose: u8,
    /// Text for people, or JSON for programs
    #[arg(long, global = true, default_value = "text", value_name = "FORMAT")]
    pub output: Format,
}

impl Options {
    /// Whether `-i` or the environment names an inventory.
    pub fn names_inventory(&self) -> bool {
        !self.inventory.is_empty() || std::env::var_os("ANSIBLE_INVENTORY").is_some()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Notation {
    Dot,
    Mermaid,
}

/// clap keeps a repeated option from only one side of a command's name, so the names go first.
pub fn names_first(mut words: Vec<OsString>) -> Vec<OsString> {
    let root = Cli::command();
    let options = Options::augment_args(clap::Command::default()).no_binary_name(true);
    let options = options.args_override_self(true);
    let (mut command, mut rest) = (&root, words.get_mut(1..).unwrap_or_default());
    while let Some((at, named)) = rest.iter().enumerate().find_map(|(at, word)| {
        let named = command.find_subcommand(word)?;
        options.clone().try_get_matches_from(&rest[..at]).is_ok().then_some((at, named))
    }) {
        rest[..=at].rotate_right(1);
        (command, rest) = (named, &mut rest[1..]);
    }
    words
}
