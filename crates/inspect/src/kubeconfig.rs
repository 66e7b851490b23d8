//! `kubeconfig`.

use cluster::Finding;
use engine::Outcome;
use jiff::Timestamp;
use runner::{Access, Input, Report};
use trust::Admin;

/// For a `person`, it has a new certificate that holds for so many days.
pub async fn kubeconfig(
    input: &Input,
    person: Option<(pki::Subject, u32)>,
    report: &dyn Report,
) -> Result<String, Outcome> {
    let session = input.connect_to_control_plane(Access::default(), report).await?;
    let cluster = session.partial_cluster(&input.settled(&session)?)?;
    let keys = operations::desired::keys(&cluster, Timestamp::UNIX_EPOCH);
    let live = session.live(&cluster).await?;
    let Some(admin) = Admin::installed(&cluster, &keys, &live) else {
        let finding =
            Finding::error("kubeconfig", "the masters hold no administrator's certificate");
        return Err(report.fail(finding.help("run `install apply` first")));
    };
    let holder = match person {
        Some((subject, days)) => {
            admin.for_person((&cluster, &keys, &live), subject, days, Timestamp::now())
        }
        None => Ok(admin),
    };
    holder
        .and_then(|it| it.kubeconfig(&cluster))
        .map_err(|error| report.fail(Finding::error("kubeconfig", error.to_string())))
}
