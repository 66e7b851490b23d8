//! From a request to a cluster that has been changed.

use std::{io, path::PathBuf};

use cluster::{Config, Finding, Host};
use engine::{Gates, Mode, Outcome, StepName, Summary};
use futures::future::try_join_all;
use jiff::Timestamp;
use live::{Files, Live, marks};
use operations::{Backup, Command, Given, Request, Selected};
use resources::{
    Error,
    system::{
        Cache, FoundAs, {self},
    },
};

use crate::{
    Access, Input, Prepared, Report, SavedPlan, Session, backup, health_check,
    journal::{Journal, Record},
    leaver, patch, requirements,
    session::SECRETS,
    unfinished::Unfinished,
};

const RECORD: StepName = StepName::new(phases::INITIALIZE, "record the run");

pub struct Runner<'a> {
    pub(crate) input: &'a Input,
    pub(crate) report: &'a dyn Report,
    pub(crate) journal: Journal,
    record: Record,
    /// Whether this run is in the journal. A command that asks is saved only once confirmed.
    is_recorded: bool,
    /// The earlier run that this one resumes.
    pub(crate) continues: Option<Record>,
    /// Whether every stage has succeeded, and the masters no longer list the run.
    is_complete: bool,
}

/// A run's connected hosts, with its configuration, selection and backup.
struct Opened<'a> {
    session: Session<'a>,
    config: Config,
    selected: Selected,
    backup: Option<Backup>,
    is_preview: bool,
}

impl<'a> Runner<'a> {
    pub fn new(input: &'a Input, report: &'a dyn Report) -> Self {
        let (journal, record) = (Journal::of(&input.config), Record::new(Request::default()));
        Self {
            input,
            report,
            journal,
            record,
            is_recorded: false,
            continues: None,
            is_complete: false,
        }
    }

    pub fn log_path(&self) -> io::Result<PathBuf> {
        self.journal.log_path(&self.record)
    }

    /// Takes no lock, so that what it returns cannot change a host.
    pub async fn plan(&mut self, request: Request) -> Result<Prepared, Outcome> {
        self.record.request = request;
        let opened = self.open(self.select()?, true).await?;
        self.prepare(&opened).await
    }

    /// While the hosts are locked, a plan that was `reviewed` is held against them, and `consent`
    /// is asked for if the command needs it.
    pub async fn perform(
        &mut self,
        request: Request,
        reviewed: Option<&SavedPlan>,
        consent: impl AsyncFnOnce(&Prepared) -> Result<(), Outcome>,
    ) -> Result<(), Outcome> {
        self.record.request = request;
        let (selected, asks) = (self.select()?, self.record.request.needs_consent());
        if !asks && !self.leaves_nothing() && reviewed.is_none() {
            self.save();
        }
        let mut opened = self.open(selected, false).await?;
        if let Some(reviewed) = reviewed {
            opened.is_preview = true;
            reviewed.verify(self.input, &self.prepare(&opened).await?, self.report).await?;
            opened.is_preview = false;
            self.save();
        }
        self.record.backup_made = opened.backup.as_ref().map(|it| it.made);
        let mut prepared = self.prepare(&opened).await?;
        // A run that was killed after its last step has yet to be taken off the masters' list.
        if prepared.operation.steps().next().is_none() && self.continues.is_none() {
            return Ok(());
        }
        if asks {
            consent(&prepared).await?;
            self.save();
        }
        let mut listed = self.execute(&opened.session, &prepared).await?;
        while let Some(next) = prepared.operation.then.take() {
            // At once, so that `resume` does not repeat the stages that are done.
            self.record.request.command = next;
            self.save();
            self.update(&opened.session, &prepared, listed, Unfinished::begin).await;
            opened.session.survey(&opened.config).await;
            self.require_hosts(&opened.session, &opened.selected)?;
            prepared = self.prepare(&opened).await?;
            listed = self.execute(&opened.session, &prepared).await?;
        }
        // An apply is still owed to a node that was unreachable. A removal is not to be repeated.
        self.is_complete =
            self.report.outcome() == Outcome::Done || self.record.request.needs_consent();
        if self.is_complete {
            self.update(&opened.session, &prepared, listed, Unfinished::finish).await;
        }
        Ok(())
    }

    /// The request, if `resume` would continue it.
    pub fn resumable(&self) -> Option<&Request> {
        (self.is_recorded && !self.is_complete).then_some(&self.record.request)
    }

    pub fn close(mut self, summary: Summary) {
        if !self.is_recorded {
            return;
        }
        // A locked-out run never started, and its record would hide the previous run's.
        if summary.outcome == Outcome::Locked {
            return warn_unless(self.journal.forget(&self.record));
        }
        self.record.summary = Some(summary);
        self.save();
    }

