//! The backup from before an upgrade, and how to go back to it.

use cluster::{Finding, Product, Release, Version};
use distros::Context;
use engine::{Step, StepName};
use phases::etcd;
use resources::{Action, Name, etcd::Occasion, system::Task};

use super::PHASE;
use crate::{Given, Refusal, backup};

const BACKUP: StepName = StepName::new(PHASE, "backup");

/// The step, and the note that says how to go back to it. A master's backup has the CAs too.
pub(super) fn back_up(
    &Given { spec, live, now, .. }: &Given,
    context: &Context,
    installed: &'static Release,
    from: Version,
) -> Result<(Step, Finding), Refusal> {
    let member = spec
        .etcd_members()
        .min_by_key(|it| !it.roles.master)
        .ok_or(Refusal::Internal("etcd has no member".into()))?;
    let mut backup = etcd::backups::on(context, member, Occasion::BeforeUpgrade);
    // The inventory of 3.10 no longer says that a host is containerized.
    let is_in_container = live.file(member, live::services::ETCD_CONTAINER).is_some();
    let running = if is_in_container { spec } else { &spec.at(installed, from) };
    backup.tool = backup::installed_tool(running, member, live);
    backup.release = installed.to_string();
    let path = Occasion::BeforeUpgrade.path(now);
    let task =
        Task::always(Name::new("backup", &path), Action::Create, "", backup.script(Some(now)));
    let message = match installed.units().is_some() && spec.layout().static_pods {
        true => {
            "a master that has begun its move to static pods is not put back; only the backup leads back"
        }
        false => {
            "a master that fails its turn is put back. Once etcd or the API has moved to another minor release, only the backup leads back"
        }
    };
    let first = match installed.product {
        Product::Kubernetes => format!("set {}={from}", installed.product.naming()),
        Product::OpenShift => format!("go back to your inventory of {from}"),
    };
    let help = format!("{first}, and run `install etcd restore {}:{path}`", member.name);
    Ok((Step::on(&member.name, BACKUP).with(task), Finding::note(PHASE, message).help(help)))
}
