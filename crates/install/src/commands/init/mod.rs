//! `init`: a first inventory, which is written only if it passes `check --offline`.

mod answers;
mod text;

use std::io::Write as _;

use cluster::{Finding, Login};
use engine::Outcome;
use inventory::Inventory;
use runner::{Input, Report, offline};

use self::answers::Answers;
use crate::{
    cli::{Init, Options},
    handover,
    private_file::Destination,
};

pub async fn init(options: &Options, given: Init, report: &dyn Report) -> Result<(), Outcome> {
    let (file, name) = (Destination::of_archive(&given.out), given.out.display().to_string());
    let unwritable = |error| Finding::error("init", format!("cannot write {file}: {error}"));
    file.check().map_err(|error| report.refuse([unwritable(error)]))?;
    let answers = Answers::new(given, options.user.clone()).map_err(|it| report.refuse([*it]))?;
    let text = text::inventory(&answers);

    let inventory = Inventory::parse(&name, &text)
        .map_err(|errors| report.refuse(errors.into_iter().map(Finding::from)))?;
    offline::rehearse(Input::new(inventory, Login::default(), 1, false, report)?, report).await?;
    file.write(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| report.fail(unwritable(error)))?;
    if matches!(file, Destination::New(_)) {
        let (program, name) = (handover::own_name(), host::quote(&name));
        file.tell(format!("Wrote {file}. Next: {program} plan -i {name}\n"));
    }
    Ok(())
}
