//! `s3 get --recursive` of several objects, some of them damaged, into a real folder.

use std::collections::BTreeMap;
use std::rc::Rc;

use bytes::Bytes;
use fastrand::Rng;
use tempfile::TempDir;
use tokio::time::sleep;

use super::crashes::{self, Rerun};
use super::folder::{self, Files, content};
use super::mirror::{options, without_logs};
use super::network::{Ending, Network, Step, Wire, seconds};
use super::versions::{Client, Digests, History, Item};
use crate::commands::s3::get::{Request, Wanted, get};
use crate::engine::{Mode, Run};
use crate::model::Status;
use crate::s3::Options;
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::source::payload::CHUNK;
use crate::s3::store::api::EntryKind;

const LARGE: &str = "site/large";
const OBJECTS: [(&str, u64); 5] =
    [("site/a", 1000), ("site/dir/b", 1000), ("site/dir/deep/c", 10), ("site/empty", 0), (LARGE, CHUNK + 5000)];
/// With these the listing has two pages.
const UNWANTED: [&str; 5] = ["site", "site-old/a", "site/a.log", "site/dir/b.log", "site/z.log"];
/// A file that has no object.
const STRANGER: &str = "dir/notes";

fn name_of(key: &str) -> &str {
    key.strip_prefix("site/").unwrap()
}

fn is_temporary(name: &str) -> bool {
    name.ends_with(".part")
}

struct Scene {
    history: Rc<History>,
    home: TempDir,
    request: Request,
}

impl Scene {
    fn new(network: &Rc<Network>, digests: Digests, concurrency: Option<usize>) -> Self {
        let history = History::new(network, false, digests);
        for (key, size) in OBJECTS {
            history.add(key, EntryKind::Object, content(key.len() as u8, size), 3600);
        }
        for key in UNWANTED {
            history.add(key, EntryKind::Object, Bytes::from("unwanted"), 3600);
        }
        let home = tempfile::tempdir().unwrap();
        folder::write(home.path(), STRANGER, b"no object's");
        let request = Request {
            bucket: "bucket".into(),
            wanted: Wanted::Tree(without_logs(), home.path().into()),
            options: Options { part_size: CHUNK / 2, concurrency, ..options() },
            download: Default::default(),
        };
        Self { history, home, request }
    }

    /// By their files' names.
    fn objects(&self) -> BTreeMap<&'static str, Item> {
        BTreeMap::from(OBJECTS.map(|(key, _)| (name_of(key), self.history.current(key).unwrap())))
    }

    async fn run(&self, mode: Mode) -> Ending {
        let old = folder::read(self.home.path());
        let first = self.objects();
        let command = async |run: &Run, wire: &Wire| {
            let client = Client(self.history.clone(), wire.clone());
            Box::pin(get(run, &client, wire, &self.request)).await
        };
        let ending = self.history.network.process(mode, command).await;
        // Paused time moves on only once the threads that the process has left are done.
        sleep(seconds(1)).await;
        self.check(&ending, &old, &first);
        ending
    }

    /// `old` and `first` are the files and the objects as the run found them.
    fn check(&self, ending: &Ending, old: &Files, first: &BTreeMap<&'static str, Item>) {
        let files = folder::read(self.home.path());
        let last = self.objects();
        assert!(ending.mode == Mode::Apply || files == *old, "a dry run changed the folder");
        for name in files.keys().chain(old.keys()).filter(|name| !last.contains_key(name.as_str())) {
            if is_temporary(name) {
                assert!(!ending.succeeded() || !files.contains_key(name), "exit 0, and {name} is left");
            } else {
                assert!(files.get(name) == old.get(name), "{name} has no wanted object, and was changed");
            }
        }
        for (&name, object) in first {
            let file = files.get(name);
            let is_object = file == Some(&object.bytes) || file == Some(&last[name].bytes);
            assert!(is_object || file == old.get(name), "{name} is neither the old file nor a whole version");
            assert!(is_object || !ending.succeeded(), "exit 0, and {name} is not its object");
            let Some(row) = ending.targets().iter().find(|row| row.id == format!("s3://bucket/site/{name}")) else {
                assert!(!ending.ran_to_its_end(), "{name} has no row");
                continue;
            };
            let code = row.error.as_ref().map_or("", |error| error.code.as_str());
            match row.status {
                Status::Confirmed => assert!(is_object, "false success for {name}"),
                Status::Failed => {
                    assert!(object.is_damaged && code == "ContentMismatch", "false failure for {name}: {code}");
                    assert!(file == old.get(name), "{name} has failed, and its old file is gone");
                }
                Status::Planned => assert_eq!(ending.mode, Mode::DryRun),
                Status::Kept => panic!("{name} was passed over"),
                Status::Unconfirmed => assert!(!ending.had_time, "{name} was given up on"),
            }
        }
    }
}

