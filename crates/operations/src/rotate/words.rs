//! What the operator is told of each rotation.

use cluster::{
    Cluster, Finding,
    Product::{Kubernetes, OpenShift},
};
use live::{Rotated, Rotation};
use trust::rotation::ROTATE;

pub(super) struct Words {
    pub(super) question: &'static str,
    interruptions: &'static str,
}

pub(super) fn of(rotated: Rotated, spec: &Cluster) -> Words {
    let product = spec.config.release.product;
    let question = match (rotated, product) {
        (Rotated::Ca, _) => {
            "The CAs will be replaced, and every kubeconfig that was handed out will stop working."
        }
        (Rotated::ServiceAccounts, _) => {
            "The key of service accounts will be replaced, and every token that was handed out will stop working."
        }
        (Rotated::Encryption, _) => "Every Secret will be encrypted with a new key.",
        (Rotated::Passwords, Kubernetes) => "The registry's password will be replaced.",
        (Rotated::Passwords, OpenShift) => {
            "The session secrets and the components' passwords will be replaced, and every user logged out."
        }
    };
    let interruptions = match (rotated, product) {
        (Rotated::Ca, Kubernetes) => {
            "the servers restart in turns in each, and the pods are replaced in the first and the last"
        }
        (Rotated::Ca, OpenShift) => {
            "the servers restart in turns in each, the pods are replaced in the first and the last, and those with a Service's or a node's certificate in the second too"
        }
        (Rotated::ServiceAccounts, Kubernetes) => {
            "the API servers restart in turns in each; in the second the controllers and the kubelets do too, and the pods are replaced"
        }
        (Rotated::ServiceAccounts, OpenShift) => {
            "the API servers restart in turns in the first and the last; in the second the controllers do, and the pods are replaced"
        }
        (Rotated::Encryption, _) => {
            "the API servers restart in turns in each, and the Secrets are written again in the second"
        }
        (Rotated::Passwords, Kubernetes) => "the registry restarts",
        (Rotated::Passwords, OpenShift) => {
            "the API servers restart in turns, and then the components"
        }
    };
    Words { question, interruptions }
}

impl Words {
    /// Only the first round's changes can be listed, since each of the others starts from the last.
    pub(super) fn itinerary(&self, rotation: &Rotation) -> Finding {
        let round = match rotation.of {
            Rotated::Passwords => String::new(),
            _ => format!("this is round {} of 3; ", rotation.round as usize + 1),
        };
        Finding::note(ROTATE, round + self.interruptions)
    }
}

pub(super) fn afterwards(rotated: Rotated, spec: &Cluster) -> Option<Finding> {
    let has_own_sessions = !spec.config.api.master.oauth.session_secrets.is_empty();
    let (message, help) = match (rotated, spec.config.release.product) {
        (Rotated::Ca, Kubernetes) => (
            "the old kubeconfigs are refused, and the registry has a new password",
            "`install kubeconfig` prints a new one",
        ),
        (Rotated::Ca, OpenShift) => (
            "the old kubeconfigs are refused, but for the tokens of users who logged in",
            "`install kubeconfig` prints a new one, and `install rotate passwords` ends the logins",
        ),
        (Rotated::ServiceAccounts, _) => {
            ("the old tokens are refused", "give a new one to each client outside the cluster")
        }
        (Rotated::Encryption, _) => return None,
        (Rotated::Passwords, Kubernetes) => {
            ("the registry's old password is refused", "the new one is in the Secret registry-push")
        }
        (Rotated::Passwords, OpenShift) if has_own_sessions => (
            "every user is logged out, but the session secrets are the inventory's and have stayed",
            "change them there, and run this again",
        ),
        (Rotated::Passwords, OpenShift) => (
            "every user is logged out",
            "users' own passwords are the identity provider's to change",
        ),
    };
    Some(Finding::note(ROTATE, message).help(help))
}
