//! The commands that write a file which only its owner may read.

use std::{
    fmt::Display,
    fs::File,
    io::Write as _,
    path::{Path, PathBuf},
};

use cluster::Finding;
use engine::Outcome;
use flate2::{Compression, write::GzEncoder};
use jiff::Timestamp;
use runner::{Archive, Report, backup::Recipient, plural};
use serde_json::json;

use crate::{
    cli::{Format, Options, Person},
    input,
    private_file::Destination,
};

fn unwritable(id: &'static str, destination: &Destination, error: impl Display) -> Finding {
    Finding::error(id, format!("cannot write {destination}: {error}"))
}

pub async fn kubeconfig(
    options: &Options,
    out: Option<&Path>,
    Person { name, groups, days }: Person,
    report: &dyn Report,
) -> Result<(), Outcome> {
    let destination = Destination::of_text(out);
    let unwritable = |error| unwritable("kubeconfig", &destination, error);
    let input = input::load(options, true, report)?;
    destination.check().map_err(|error| report.refuse([unwritable(error)]))?;
    let subject = name.map(|name| pki::Subject::new(name, groups.iter().map(String::as_str)));
    let person = subject.map(|subject| (subject, days.get().into()));
    let kubeconfig = inspect::kubeconfig(&input, person, report).await?;
    destination
        .write(|mut file| file.write_all(kubeconfig.as_bytes()))
        .map_err(|error| report.fail(unwritable(error)))
}

pub async fn backup(
    options: &Options,
    file: &Path,
    recipients: &[Recipient],
    report: &dyn Report,
) -> Result<(), Outcome> {
    let destination = Destination::of_archive(file);
    let unwritable = |error| unwritable("backup", &destination, error);
    let input = input::load(options, true, report)?;
    destination.check_binary().map_err(|error| report.refuse([unwritable(error)]))?;
    let backup = runner::backup::take(&input, report).await?;
    let written = match recipients {
        [] => destination.write_verified(
            |file| runner::backup::write(&backup, file),
            |draft| runner::backup::read(File::open(draft)?).map(drop),
        ),
        // Without an identity the file cannot be read back, so it is verified before it is encrypted.
        _ => destination.write(|file| {
            let mut plain = Vec::new();
            runner::backup::write(&backup, &mut plain)?;
            runner::backup::read(&plain[..])?;
            runner::backup::encrypt(&plain, recipients, file)
        }),
    };
    written.map_err(|error| report.fail(unwritable(error)))?;
    let (bytes, files) = (backup.snapshot_bytes, Vec::from_iter(backup.files.keys()));
    destination.tell(match options.output {
        Format::Json => format!("{}\n", json!({ "file": file.to_string_lossy(), "snapshot_bytes": bytes, "files": files })),
        Format::Text => format!("Wrote and verified {destination}: a snapshot of {} KiB, and {} files of CAs and secrets.\n", bytes >> 10, files.len()),
    });
    Ok(())
}

pub async fn gather(
    options: &Options,
    file: Option<PathBuf>,
    report: &dyn Report,
) -> Result<(), Outcome> {
    let folder = format!("install-gather-{}", Timestamp::now().strftime("%Y%m%dT%H%M%SZ"));
    let file = file.unwrap_or_else(|| format!("{folder}.tar.gz").into());
    let destination = Destination::of_archive(&file);
    let unwritable = |error| unwritable("gather", &destination, error);
    let input = input::load(options, true, report)?;
    destination.check_binary().map_err(|error| report.refuse([unwritable(error)]))?;
    let (entries, absent) = inspect::gather::gather(&input, report).await?;
    let fill = |file: &File| {
        let mut archive = Archive::new(GzEncoder::new(file, Compression::default()));
        for (name, text) in &entries {
            archive.add(&format!("{folder}/{name}"), text.as_bytes())?;
        }
        archive.finish()?.finish().map(drop)
    };
    destination.write(fill).map_err(|error| report.fail(unwritable(error)))?;
    destination.tell(match options.output {
        Format::Json => format!("{}\n", json!({ "file": file.to_string_lossy(), "files": entries.len(), "unreachable": absent })),
        Format::Text => format!("Wrote {destination}, with {}. Read it before you share it: it names your hosts, projects and users.\n", plural(entries.len(), "file")),
    });
    Ok(())
}