impl Rerun for Scene {
    async fn run_and_check(&self) -> Ending {
        self.run(Mode::Apply).await
    }

    fn left(&self) -> Vec<String> {
        let files = folder::read(self.home.path());
        files.iter().map(|(name, bytes)| format!("{name} {}", hex::encode(digest::of(Algorithm::Md5, bytes)))).collect()
    }
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let digests = network.pick(&[Digests::Crc, Digests::Md5, Digests::Nothing]);
    network.trace(|| format!("{digests:?}"));
    // One object at a time, since the threads that work on several would make a replay differ.
    let scene = Scene::new(&network, digests, Some(1));
    let history = &scene.history;
    // Nothing can tell of damage to an object that has no digest.
    let shows_damage = digests != Digests::Nothing;
    // A second damaged body after a long outage would be a true `ContentMismatch`.
    history.to_damage.set(u64::from(shows_damage));
    for (key, size) in OBJECTS {
        if network.chance(0.5) {
            let edition = network.pick(&[0, key.len() as u8]);
            folder::write(scene.home.path(), name_of(key), &content(edition, network.pick(&[size, size, 7])));
        }
        if shows_damage && network.chance(0.15) {
            history.damage(key);
        }
    }
    for edition in 100..102 {
        if network.chance(0.6) {
            let (key, size) = network.pick(&[OBJECTS[0], OBJECTS[1], OBJECTS[4], OBJECTS[4]]);
            let size = network.pick(&[size, size, 500, CHUNK + 9000]);
            history.write_after(network.up_to(12), key, content(edition, size));
        }
        scene.run(if network.chance(0.85) { Mode::Apply } else { Mode::DryRun }).await;
        // An unfinished download may be among them.
        let names = Vec::from_iter(folder::read(scene.home.path()).into_keys());
        if network.chance(0.5) {
            folder::damage(scene.home.path(), &names[network.up_to(names.len() as u64 - 1) as usize]);
        }
    }
    network.script(|_| None);
    network.calm().await;
    if scene.run(Mode::Apply).await.succeeded() {
        return;
    }
    for object in scene.objects().into_values().filter(|object| object.is_damaged) {
        history.add(&object.entry.key, EntryKind::Object, object.bytes.clone(), 0);
    }
    assert!(scene.run(Mode::Apply).await.succeeded(), "the rerun did not finish once the objects were mended");
}

#[tokio::test(start_paused = true)]
async fn a_tree_is_restored_around_a_damaged_object_whichever_call_get_first_dies_at() {
    for (digests, damaged) in [(Digests::Crc, None), (Digests::Md5, Some(LARGE)), (Digests::Crc, Some("site/a"))] {
        let build = async |network: Rc<Network>| {
            let scene = Scene::new(&network, digests, None);
            folder::write(scene.home.path(), "a", b"older");
            folder::write(scene.home.path(), name_of(LARGE), b"older");
            if let Some(key) = damaged {
                scene.history.damage(key);
            }
            scene
        };
        let (unbroken, _) = Box::pin(crashes::at_every(Step::Call, build)).await;
        assert_eq!(unbroken.exit(), Some(u8::from(damaged.is_some())), "{damaged:?}");
    }
}
