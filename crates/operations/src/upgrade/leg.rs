//! One hop, and the order of its stages.

use std::{collections::HashSet, sync::Arc};

use cluster::{Host, Layout, Product};
use distros::Context;
use engine::{Graph, Step, StepId, StepName};
use phases::{certificates, etcd, masters, masters_additional, network, nodes, prerequisites};
use resources::system::File;
use trust::Ca;

use super::{PHASE, journey::Hop, openshift, running};
use crate::{Operation, Pace, Refusal, shared::roll::Roll};

const AUTHORITY: StepName = StepName::new(PHASE, "authority");

/// A hop, with the cluster's steps at its release and the hosts that take a turn in it.
pub(super) struct Leg<'a> {
    pub hop: &'a Hop,
    pub context: Context<'a>,
    pub all: Arc<Graph>,
    pub hosts: Vec<&'a Host>,
    pub pace: Pace,
    pub is_last: bool,
}

type Includes = Box<dyn Fn(&StepId) -> bool + Sync>;

fn is_kubelet(step: &StepId) -> bool {
    [etcd::KUBELET, masters::KUBELET, nodes::KUBELET].contains(&step.name)
}

impl<'a> Leg<'a> {
    pub fn roll(&'a self) -> Roll<'a> {
        Roll { context: &self.context, phase: PHASE, pace: self.pace, run: None }
    }

    pub fn is_openshift(&self) -> bool {
        self.hop.spec.config.release.product == Product::OpenShift
    }

    pub fn awaits_pods(&self, host: &Host) -> bool {
        running::awaits_pods(&self.hop.spec, self.context.live, host)
    }

    /// Whether the masters' servers are of the packages that their turns replace.
    fn moves_servers_in_turns(&self) -> bool {
        let spec = &self.hop.spec;
        let is_of_both = |it: &&Host| it.roles.master || it.roles.etcd;
        !spec.layout().static_pods
            || spec.hosts.iter().filter(is_of_both).any(|it| self.awaits_pods(it))
    }

    /// The masters that get this hop's packages without a turn, since their nodes do not follow.
    pub fn passing(&self) -> impl Iterator<Item = &'a Host> + use<'a> {
        let Hop { spec, moves_nodes, .. } = self.hop;
        spec.masters().filter(move |_| !moves_nodes && !spec.layout().static_pods)
    }

    /// The stages that move etcd and the masters' servers, unless their turns do.
    fn servers(&self) -> Vec<Includes> {
        let of_phase = |phase| -> Includes {
            Box::new(move |it: &StepId| it.name.phase == phase && !is_kubelet(it))
        };
        let phases = [etcd::PHASE.name, masters::PHASE.name].into_iter();
        phases.filter(|_| !self.moves_servers_in_turns()).map(of_phase).collect()
    }

    /// The stage that makes what OpenShift's nodes need in their turns. The SDN's pods stay as they
    /// are until then.
    fn for_nodes(&self) -> Option<Includes> {
        let joiners = self.hosts.iter().filter(|it| self.awaits_pods(it));
        let joiners = HashSet::<_>::from_iter(joiners.map(|it| it.name.clone()));
        let includes: Includes = Box::new(move |it| match &it.host {
            Some(host) => it.name == nodes::BOOTSTRAP && joiners.contains(host),
            None => [masters_additional::NODE_ACCESS, network::SERVICES].contains(&it.name),
        });
        (self.is_openshift() && self.hop.spec.layout().static_pods).then_some(includes)
    }

    fn all_in_turns(&self) -> HashSet<StepId> {
        let of = |host: &&'a Host| {
            let own = [prerequisites::PACKAGES]
                .into_iter()
                .chain(self.is_openshift().then_some(network::READY));
            let host = *host;
            self.in_turn(host)
                .into_iter()
                .chain(own)
                .map(move |name| StepId { name, host: Some(host.name.clone()) })
        };
        self.hosts.iter().flat_map(of).collect()
    }

    /// The certificates that the servers need, but for those that wait for a turn of the `last` leg.
    pub fn certify(&self, last: &Self, operation: Operation) -> Result<Operation, Refusal> {
        let later = last.all_in_turns();
        // With it such a node checks that it reaches the API.
        let authority = |host: &&Host| {
            let pem = self.context.trust.authority(Ca::Cluster);
            Step::on(&host.name, AUTHORITY).with(File::opaque(Layout::PODS.node_ca, pem))
        };
        let waits = |it: &&&Host| last.in_turn(it).contains(&certificates::ISSUE);
        operation
            .advance(&self.all, move |it| {
                it.name.phase == certificates::PHASE.name && !later.contains(it)
            })
            .converge(last.hosts.iter().filter(waits).map(authority))
    }

    /// Whether the stages up to this leg's last have done the step.
    pub fn has_done(&self) -> impl Fn(&StepId) -> bool + Sync + use<> {
        let stages = Vec::from_iter(self.servers().into_iter().chain(self.for_nodes()));
        let in_turns = self.all_in_turns();
        move |step| match step.name {
            // It supplies the token that the nodes' steps write.
            masters_additional::NODE_ACCESS => false,
            name => {
                in_turns.contains(step)
                    || stages.iter().any(|includes| includes(step))
                    || name == network::SERVICES
                    || name.phase == certificates::PHASE.name
                    || prerequisites::pulls(name)
            }
        }
    }

    pub fn travel(&self, mut operation: Operation) -> Result<Operation, Refusal> {
        // The servers do not start without the provider's file, which may differ by release.
        if self.hop.spec.config.cloud.is_some() {
            operation = operation.advance(&self.all, |it| it.name == prerequisites::CLOUD);
        }
        for includes in self.servers() {
            operation = operation.advance(&self.all, includes);
        }
        // As late as can be, so that an upgrade which fails before this leaves all as adopted.
        if self.is_last {
            operation = operation.converge(openshift::taken_over(&self.context))?;
        }
        if let Some(includes) = self.for_nodes() {
            operation = operation.advance(&self.all, includes);
        }
        let operation = self.take_turns(operation)?;
        // The service proxy has the kubelets' limit of skew.
        let moves_proxy = self.hop.moves_nodes && !self.is_openshift();
        Ok(operation.advance(&self.all, move |it| moves_proxy && it.name == network::SERVICES))
    }
}
