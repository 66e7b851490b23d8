//! The packages and images that a hop's hosts fetch before anything changes.

use std::collections::HashSet;

use cluster::Host;
use engine::{Step, StepName};
use phases::prerequisites;

use super::{PHASE, leg::Leg};

const FETCH: StepName = StepName::new(PHASE, "fetch");

impl Leg<'_> {
    /// The hosts that run something of this release.
    fn users(&self) -> impl Iterator<Item = &Host> {
        self.hop.spec.hosts.iter().filter(|it| self.hop.moves_nodes || it.roles.is_control_plane())
    }

    fn images_of(&self, host: &Host) -> Vec<String> {
        let (spec, moves_nodes) = (&self.hop.spec, self.hop.moves_nodes);
        if !moves_nodes && !spec.layout().static_pods {
            let images = host.config.containers.iter().filter(|_| host.roles.master);
            return images.map(|it| it.master.clone()).collect();
        }
        let unused = self.context.distro.software(spec, host).images.node;
        let all = prerequisites::own_images(spec, host).chain(addons::possible_images(spec, host));
        all.filter(|it| moves_nodes || !unused.contains(it)).collect()
    }

    pub fn images(&self) -> impl Iterator<Item = (host::HostName, String)> {
        self.users()
            .flat_map(|host| self.images_of(host).into_iter().map(|it| (host.name.clone(), it)))
    }

    /// Once these have run, the upgrade needs no repository or registry.
    pub fn fetch(&self) -> impl Iterator<Item = Step> {
        let moved = self.hosts.iter().copied().chain(self.passing());
        let (spec, moved) = (&self.hop.spec, HashSet::<_>::from_iter(moved.map(|it| &it.name)));
        self.users().map(move |host| {
            let superseded = self
                .awaits_pods(host)
                .then(|| self.context.distro.superseded(spec, self.context.live, host));
            let dropped = superseded.unwrap_or_default().packages;
            let packages =
                moved.contains(&host.name).then(|| prerequisites::download(spec, host, dropped));
            let images = self.images_of(host).into_iter();
            Step::on(&host.name, FETCH)
                .and(packages.unwrap_or_default())
                .with_all(images.filter_map(|it| prerequisites::image(spec, host, it)))
        })
    }
}
