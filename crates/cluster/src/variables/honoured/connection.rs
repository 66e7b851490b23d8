//! How hosts are reached.

use std::num::NonZeroU16;

use secret::Secret;

use crate::variables::*;

variables! {
    /// `ssh`, or `local` for the machine that runs the installer.
    CONNECTION: Word = "ansible_connection";
    /// The address to connect to. Default: the host's name in the inventory.
    HOST: Word = "ansible_host" | "ansible_ssh_host";
    /// The SSH port.
    PORT: NonZeroU16 = "ansible_port" | "ansible_ssh_port";
    /// The SSH user.
    USER: Word = "ansible_user" | "ansible_ssh_user";
    /// The SSH key.
    PRIVATE_KEY: String = "ansible_ssh_private_key_file" | "ansible_private_key_file";
    /// More arguments for ssh, such as `-J` or `-F`.
    SSH_COMMON_ARGS: String = "ansible_ssh_common_args";
    /// More arguments for ssh.
    SSH_EXTRA_ARGS: String = "ansible_ssh_extra_args";
    /// Whether a user other than root uses sudo. Default: true.
    BECOME: bool = "ansible_become" | "ansible_sudo";
    /// The password for SSH, unless a key is enough.
    PASSWORD: Secret = "ansible_password" | "ansible_ssh_pass" | "ansible_ssh_password";
    /// Arguments for ssh that outrank the others, as in Ansible. Its options for sharing a connection are ignored.
    SSH_ARGS: String = "ansible_ssh_args";
    /// Seconds to wait for a connection. Default: 15.
    TIMEOUT: NonZeroU16 = "ansible_ssh_timeout" | "ansible_timeout";
    /// False accepts any host key. Default: as your SSH configuration says.
    HOST_KEY_CHECKING: bool = "ansible_host_key_checking" | "ansible_ssh_host_key_checking";
    /// The password for sudo.
    BECOME_PASSWORD: Secret = "ansible_become_password" | "ansible_become_pass" | "ansible_sudo_pass";
    /// How to become root. No other way than the default is supported. Default: sudo.
    BECOME_METHOD: Word = "ansible_become_method";
    /// Whom to become. No other user than the default is supported. Default: root.
    BECOME_USER: Word = "ansible_become_user" | "ansible_sudo_user";
    /// The path of sudo, or of a program with the same options. Default: sudo.
    BECOME_PROGRAM: Word = "ansible_become_exe" | "ansible_sudo_exe";
}
