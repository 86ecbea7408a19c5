//! `s3 rm` and `s3 rb --force` against the model of a bucket with versions.

use std::rc::Rc;

use bytes::Bytes;
use fastrand::Rng;
use tokio::time::{Instant, sleep};

use super::consent;
use super::crashes::{self, Rerun};
use super::mirror::{options, without_logs};
use super::network::{Ending, Network, Step, Wire, seconds};
use super::versions::{Client, Digests, History, Item, Lock};
use crate::commands::s3::{rb, rm};
use crate::engine::{Mode, Run};
use crate::model::{Status, TargetReport};
use crate::s3::Filter;
use crate::s3::erase::{Options, Scope};
use crate::s3::store::api::{EntryKind, Store};

const NAMED: [&str; 3] = ["site/00", "site/01", "site/never-there"];
const OTHERS: [&str; 8] =
    ["site", "site.html", "site-old/a", "site/", "site/00.bak", "site/a.log", "site/bell\u{7}", "site/dir/b"];
/// The content of what is written during a run, and of what is written between a plan and its consent.
const RIVAL: &str = "rival";
const LATE: &str = "late";
/// Longer than all the runs of a scene together.
const RETENTION_S: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Aim {
    Keys,
    Folder,
    FolderButLogs,
    Bucket,
}

struct Scene {
    history: Rc<History>,
    aim: Aim,
    all_versions: bool,
    /// `rb` must change nothing in a bucket whose versions it may not delete.
    must_refuse: bool,
}

fn is_row_of(row: &TargetReport, item: &Item) -> bool {
    row.id.split_once("?versionId=").map(|(_, id)| id) == item.entry.id.as_deref()
}

fn blames_lock(row: &TargetReport) -> bool {
    row.status == Status::Failed && row.error.as_ref().is_some_and(|error| error.code == "ObjectLocked")
}

impl Scene {
    fn new(network: &Rc<Network>, aim: Aim, keeps_versions: bool, all_versions: bool) -> Self {
        let history = History::new(network, keeps_versions, Digests::Md5);
        let count: u32 = network.pick(&[2, 5, 20]);
        for key in (0..count).map(|number| format!("site/{number:02}")).chain(OTHERS.map(String::from)) {
            for version in 0..=network.up_to(2) {
                history.add(&key, EntryKind::Object, Bytes::from(format!("version {version}")), 3600);
            }
            if keeps_versions && network.chance(0.2) {
                history.add(&key, EntryKind::Marker, Bytes::new(), 3600);
            }
            if network.chance(0.2) {
                history.add(&key, EntryKind::Upload, Bytes::new(), 3600);
            }
        }
        let must_refuse = aim == Aim::Bucket && keeps_versions && !all_versions;
        Self { history, aim, all_versions, must_refuse }
    }

    /// Locks some versions, and always one that a newer version covers. Some retentions have run out.
    fn add_locks(&self) {
        let (history, now) = (&self.history, Instant::now());
        let in_force = [Lock::LegalHold, Lock::RetainedUntil(now + seconds(RETENTION_S))];
        let mut versions = history.versions.borrow_mut();
        for item in versions.values_mut().filter(|item| item.entry.kind == EntryKind::Object) {
            if item.entry.key == NAMED[0] && item.bytes == "version 0" {
                item.lock = Some(history.network.pick(&in_force));
            } else if history.network.chance(0.2) {
                item.lock = Some(history.network.pick(&[in_force[0], in_force[1], Lock::RetainedUntil(now)]));
            }
        }
        drop(versions);
        history.add(NAMED[0], EntryKind::Object, Bytes::from("cover"), 3600);
    }

    /// The locked versions that the command is to delete. A delete marker can go on top of any.
    fn locked(&self) -> Vec<Item> {
        let versions = self.history.versions.borrow();
        let is_meant = |item: &&Item| self.all_versions && self.selects(&item.entry.key);
        versions.values().filter(is_meant).filter(|item| item.is_locked()).cloned().collect()
    }

    fn selects(&self, key: &str) -> bool {
        match self.aim {
            Aim::Keys => NAMED.contains(&key),
            Aim::Folder => key.starts_with("site/"),
            Aim::FolderButLogs => key.starts_with("site/") && !key.ends_with(".log"),
            Aim::Bucket => true,
        }
    }

    async fn run(&self, mode: Mode) -> Ending {
        let filter = if self.aim == Aim::FolderButLogs { without_logs() } else { Filter(Vec::new()) };
        let erase = Options { filter, all_versions: self.all_versions, ..Options::default() };
        let scopes = match self.aim {
            Aim::Keys => Vec::from(NAMED.map(|key| Scope::Key(key.into()))),
            _ => vec![Scope::Folder("site/".into())],
        };
        let of_bucket = rb::Request { bucket: "bucket".into(), force: true, options: options(), erase: erase.clone() };
        let of_keys = rm::Request { buckets: vec![("bucket".into(), scopes)], options: options(), erase };
        let command = async |run: &Run, wire: &Wire| {
            let client = Client(self.history.clone(), wire.clone());
            let store: &dyn Store = &client;
            let stores = [store];
            if self.aim == Aim::Bucket {
                Box::pin(rb::rb(run, store, wire, &of_bucket)).await
            } else {
                Box::pin(rm::rm(run, &stores, wire, &of_keys)).await
            }
        };
        self.history.network.process(mode, command).await
    }

