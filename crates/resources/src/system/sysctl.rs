use host::sh;

use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

/// The running kernel's value of a parameter. A file in `sysctl.d` keeps it over a reboot.
pub struct Sysctl {
    pub key: &'static str,
    pub value: &'static str,
}

impl Sysctl {
    fn path(&self) -> String {
        format!("/proc/sys/{}", self.key.replace('.', "/"))
    }
}

impl Resource for Sysctl {
    type State = String;

    fn name(&self) -> Name {
        Name::new("sysctl", self.key)
    }

    async fn observe(&self, probe: &Probe) -> Result<String> {
        Ok(probe.test(&sh!("cat {}", self.path())).await?.text().trim().to_owned())
    }

    fn diff(&self, value: &String, _: &Rewritten) -> Result<Option<Change>> {
        Ok((value != self.value).then(|| Change::new(Action::Update, format!("to {}", self.value))))
    }

    async fn apply(&self, _: &String, actor: &Actor) -> Result<()> {
        actor.run(sh!("echo {} >{}", self.value, self.path())).await.map(drop)
    }
}
