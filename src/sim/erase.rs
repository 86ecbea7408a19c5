//! `s3 rm` and `s3 rb --force` against the model of a bucket with versions.

use std::rc::Rc;

use bytes::Bytes;
use fastrand::Rng;

use super::consent;
use super::mirror::{options, without_logs};
use super::network::{Ending, Network, Wire};
use super::versions::{Client, Digests, History, Item};
use crate::commands::s3::{rb, rm};
use crate::engine::{Mode, Run};
use crate::model::TargetReport;
use crate::s3::Filter;
use crate::s3::erase::{Options, Scope};
use crate::s3::store::api::{EntryKind, Store};

const NAMED: [&str; 3] = ["site/00", "site/01", "site/never-there"];
const OTHERS: [&str; 8] =
    ["site", "site.html", "site-old/a", "site/", "site/00.bak", "site/a.log", "site/bell\u{7}", "site/dir/b"];
/// The content of what is written during a run, and of what is written between a plan and its consent.
const RIVAL: &str = "rival";
const LATE: &str = "late";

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

impl Scene {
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
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let aim = network.pick(&[Aim::Keys, Aim::Folder, Aim::FolderButLogs, Aim::Bucket]);
    let (keeps_versions, all_versions) = (network.chance(0.6), network.chance(0.5));
    let history = History::new(&network, keeps_versions, Digests::Md5);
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
    let scene = Scene { history: history.clone(), aim, all_versions, must_refuse };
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
    let last = scene.run(Mode::Apply).await;
    scene.check(&last, false);
    assert_eq!(last.exit(), Some(u8::from(must_refuse)), "the rerun did not end as it should");
}