    fn check(&self, ending: &Ending, has_plan: bool) {
        let history = &self.history;
        for (item, is_by_id) in history.removed.take() {
            let key = &item.entry.key;
            assert!(self.selects(key), "{key:?} is not selected, and was deleted");
            assert!(self.all_versions || !is_by_id, "a version or an upload of {key:?} went without --all-versions");
            assert!(!has_plan || item.bytes != LATE, "{key:?} was written after the plan, and deleted");
            assert!(!self.must_refuse, "{key:?} was deleted from a bucket that cannot go");
        }
        let locked = self.locked();
        for row in ending.targets().iter().filter(|row| blames_lock(row)) {
            let is_version = row.id.contains("?versionId=");
            let is_true = locked.iter().any(|item| !is_version || is_row_of(row, item));
            assert!(is_true, "{} is called locked, and is not", row.id);
        }
        if !ending.succeeded() {
            return;
        }
        assert!(self.aim != Aim::Bucket || !history.exists.get(), "exit 0, and the bucket is there");
        // The last listing may have passed its key by then.
        let is_too_new = |item: &Item| item.bytes == RIVAL && item.at > ending.began;
        let (versions, uploads) = (history.versions.borrow(), history.uploads.borrow());
        for item in versions.values().chain(uploads.values()) {
            let is_meant = self.selects(&item.entry.key) && (self.all_versions || history.is_current(item));
            assert!(!is_meant || is_too_new(item), "exit 0, and {:?} is left", item.entry);
        }
    }

    /// For a run that met no fault and no writer. The model itself fails a deletion that uncovers a version.
    fn check_finished(&self, ending: &Ending) {
        let (history, locked) = (&self.history, self.locked());
        let must_fail = self.must_refuse || !locked.is_empty();
        assert_eq!(ending.exit(), Some(u8::from(must_fail)), "the rerun did not end as it should");
        if locked.is_empty() {
            return;
        }
        let (versions, uploads) = (history.versions.borrow(), history.uploads.borrow());
        for item in versions.values().chain(uploads.values()).filter(|item| self.selects(&item.entry.key)) {
            let is_below = |other: &Item| other.entry.key == item.entry.key && other.entry.id != item.entry.id;
            if history.is_latest(item) && locked.iter().any(is_below) {
                continue;
            }
            assert!(item.is_locked(), "{:?} is left, though no lock holds it", item.entry);
            let is_reported = ending.targets().iter().any(|row| is_row_of(row, item) && blames_lock(row));
            assert!(is_reported, "{:?} did not fail as ObjectLocked", item.entry);
        }
    }
}

impl Rerun for Scene {
    async fn run_and_check(&self) -> Ending {
        let ending = self.run(Mode::Apply).await;
        self.check(&ending, false);
        if ending.report.is_some() {
            self.check_finished(&ending);
        }
        ending
    }

    fn left(&self) -> Vec<String> {
        let (versions, uploads) = (self.history.versions.borrow(), self.history.uploads.borrow());
        let describe = |item: &Item| format!("{:?} {:?} {:?}", item.entry.key, item.entry.kind, item.bytes);
        versions.values().chain(uploads.values()).map(describe).collect()
    }
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let aim = network.pick(&[Aim::Keys, Aim::Folder, Aim::FolderButLogs, Aim::Bucket]);
    let (keeps_versions, all_versions) = (network.chance(0.6), network.chance(0.5));
    let scene = Scene::new(&network, aim, keeps_versions, all_versions);
    if keeps_versions && network.chance(0.5) {
        scene.add_locks();
    }
    let history = scene.history.clone();
    network.trace(|| format!("{aim:?}, keeps versions: {keeps_versions}, --all-versions: {all_versions}"));
    if network.chance(0.5) {
        history.write_after(network.up_to(20), network.pick(&["site/00", "site/new"]), Bytes::from(RIVAL));
    }
    if aim != Aim::Keys && network.chance(0.5) {
        let meanwhile = move |_: &[TargetReport]| {
            for key in ["site/01", "site/later"] {
                history.add(key, EntryKind::Object, Bytes::from(LATE), 0);
            }
        };
        if let Some(ending) = consent::give(&network, async |mode| scene.run(mode).await, meanwhile).await {
            scene.check(&ending, true);
        }
    }
    for _ in 0..2 {
        scene.check(&scene.run(network.mode()).await, false);
    }
    network.script(|_| None);
    network.calm().await;
    scene.run_and_check().await;
    if !scene.locked().is_empty() {
        for item in scene.history.versions.borrow_mut().values_mut() {
            item.lock.take_if(|lock| matches!(lock, Lock::LegalHold));
        }
        sleep(seconds(RETENTION_S)).await;
        assert!(scene.run_and_check().await.succeeded(), "the rerun did not finish once the locks had ended");
    }
}

#[tokio::test(start_paused = true)]
async fn only_locked_versions_and_their_covers_stay_whichever_write_rm_dies_at() {
    for (aim, all_versions) in [(Aim::Keys, true), (Aim::Folder, true), (Aim::Bucket, true), (Aim::Folder, false)] {
        let build = async |network: Rc<Network>| {
            let scene = Scene::new(&network, aim, true, all_versions);
            scene.add_locks();
            scene
        };
        let (unbroken, _) = Box::pin(crashes::at_every(Step::Write, build)).await;
        assert_eq!(unbroken.exit(), Some(u8::from(all_versions)), "{aim:?}");
    }
}