    fn command(&self) -> &Command {
        &self.record.request.command
    }

    fn leaves_nothing(&self) -> bool {
        self.command().runbook().needs().leaves_nothing
    }

    fn select(&self) -> Result<Selected, Outcome> {
        if let Some(finding) = self.command().runbook().objection(&self.input.config) {
            return Err(self.report.refuse([finding]));
        }
        self.input.select(&self.record.request.selection, self.report)
    }

    fn save(&mut self) {
        self.is_recorded = true;
        warn_unless(self.journal.save(&self.record));
    }

    async fn open(&self, selected: Selected, is_preview: bool) -> Result<Opened<'a>, Outcome> {
        let (input, report, needs) = (self.input, self.report, self.command().runbook().needs());
        let source = needs.backup.map(|(file, identity)| backup::Source::new(file, identity));
        let made = self.continues.as_ref().and_then(|it| it.backup_made);
        // A file on this machine is refused, if it must be, before any host is asked.
        let mut backup = source.as_ref().and_then(|it| it.read_here(made, report)).transpose()?;
        // Check that the inventory is valid without the leaving host before connecting.
        needs.leaver.map(|name| input.without(&[name], report)).transpose()?;
        let hosts = input.involved(&selected);
        // A host being removed is often dead, and a plan can do without hosts outside `--limit`.
        let optional = hosts.iter().map(|it| it.name()).filter(|it| {
            needs.leaver == Some(it.as_str()) || (is_preview && !selected.hosts.contains(it))
        });
        let access = Access {
            optional: optional.cloned().collect(),
            holder: (!is_preview).then(|| self.record.holder()),
        };
        let mut session = Session::open(input, &hosts, access, report).await?;
        self.require_hosts(&session, &selected)?;
        if let Some(source) = source.filter(|_| backup.is_none()) {
            backup = Some(source.read_on_host(&session, made).await?);
        }
        let mut config = match needs.leaver {
            Some(name) => leaver::others(&session, input, name)?,
            None => {
                session.stand_in_for_missed(&input.config).await?;
                input.settled(&session)?
            }
        };
        // Bare hosts cannot tell how the cluster began.
        if let Some(backup) = &backup {
            config.network.follow(backup.pod_network());
            config.began_without_defaults = backup.began_without_defaults();
            config.is_from_kubeadm = backup.files.contains_key(&live::marks::ADOPTION.path());
            config.api_of_backup = Some(backup.api.clone());
        }
        Ok(Opened { session, config, selected, backup, is_preview })
    }

    fn require_hosts(&self, session: &Session, selected: &Selected) -> Result<(), Outcome> {
        let is_missing = session.absent(&self.input.config).any(|it| selected.hosts.contains(it));
        if is_missing && self.command().runbook().needs().every_host {
            Err(Outcome::Unreachable)
        } else {
            Ok(())
        }
    }

    /// Verifies that the hosts are this cluster's, reads `Live`, and checks what `make` builds.
    async fn prepare(&self, opened: &Opened<'_>) -> Result<Prepared, Outcome> {
        let Opened { session, config, selected, is_preview, .. } = opened;
        let (report, needs, backup) =
            (self.report, self.command().runbook().needs(), opened.backup.as_ref());
        let spec = session.cluster(config, backup.map_or(&Files::new(), |it| &it.files))?;
        let (spec, offered) = patch::choose(session, spec, needs.packages).await;
        let selected =
            &requirements::narrow(session, &spec, self.command().runbook(), selected).await?;
        let describe = |name| leaver::describe(session, self.input, &spec, name);
        let leaver = needs.leaver.map(describe).transpose()?;
        let (selection, mut gates) = (&self.record.request.selection, None);
        let making = report.step(SECRETS, None, async {
            let live = match leaver {
                Some(leaver) => leaver::read(session, &spec, leaver).await?,
                None => session.read(&spec, false).await?,
            };
            let live = &Live { offered, ..live };
            let leaver = live.leaver.as_ref().and_then(|it| it.host().cloned());
            gates = Some((operations::gates(&spec, live)?, leaver));
            let (spec, is_preview, now) = (&spec, *is_preview, Timestamp::now());
            Ok(self.command().operation(&Given {
                spec,
                live,
                selection,
                selected,
                backup,
                is_preview,
                is_resumed: self.continues.is_some(),
                now,
            }))
        });
        // Only a run that needs no confirmation and is no dry run keeps package metadata.
        let cache = if *is_preview || needs.consent { Cache::Discarded } else { Cache::Kept };
        let mut operation = match needs.skips_checks {
            true => making.await?.map_err(|refusal| report.refusal(refusal))?,
            false => {
                health_check::run(session, &spec, (cache, needs.packages), selected, making).await?
            }
        };
        let (gates, leaver) = gates.ok_or(Outcome::StepFailed)?;
        let gates = operation.batch.into_iter().fold(gates, Gates::in_batches_of);
        let hosts = session.hosts(&spec.config, operation.credentials.take());
        requirements::check(&operation.requirements, &spec, &hosts, report).await?;
        Ok(Prepared { spec, leaver, operation, gates, hosts, forks: self.input.forks })
    }

    /// Runs the stages, once the masters list the run. Returns their list, if they keep one.
    async fn execute(
        &self,
        session: &Session<'_>,
        prepared: &Prepared,
    ) -> Result<Option<Unfinished>, Outcome> {
        let (report, stages) = (self.report, &prepared.operation.stages);
        self.input
            .inventory
            .lookups
            .write_new_passwords()
            .map_err(|it| report.refuse([it.into()]))?;
        let begin = report.step(RECORD, None, async { Ok(self.begin(session, prepared).await?) });
        let (unfinished, mut seen) =
            tokio::join!(begin, async { prepared.precheck(stages.first()?, report).await });
        let (unfinished, before) = (unfinished?, report.setbacks());
        for stage in stages {
            prepared.run(Mode::Apply, stage, report).execute(seen.take()).await;
            if report.setbacks() > before {
                return Err(report.outcome());
            }
        }
        report.findings(prepared.operation.afterwards.clone());
        Ok(unfinished)
    }

    async fn begin(
        &self,
        session: &Session<'_>,
        prepared: &Prepared,
    ) -> resources::Result<Option<Unfinished>> {
        if self.leaves_nothing() {
            return Ok(None);
        }
        let listed = session.unfinished(&prepared.spec.config).await;
        // `resume` chose its run before it held the lock.
        if let (Some(earlier), Ok(list)) = (&self.continues, &listed)
            && self.record.request.needs_consent()
            && !list.runs.iter().any(|it| it.started == earlier.started)
        {
            return Err(Error::verdict("another run has taken the place of the unfinished one"));
        }
        let record = async |listed: resources::Result<Unfinished>| {
            let mut list = listed?;
            list.begin(&self.record);
            list.store(&recorders(session, prepared)).await.map(|()| Some(list))
        };
        claim(session, prepared).await?;
        match record(listed).await {
            // A master's full disk must not keep its host, or the cluster, from being removed.
            Err(error) if !prepared.operation.adds_hosts => {
                let message = format!("`resume` will not know of this run: {error}");
                self.report.finding(Finding::warning("record", message));
                Ok(None)
            }
            recorded => recorded,
        }
    }

    async fn update(
        &self,
        session: &Session<'_>,
        prepared: &Prepared,
        listed: Option<Unfinished>,
        edit: fn(&mut Unfinished, &Record),
    ) {
        let Some(mut list) = listed else { return };
        edit(&mut list, &self.record);
        if let Err(error) = list.store(&recorders(session, prepared)).await {
            let message = format!("the masters' list of unfinished runs is out of date: {error}");
            self.report.finding(Finding::warning("record", message));
        }
    }
}

