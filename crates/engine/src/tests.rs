//! The scheduler, with resources that live in memory.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use host::{Connection, HostName, Privilege, Target, Transport};
use resources::{
    Action, Actor, Change, Condition, Error, Name, Probe, Progress, Resource, Result, Rewritten,
};

use crate::*;

const A: StepName = StepName::new("one", "a");
const B: StepName = StepName::new("two", "b");
const C: StepName = StepName::new("two", "c");

#[derive(Clone, Default)]
struct World {
    present: Arc<Mutex<HashSet<&'static str>>>,
    log: Arc<Mutex<Vec<String>>>,
    looks: Arc<Mutex<Vec<&'static str>>>,
}

struct Thing {
    world: World,
    name: &'static str,
    disruptive: bool,
}

impl World {
    fn thing(&self, name: &'static str) -> Thing {
        Thing { world: self.clone(), name, disruptive: false }
    }

    fn restart(&self, name: &'static str) -> Thing {
        Thing { disruptive: true, ..self.thing(name) }
    }

    fn log(&self) -> Vec<String> {
        locked(&self.log).clone()
    }
}

impl Resource for Thing {
    type State = bool;

    fn name(&self) -> Name {
        Name::new("thing", self.name)
    }

    async fn observe(&self, _: &Probe) -> Result<bool> {
        locked(&self.world.looks).push("ask");
        tokio::task::yield_now().await;
        locked(&self.world.looks).push("answer");
        Ok(locked(&self.world.present).contains(self.name))
    }

    fn diff(&self, present: &bool, _: &Rewritten) -> Result<Option<Change>> {
        Ok((!present).then(|| Change::new(Action::Create, "").disruptive_if(self.disruptive)))
    }

    async fn apply(&self, _: &bool, _: &Actor) -> Result<()> {
        if self.name == "broken" {
            return Err(Error::verdict("it is broken"));
        }
        locked(&self.world.log).push(format!("begin {}", self.name));
        tokio::task::yield_now().await;
        locked(&self.world.log).push(format!("end {}", self.name));
        locked(&self.world.present).insert(self.name);
        Ok(())
    }
}

struct Healthy(bool);

#[async_trait]
impl Condition for Healthy {
    fn name(&self) -> String {
        "health".into()
    }

    async fn check(&self, _: &Probe) -> Result<Progress> {
        Ok(if self.0 { Progress::Met } else { Progress::Pending("down".into()) })
    }
}

#[async_trait]
impl Condition for Thing {
    fn name(&self) -> String {
        self.name.into()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        Healthy(self.observe(probe).await?).check(probe).await
    }
}

/// A condition that cannot be asked.
struct Unaskable;

#[async_trait]
impl Condition for Unaskable {
    fn name(&self) -> String {
        "an answer".into()
    }

    async fn check(&self, _: &Probe) -> Result<Progress> {
        Err(Error::ApiRefused { code: 403, message: "no".into() })
    }
}

fn on(host: &str, name: StepName) -> Step {
    Step::on(&HostName::new(host), name)
}

async fn run(
    mode: Mode,
    steps: Vec<Step>,
    quorums: Vec<Quorum>,
    selected: fn(&StepId) -> bool,
) -> Vec<String> {
    run_behind(Gates::new(Default::default(), quorums), mode, steps, selected).await
}

/// Runs the steps, and returns how each ended, sorted.
async fn run_behind(
    gates: Gates,
    mode: Mode,
    steps: Vec<Step>,
    selected: fn(&StepId) -> bool,
) -> Vec<String> {
    let target = Target {
        name: HostName::new("x"),
        transport: Transport::Local,
        privilege: Privilege::AsLoggedIn,
    };
    let actor = Actor::new(Arc::new(Connection::open(&target).await.unwrap()), None);
    let names = ["x", "y", "z"].map(HostName::new);
    let hosts = Hosts {
        probes: names.clone().map(|name| (name, actor.probe().clone())).into(),
        cluster: None,
        actors: names.map(|name| (Some(name), actor.clone())).into(),
    };
    let ended = Arc::new(Mutex::new(Vec::new()));
    let sink = ended.clone();
    let events = Arc::new(move |event| {
        if let Event::Warning { step, message } = &event {
            locked(&sink).push(format!("{step} warns: {message}"));
        }
        let Event::StepFinished { step, status, .. } = event else { return };
        let status = match status {
            Status::Failed(fault) => fault.cause,
            Status::Blocked { by } => format!("blocked by {by}"),
            other => format!("{other:?}"),
        };
        locked(&sink).push(format!("{step}: {status}"));
    });
    let graph = Graph::new(steps).unwrap();
    let run = Run {
        verifies_needs: true,
        mode,
        graph: &graph,
        gates: &gates,
        hosts: &hosts,
        selected: &selected,
        forks: 8,
        events,
    };
    run.execute(run.precheck().await).await;
    let mut ended = locked(&ended).clone();
    ended.sort();
    ended
}

