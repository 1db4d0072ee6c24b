//! The benchmark on a small village. Nothing here looks at a time.

use benches::village::{Kind, Object, Village};
use benches::{Plan, Results, Workload, chart, targets, timeline};

#[test]
fn a_run_checks_every_load_and_gives_every_figure() {
    let plan = Plan { objects: 200, rounds: 1, ..Plan::default() };
    let folder = tempfile::tempdir().unwrap();
    let results = Results::measure(&plan, folder.path()).unwrap();
    for target in targets(&results) {
        let needs_peers = target.key.contains("moonshine") || target.key.contains("savefile");
        let expected = cfg!(feature = "peers") || !needs_peers;
        assert_eq!(target.measured.is_some(), expected, "{target}");
    }
    assert!(chart(&results).contains("Pulse, Bevy"));
    assert!(timeline(&results).contains("first save"));
}

#[test]
fn a_workload_runs_alone() {
    let plan = Plan { objects: 200, rounds: 1, workloads: vec![Workload::Streaming], only: None };
    let folder = tempfile::tempdir().unwrap();
    let results = Results::measure(&plan, folder.path()).unwrap();
    let measured = targets(&results).into_iter().filter(|target| target.measured.is_some());
    assert_eq!(Vec::from_iter(measured.map(|target| target.key)), ["scope_1m_vs_10k"]);
    assert!(results.to_string().contains("hecs that notes"));
}

#[test]
fn the_check_refuses_a_world_that_differs() {
    let village = Village::new(100);
    let changes: [fn(&mut Vec<Object>); 4] = [
        |objects| _ = objects.pop(),
        |objects| objects[0] = objects[1].clone(),
        |objects| objects[7].stance.rotation[1] += 1e-6,
        |objects| objects.iter_mut().for_each(|object| object.friend = None),
    ];
    assert!(village.check(village.objects().iter().rev().cloned().collect()).is_ok());
    for change in changes {
        let mut objects = village.objects().to_vec();
        change(&mut objects);
        assert!(village.check(objects).is_err());
    }
}

#[test]
fn the_village_has_its_stated_mix() {
    let village = Village::new(10_000);
    let percent =
        |is: fn(&&Object) -> bool| (village.objects().iter().filter(is).count() + 50) / 100;
    assert!((14..=16).contains(&percent(|it| it.kind == Kind::Merchant)));
    assert!((14..=16).contains(&percent(|it| it.kind == Kind::Villager)));
    assert!((68..=72).contains(&percent(|it| it.stance.rotation[0] == 0.0)));
}