/// Converging does not need the journal, so failing to write it is only a warning.
fn warn_unless(written: io::Result<()>) {
    if let Err(error) = written {
        tracing::warn!("cannot write the journal: {error}");
    }
}

/// The masters that have a folder for our records.
fn recorders(
    session: &Session,
    Prepared { spec, operation, .. }: &Prepared,
) -> Vec<resources::Actor> {
    let ours = spec.masters().filter(|host| host.survey.managed || operation.adds_hosts);
    ours.filter_map(|host| session.actor(&host.name)).collect()
}

/// Marks hosts as ours before any other change, so our files are not taken for another installer's.
async fn claim(
    session: &Session<'_>,
    Prepared { spec, leaver, operation, .. }: &Prepared,
) -> resources::Result<()> {
    let origin = |Host { survey, .. }: &Host| match survey {
        _ if survey.lost_records => Some(FoundAs::OursWithoutRecords),
        _ if survey.managed || !operation.adds_hosts => None,
        _ if survey.awaits_adoption() => Some(FoundAs::Inherited(&marks::ADOPTED)),
        _ => Some(FoundAs::Bare(&marks::UNVERIFIED)),
    };
    let claim = |host| Some((system::claim(origin(host)?), session.actor(&host.name)?));
    let claims = spec.hosts.iter().chain(leaver).filter_map(claim);
    try_join_all(claims.map(async |(script, actor)| actor.run(script).await)).await.map(drop)
}
