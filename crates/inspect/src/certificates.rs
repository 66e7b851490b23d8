//! `certs check`.

use cluster::{Cluster, Finding};
use engine::Outcome;
use futures::future::{join_all, try_join_all};
use host::HostName;
use jiff::Timestamp;
use resources::{
    Error, Health, Probe,
    api::{certified_fields, items},
    system::certified_files,
};
use runner::{Access, Input, Report, Session, plural};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Expiry {
    Ok,
    Due,
    Expired,
}

#[derive(Serialize)]
struct Row {
    /// `None` for a Secret.
    host: Option<HostName>,
    place: String,
    subject: String,
    is_ca: bool,
    not_after: Timestamp,
    days_left: i64,
    status: Expiry,
    /// Whether it is so close to expiry that it should already have been renewed.
    #[serde(skip)]
    is_near_end: bool,
}

#[derive(Serialize)]
pub struct Listing {
    /// Sorted by expiry, soonest first.
    certificates: Vec<Row>,
    /// What could not be read, and why.
    pub unread: Vec<String>,
}

/// A certificate with fewer than `days` left is due.
pub async fn check(input: &Input, days: u16, report: &dyn Report) -> Result<Listing, Outcome> {
    let session = input.connect(Access::default(), report).await?;
    let cluster = session.unproven_cluster(&input.settled(&session)?)?;
    let api = session.with_api(&cluster, &session.live(&cluster).await?).and_then(|it| it.cluster);
    let listing = Listing::read(&session, &cluster, api.as_ref(), days).await;
    if listing.certificates.is_empty() {
        return Err(report.fail(
            Finding::error("certificates", "the hosts hold no certificate")
                .help("run `install apply` first"),
        ));
    }
    Ok(listing)
}

impl Listing {
    pub async fn read(
        session: &Session<'_>,
        cluster: &Cluster,
        api: Option<&Probe>,
        days: u16,
    ) -> Self {
        let places = phases::certificates::certificate_places(cluster);
        let of_host = async |host: &cluster::Host| {
            let files = match session.probe(&host.name) {
                Some(probe) => certified_files(&places, &probe).await,
                None => Ok(Vec::new()),
            };
            (
                Some(host.name.clone()),
                files.map(|it| it.into_iter().map(|(path, entry)| (path, entry.content)).collect()),
            )
        };
        let (mut sources, secrets) =
            tokio::join!(join_all(cluster.hosts.iter().map(of_host)), secrets(cluster, api));
        sources.push((None, secrets));
        let (now, mut listing) =
            (Timestamp::now(), Self { certificates: Vec::new(), unread: Vec::new() });
        let absent = session.absent(&cluster.config);
        listing.unread.extend(absent.map(|host| format!("{host}: it is unreachable")));
        for (host, source) in sources {
            match source {
                Ok(files) => files.iter().for_each(|(place, content)| {
                    listing.add(host.as_ref(), place, content, (now, days))
                }),
                Err(error) => listing.unread.push(format!(
                    "{}: {error}",
                    host.as_ref().map_or("the Secrets", HostName::as_str)
                )),
            }
        }
        listing.certificates.sort_by_key(|row| row.not_after);
        listing
    }

    pub fn worst(&self) -> Expiry {
        self.certificates.first().map_or(Expiry::Ok, |row| row.status)
    }

    /// Whether any of the cluster's own certificates is near its end.
    pub fn health(&self) -> Health {
        let mut near = self.certificates.iter().filter(|row| row.is_near_end);
        match (near.next(), self.unread.first()) {
            (Some(Row { host, place, not_after, status, .. }), _) => {
                let host = host.as_ref().map(|host| format!(" on {host}")).unwrap_or_default();
                let verb = if *status == Expiry::Expired { "expired" } else { "expires" };
                let more = near.count();
                Health::Down(format!(
                    "{place}{host} {verb} at {not_after}, with {more} more near their end; see `install certs check`"
                ))
            }
            (None, Some(unread)) => Health::Unknown(Error::verdict(unread)),
            (None, None) => Health::Up,
        }
    }

