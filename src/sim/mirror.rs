//! `s3 put --delete` against the model of a store.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use fastrand::Rng;
use tokio::time::Instant;

use super::excuses;
use super::network::{Ending, Network, Wire};
use super::store::{Bucket, Checksums, Client, Quirk, Traits};
use crate::commands;
use crate::engine::Mode;
use crate::model::{Code, Problem, Status};
use crate::s3::source::coverage::{Coverage, Root};
use crate::s3::{Filter, Item, Options, Pattern, Request, Rule, Source, Sources};

pub const SOUND: Traits = Traits {
    quirk: None,
    checksums: Checksums::Checked,
    takes_conditions: true,
    reads_lag: false,
    may_get: true,
    may_list: true,
    keeps_versions: true,
};
const SOURCED: [&str; 3] = ["site/app.js", "site/index.html", "site/style.css"];
const LAST: &str = "site/index.html";
const SPARED: [&str; 7] = ["site.html", "site-old/a", "site/", "site/dir/", "site/a.log", "site/link", "site/link/a/b"];

pub fn bucket(network: &Rc<Network>, traits: Traits) -> Rc<Bucket> {
    Rc::new(Bucket {
        network: network.clone(),
        traits,
        exists_from: Instant::now(),
        keys: RefCell::default(),
        uploads: RefCell::default(),
        unacknowledged: RefCell::default(),
        serial: Cell::default(),
        to_damage: Cell::default(),
        contested: RefCell::default(),
        damaged: Cell::default(),
        broken: RefCell::default(),
        late: RefCell::default(),
        link: None,
    })
}

pub fn options() -> Options {
    Options { folder: "site/".into(), part_size: 1 << 20, descriptors: 1024, on_aws: true, ..Options::default() }
}

pub fn without_logs() -> Filter {
    Filter(vec![Rule { pattern: Pattern::parse("*.log").unwrap(), includes: false }])
}

pub async fn run(bucket: &Rc<Bucket>, request: &Request, mode: Mode) -> Ending {
    let command =
        async |run: &_, wire: &Wire| commands::s3::put(run, &Client(bucket.clone(), wire.clone()), wire, request).await;
    bucket.network.process(mode, command).await
}

pub fn holds(bucket: &Bucket, key: &str) -> bool {
    bucket.keys.borrow().get(key).is_some_and(|key| key.current.now().is_some())
}

/// Somebody else writes the key as the next upload begins.
pub fn rewrite_during_uploads(bucket: &Rc<Bucket>, key: &'static str, bytes: &'static str) {
    let (weak, mut is_due) = (Rc::downgrade(bucket), true);
    bucket.network.script(move |call| {
        if call.starts_with("(\"put") && std::mem::take(&mut is_due) {
            weak.upgrade()?.rewrite(key, bytes.into());
        }
        None
    });
}

fn check(bucket: &Bucket, ending: &Ending, stale: &[String], has_bad_source: bool) {
    assert!(SPARED.iter().all(|key| holds(bucket, key)), "a key that must be spared was deleted");
    for target in ending.targets().iter().filter(|target| target.action == "delete") {
        let key = target.id.strip_prefix("s3://bucket/").unwrap();
        let was_deleted = bucket.keys.borrow()[key].was_deleted;
        assert!(target.status != Status::Confirmed || was_deleted, "false success for {key}");
        assert!(target.status != Status::Failed, "false failure for {key}");
    }
    let is_uploaded = SOURCED.iter().all(|key| holds(bucket, key));
    assert!(!holds(bucket, LAST) || (is_uploaded && !has_bad_source), "the last file did not wait");
    for (name, key) in bucket.keys.borrow_mut().iter_mut() {
        for deleted in std::mem::take(&mut key.deleted) {
            let deleted = deleted.unwrap_or_else(|| panic!("{name} got a second delete marker"));
            assert!(stale.contains(name), "{name} has a source, and was deleted");
            assert!(deleted.at <= ending.began, "{name} was written during the run, and deleted");
            assert!(is_uploaded && !has_bad_source, "{name} was deleted before every upload was confirmed");
        }
    }
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let on_aws = network.chance(0.5);
    let quirk = network.pick(&[Quirk::FailsQuotedEtags, Quirk::FailsEveryCondition, Quirk::HidesKeysUnderObjects]);
    let (quirk, takes_conditions) =
        (Some(quirk).filter(|_| !on_aws && network.chance(0.6)), on_aws || network.chance(0.7));
    let keeps_conditions = takes_conditions && quirk != Some(Quirk::FailsEveryCondition);
    // Nothing can tell of a write that neither a listing nor a condition shows.
    let reads_lag = !on_aws && keeps_conditions && network.chance(0.5);
    let bucket = bucket(&network, Traits { quirk, takes_conditions, reads_lag, ..SOUND });
    if !on_aws && network.chance(0.3) {
        bucket.broken.borrow_mut().insert("batches".into());
    }
    let mut stale: Vec<_> = (0..network.pick(&[1, 3, 30])).map(|number| format!("site/old/{number:02}")).collect();
    stale.extend(["site/link.txt", "site/bell\u{7}", "site/revived", "site/app.js/was-a-folder"].map(String::from));
    stale.iter().map(String::as_str).chain(SPARED).for_each(|key| bucket.hold_from_before(key, "older".into()));
    let hides_keys = quirk == Some(Quirk::HidesKeysUnderObjects);
    if !hides_keys {
        bucket.hold_from_before("site", "older".into());
    }
    if keeps_conditions && network.chance(0.4) {
        bucket.contested.borrow_mut().insert(stale[0].clone(), true);
    }
    if network.chance(0.4) {
        rewrite_during_uploads(&bucket, "site/revived", "their");
    }
    let mut items = Vec::from(SOURCED.map(|key| Item { key: key.into(), source: Source::Memory(key.into()) }));
    let has_bad_source = network.chance(0.15);
    if has_bad_source {
        let source = Source::Unusable(Box::new(Problem::failed(Code::SourceUnreadable, "", "")));
        items.push(Item { key: "site/video".into(), source });
    }
    let coverage = Coverage {
        roots: vec![Root { path: "/site".into(), place: "/site".into(), is_empty: false }],
        filter: without_logs(),
        skipped: ["link".to_owned()].into(),
        ..Coverage::default()
    };
    let request = Request {
        bucket: "bucket".into(),
        sources: Sources::of(items).with_coverage(coverage),
        options: Options { delete: true, last: vec![Pattern::parse("*.html").unwrap()], on_aws, ..options() },
    };
    network.trace(|| format!("{:?}", bucket.traits));
    for _ in 0..3 {
        let ending = run(&bucket, &request, network.mode()).await;
        check(&bucket, &ending, &stale, has_bad_source);
    }
    network.script(|_| None);
    bucket.contested.take();
    network.calm().await;
    let last = run(&bucket, &request, Mode::Apply).await;
    check(&bucket, &last, &stale, has_bad_source);
    assert_eq!(last.succeeded(), !has_bad_source, "the rerun did not end as it should");
    for key in &stale {
        let excuse =
            ("no listing has shown it since an earlier run's upload hid it", hides_keys && key.contains("app.js/"));
        excuses::check(
            "a rerun deletes every key with no source",
            key,
            holds(&bucket, key) == has_bad_source,
            &[excuse],
        );
    }
}
