use host::{Words, sh};

use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

/// Turns SELinux booleans on persistently. Those that the host's policy lacks are skipped.
pub struct Booleans(pub &'static [&'static str]);

impl Resource for Booleans {
    /// The booleans that are off. `None` in an offline plan.
    type State = Option<Vec<&'static str>>;

    fn name(&self) -> Name {
        Name::new("setting", "SELinux booleans")
    }

    async fn observe(&self, probe: &Probe) -> Result<Self::State> {
        let list = sh!("getsebool -a");
        let output = probe.read(&list).await?;
        let text = output.text();
        let is_off =
            |name: &&str| text.lines().any(|line| line.starts_with(&format!("{name} --> off")));
        Ok(Some(self.0.iter().copied().filter(is_off).collect()))
    }

    fn diff(&self, off: &Self::State, _: &Rewritten) -> Result<Option<Change>> {
        let off = off.as_deref().unwrap_or(self.0);
        Ok((!off.is_empty()).then(|| Change::new(Action::Update, off.join(", "))))
    }

    /// Sets them all in one call, since each `setsebool -P` rebuilds the policy.
    async fn apply(&self, off: &Self::State, actor: &Actor) -> Result<()> {
        let settings: Vec<_> = off.iter().flatten().map(|name| format!("{name}=on")).collect();
        actor.run(sh!("setsebool -P {}", Words(&settings))).await.map(drop)
    }
}