#[tokio::test]
async fn a_failure_stops_only_what_needs_it() {
    let world = World::default();
    let steps = vec![
        on("x", A).with(world.thing("broken")),
        on("y", A).with(world.thing("fine")),
        on("x", B).needs(A),
        on("y", B).needs(A),
        on("z", C).follows(B),
    ];
    assert_eq!(
        run(Mode::Apply, steps, vec![], |_| true).await,
        [
            "one/a on x: it is broken",
            "one/a on y: Changed",
            "two/b on x: blocked by one/a on x",
            "two/b on y: Ok",
            "two/c on z: Ok"
        ]
    );
}

#[tokio::test]
async fn a_plan_changes_nothing() {
    let world = World::default();
    assert_eq!(
        run(Mode::Plan, vec![on("x", A).with(world.thing("t"))], vec![], |_| true).await,
        ["one/a on x: Changed"]
    );
    assert!(world.log().is_empty());
}

#[tokio::test]
async fn steps_that_are_all_in_order_are_observed_once_and_together() {
    let world = World::default();
    locked(&world.present).insert("t");
    let steps = vec![
        on("x", A).with(world.thing("t")).warns(["take care".into()]),
        on("x", B).needs(A).until(world.thing("t")),
        on("x", C).needs(B).only_with(Healthy(false)).with(world.thing("u")),
    ];
    assert_eq!(
        run(Mode::Apply, steps, vec![], |_| true).await,
        [
            "one/a on x warns: take care",
            "one/a on x: Ok",
            "two/b on x: Ok",
            "two/c on x warns: left for a later apply, since it needs health: down",
            "two/c on x: Ok"
        ]
    );
    assert_eq!(*locked(&world.looks), ["ask", "ask", "answer", "answer"]);
}

/// Undoes a [`Thing`].
struct Without(Thing);

impl Resource for Without {
    type State = bool;

    fn name(&self) -> Name {
        Resource::name(&self.0)
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        self.0.observe(probe).await
    }

    fn diff(&self, present: &bool, _: &Rewritten) -> Result<Option<Change>> {
        Ok(present.then(|| Change::new(Action::Delete, "")))
    }

    async fn apply(&self, _: &bool, _: &Actor) -> Result<()> {
        locked(&self.0.world.present).remove(self.0.name);
        Ok(())
    }
}

#[tokio::test]
async fn a_step_that_looked_in_order_is_observed_again_after_a_change() {
    let world = World::default();
    locked(&world.present).insert("t");
    let steps = vec![
        on("x", B).needs(A).with(world.thing("t")),
        on("x", A).with(Without(world.thing("t"))),
    ];
    let ended = run(Mode::Apply, steps, vec![], |_| true).await;
    assert_eq!(ended, ["one/a on x: Changed", "two/b on x: Changed"]);
}

#[tokio::test]
async fn a_needed_step_that_is_left_out_is_named_and_not_run() {
    let world = World::default();
    let steps = || vec![on("x", A).with(world.thing("t")), on("x", B).needs(A)];
    let ended = run(Mode::Apply, steps(), vec![], |step| step.name == B).await;
    assert!(ended[0].ends_with("is not selected; it lacks thing t"), "{ended:?}");
    assert!(world.log().is_empty());
    locked(&world.present).insert("t");
    assert_eq!(run(Mode::Apply, steps(), vec![], |step| step.name == B).await, ["two/b on x: Ok"]);
}

#[tokio::test]
async fn only_disruptive_changes_take_turns() {
    for (disruptive, second) in [(false, "begin"), (true, "end")] {
        let world = World::default();
        let steps =
            ["x", "y"].map(|host| on(host, A).with(Thing { disruptive, ..world.thing(host) }));
        run(Mode::Apply, steps.into(), vec![], |_| true).await;
        assert!(world.log()[1].starts_with(second), "{:?}", world.log());
    }
}

#[tokio::test]
async fn a_disruptive_change_that_failed_does_not_spread() {
    let world = World::default();
    let steps = vec![
        on("x", A).with(world.restart("broken")),
        on("y", B).follows(A).with(world.restart("t")),
    ];
    assert_eq!(
        run(Mode::Apply, steps, vec![], |_| true).await[1],
        "two/b on y: blocked by one/a on x"
    );
}

