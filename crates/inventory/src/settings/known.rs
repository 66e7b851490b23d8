//! The settings that are read, under their names in Ansible 2.9 and since. The first name wins.

use std::marker::PhantomData;
use std::num::{NonZeroU16, NonZeroUsize};
use std::path::PathBuf;

use regex::Regex;

use super::{Arguments, Setting};
use crate::{HashBehaviour, VaultId};

macro_rules! settings {
    ($($name:ident: $kind:ty = $([$section:ident] $key:ident),+; $($variable:ident),*;)*) => {
        $(pub const $name: Setting<$kind> = Setting {
            keys: &[$((stringify!($section), stringify!($key))),+],
            variables: &[$(stringify!($variable)),*],
            kind: PhantomData,
        };)*

        /// Every variable of the environment that is read.
        pub const VARIABLES: &[&str] = &[super::CONFIG, $($(stringify!($variable),)*)*];
    };
}

settings! {
    INVENTORY: Vec<PathBuf> = [defaults] inventory, [defaults] hostfile; ANSIBLE_INVENTORY;
    IGNORED_ENDINGS: Vec<String> =
        [inventory] ignore_extensions, [defaults] inventory_ignore_extensions;
        ANSIBLE_INVENTORY_IGNORE;
    IGNORED_PATTERNS: Vec<Regex> =
        [inventory] ignore_patterns, [defaults] inventory_ignore_patterns;
        ANSIBLE_INVENTORY_IGNORE_REGEX;
    HASH_BEHAVIOUR: HashBehaviour = [defaults] hash_behaviour; ANSIBLE_HASH_BEHAVIOUR;

    ASK_VAULT_PASS: bool = [defaults] ask_vault_pass; ANSIBLE_ASK_VAULT_PASS;
    VAULT_PASSWORD_FILE: PathBuf = [defaults] vault_password_file; ANSIBLE_VAULT_PASSWORD_FILE;
    VAULT_IDS: Vec<VaultId> = [defaults] vault_identity_list; ANSIBLE_VAULT_IDENTITY_LIST;

    USER: String = [defaults] remote_user; ANSIBLE_REMOTE_USER;
    PORT: NonZeroU16 = [defaults] remote_port; ANSIBLE_REMOTE_PORT;
    PRIVATE_KEY: PathBuf = [defaults] private_key_file; ANSIBLE_PRIVATE_KEY_FILE;
    ASK_PASS: bool = [defaults] ask_pass; ANSIBLE_ASK_PASS;
    FORKS: NonZeroUsize = [defaults] forks; ANSIBLE_FORKS;
    TIMEOUT: NonZeroU16 =
        [ssh_connection] timeout, [defaults] timeout; ANSIBLE_SSH_TIMEOUT, ANSIBLE_TIMEOUT;
    HOST_KEY_CHECKING: bool =
        [ssh_connection] host_key_checking, [defaults] host_key_checking;
        ANSIBLE_SSH_HOST_KEY_CHECKING, ANSIBLE_HOST_KEY_CHECKING;
    SSH_ARGS: Arguments = [ssh_connection] ssh_args; ANSIBLE_SSH_ARGS;
    SSH_COMMON_ARGS: Arguments = [ssh_connection] ssh_common_args; ANSIBLE_SSH_COMMON_ARGS;
    SSH_EXTRA_ARGS: Arguments = [ssh_connection] ssh_extra_args; ANSIBLE_SSH_EXTRA_ARGS;
    SSH_PROGRAM: String = [ssh_connection] ssh_executable; ANSIBLE_SSH_EXECUTABLE;
    TRANSPORT: String = [defaults] transport; ANSIBLE_TRANSPORT;

    BECOME_METHOD: String = [privilege_escalation] become_method; ANSIBLE_BECOME_METHOD;
    BECOME_USER: String = [privilege_escalation] become_user; ANSIBLE_BECOME_USER;
    BECOME_PROGRAM: String =
        [sudo_become_plugin] executable, [privilege_escalation] become_exe;
        ANSIBLE_SUDO_EXE, ANSIBLE_BECOME_EXE;
    ASK_BECOME_PASS: bool =
        [privilege_escalation] become_ask_pass, [defaults] ask_sudo_pass; ANSIBLE_BECOME_ASK_PASS;
}
