//! `kubeconfig`.

use cluster::Finding;
use engine::Outcome;
use jiff::Timestamp;
use runner::{Access, Input, Report};
use trust::Admin;

pub async fn kubeconfig(input: &Input, report: &dyn Report) -> Result<String, Outcome> {
    let session = input.connect_to_control_plane(Access::default(), report).await?;
    let cluster = session.partial_cluster(&input.settled(&session)?)?;
    let keys = operations::desired::keys(&cluster, Timestamp::UNIX_EPOCH);
    let Some(admin) = Admin::installed(&cluster, &keys, &session.live(&cluster).await?) else {
        let finding =
            Finding::error("kubeconfig", "the masters hold no administrator's certificate");
        return Err(report.fail(finding.help("run `install apply` first")));
    };
    admin
        .kubeconfig(&cluster)
        .map_err(|error| report.fail(Finding::error("kubeconfig", error.to_string())))
}