#[tokio::test]
async fn only_the_sick_member_of_a_bare_quorum_may_restart() {
    let world = World::default();
    let member = |host, up| (HostName::new(host), Arc::new(Healthy(up)) as Arc<dyn Condition>);
    let quorum = Quorum {
        name: "etcd",
        members: vec![member("x", true), member("y", true), member("z", false)],
        needed: 2,
    };
    let steps = vec![on("x", A).with(world.restart("x")), on("z", A).with(world.restart("z"))];
    assert_eq!(
        run(Mode::Apply, steps, vec![quorum], |_| true).await,
        [
            "one/a on x: a restart here would cost etcd its quorum, because it is unhealthy on z",
            "one/a on z: Changed"
        ]
    );
}

#[tokio::test]
async fn a_member_that_cannot_be_asked_is_not_taken_for_down() {
    /// Fails its first probe only.
    struct Busy(Mutex<bool>);

    #[async_trait]
    impl Condition for Busy {
        fn name(&self) -> String {
            "health".into()
        }

        async fn check(&self, probe: &Probe) -> Result<Progress> {
            let is_up = std::mem::replace(&mut *locked(&self.0), true);
            Healthy(is_up).check(probe).await
        }
    }

    for own in [Arc::new(Unaskable) as Arc<dyn Condition>, Arc::new(Busy(false.into()))] {
        let world = World::default();
        let health = [own, Arc::new(Healthy(true)), Arc::new(Healthy(false))];
        let members = ["x", "y", "z"].map(HostName::new).into_iter().zip(health).collect();
        let quorum = Quorum { name: "etcd", members, needed: 2 };
        let steps = vec![on("x", A).with(world.restart("x"))];
        let ended = run(Mode::Apply, steps, vec![quorum], |_| true).await;
        assert!(ended[0].contains("would cost etcd its quorum"), "{ended:?}");
        assert!(world.log().is_empty());
    }
}

#[tokio::test]
async fn a_host_whose_health_is_unknown_is_not_restarted() {
    let world = World::default();
    let gate = HostGate { lane: Lane::Nodes, health: vec![Arc::new(Unaskable)], reachable: None };
    let gates = Gates::new([(HostName::new("x"), gate)].into(), Vec::new());
    let steps = vec![on("x", A).with(world.restart("x"))];
    let ended = run_behind(gates, Mode::Apply, steps, |_| true).await;
    assert!(ended[0].contains("could not be followed by a wait for an answer"), "{ended:?}");
    assert!(world.log().is_empty());
}

#[tokio::test]
async fn a_precondition_that_cannot_be_asked_fails_its_step() {
    for mode in [Mode::Plan, Mode::Apply] {
        let steps = vec![on("x", A).only_with(Unaskable).with(World::default().thing("t"))];
        assert_eq!(
            run(mode, steps, vec![], |_| true).await,
            ["one/a on x: the API refused the request (403): no"]
        );
    }
}

#[tokio::test]
async fn a_restart_waits_for_the_step_that_mends_the_quorum() {
    let world = World::default();
    let up = |host| (HostName::new(host), Arc::new(Healthy(true)) as Arc<dyn Condition>);
    let members = vec![up("x"), up("y"), (HostName::new("z"), Arc::new(world.thing("z")))];
    let steps = vec![
        on("x", A).with(world.restart("x")),
        on("z", A).with(world.thing("key")),
        on("z", B).needs(A).with(world.restart("z")),
    ];
    run(Mode::Apply, steps, vec![Quorum { name: "etcd", members, needed: 2 }], |_| true).await;
    assert_eq!(world.log()[2..], ["begin z", "end z", "begin x", "end x"]);
}

#[test]
fn faults_in_the_graph_are_named() {
    let error = |steps| Graph::new(steps).err().unwrap().to_string();
    assert_eq!(error(vec![on("x", B).needs(A)]), "two/b on x needs a, which no step provides");
    assert!(error(vec![on("x", A).needs(B), on("x", B).needs(A)]).ends_with("depends on itself"));
}

/// A condition whose first answer is a timeout's.
struct SlowOnce(Mutex<bool>);

#[async_trait]
impl Condition for SlowOnce {
    fn name(&self) -> String {
        "an answer".into()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let was_asked = std::mem::replace(&mut *locked(&self.0), true);
        Healthy(was_asked).check(probe).await
    }
}

#[tokio::test]
async fn one_slow_answer_of_a_step_that_is_left_out_fails_no_run() {
    let steps = vec![on("x", A).until(SlowOnce(false.into())), on("x", B).needs(A)];
    assert_eq!(run(Mode::Apply, steps, vec![], |step| step.name == B).await, ["two/b on x: Ok"]);
}