    fn add(
        &mut self,
        host: Option<&HostName>,
        place: &str,
        content: &[u8],
        (now, days): (Timestamp, u16),
    ) {
        let found = pki::certificates_in(content);
        for (index, certificate) in found.iter().enumerate() {
            // A kubeconfig repeats its CA for each name of the cluster.
            if found.iter().take(index).any(|earlier| earlier.same_as(certificate)) {
                continue;
            }
            let not_after = certificate.not_after();
            let days_left = not_after.duration_since(now).as_secs().div_euclid(86_400);
            let status = match days_left {
                _ if not_after <= now => Expiry::Expired,
                left if left < days.into() => Expiry::Due,
                _ => Expiry::Ok,
            };
            // A kubelet rotates its certificate by 90% of its lifetime, so it is late only at 95%.
            let share = if place.ends_with("-current.pem") { 20 } else { 3 };
            let notice = not_after.duration_since(certificate.not_before()) / share;
            let is_near_end = status != Expiry::Ok
                && not_after.duration_since(now) < notice
                && !is_a_users(place);
            let (subject, is_ca) =
                (certificate.subject().common_name.clone(), certificate.can_sign());
            self.certificates.push(Row {
                host: host.cloned(),
                place: place.into(),
                subject,
                is_ca,
                not_after,
                days_left,
                status,
                is_near_end,
            });
        }
    }

    pub fn table(&self, days: u16) -> String {
        let rows = || self.certificates.iter();
        let host = |row: &Row| row.host.as_ref().map_or("-", HostName::as_str).to_owned();
        let hosts = rows().map(|row| host(row).len()).max().unwrap_or_default().max(4);
        let places = rows().map(|row| row.place.len()).max().unwrap_or_default();
        let mut text = format!("STATUS    DAYS  {:hosts$}  {:places$}  SUBJECT\n", "HOST", "PLACE");
        for row in rows() {
            let (subject, kind) =
                (row.subject.escape_debug(), if row.is_ca { " (CA)" } else { "" });
            text += &format!(
                "{:8}{:6}  {:hosts$}  {:places$}  {subject}{kind}\n",
                row.status,
                row.days_left,
                host(row),
                row.place
            );
        }
        let count = |status| rows().filter(|row| row.status == status).count();
        text += &format!(
            "\n{}: {} expired, {} due within {}.\n",
            plural(rows().len(), "certificate"),
            count(Expiry::Expired),
            count(Expiry::Due),
            plural(days.into(), "day")
        );
        text.extend(self.unread.iter().map(|what| format!("Not read: {what}\n")));
        let unready = || rows().filter(|row| row.status != Expiry::Ok);
        let flag = if unready().any(|row| row.is_ca) {
            " --ca"
        } else if days > pki::RENEWAL_DAYS {
            " --all"
        } else {
            ""
        };
        text.extend(unready().next().map(|_| {
            format!("To renew those of the cluster's own CAs: install certs renew{flag}\n")
        }));
        text
    }
}

/// In `default`, the routers' and the registry's Secrets cannot be told from users' Secrets. Their
/// certificates are still checked, through the copies on the masters.
fn is_a_users(place: &str) -> bool {
    place.starts_with("secret default/")
}

async fn secrets(
    cluster: &Cluster,
    api: Option<&Probe>,
) -> resources::Result<Vec<(String, Vec<u8>)>> {
    let Some(api) = api else { return Ok(Vec::new()) };
    let paths = phases::certificates::secret_collections(cluster);
    let lists = try_join_all(paths.iter().map(|path| api.get_or_null(path))).await?;
    let (mut fields, all) = (Vec::new(), lists.iter().flat_map(items));
    // Service account tokens hold only copies of the CAs.
    for secret in all.filter(|it| it["type"] != "kubernetes.io/service-account-token") {
        let name = format!("secret {}", resources::api::full_name(secret));
        let named = |(pointer, content): (String, _)| {
            (format!("{name} {}", pointer.trim_start_matches("/data/")), content)
        };
        fields.extend(certified_fields(secret).into_iter().map(named));
    }
    Ok(fields)
}
