//! `s3 verify` of a real folder against the model of a bucket.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use bytes::Bytes;
use fastrand::Rng;
use tokio::time::sleep;

use super::folder::{self, content};
use super::mirror::{options, without_logs};
use super::network::{Ending, Network, Wire, seconds};
use super::versions::{Client, Digests, History};
use crate::commands::s3::verify::{Request, verify};
use crate::engine::{Mode, Run};
use crate::model::Status;
use crate::s3::source::payload::CHUNK;
use crate::s3::store::api::EntryKind;
use crate::s3::{self, Destination, Options, Search};

/// The first always has a file and an object, and is the one that a rival rewrites.
const KEYS: [&str; 6] = ["site/a", "site/b", "site/dir/c", "site/dir/deep/d", "site/e", "site/f"];
/// Neighbours, a folder marker and what the filter leaves out.
const NEVER_EXTRA: [&str; 4] = ["site", "site-old/a", "site/dir/", "site/remote.log"];

/// By the id of each row that a whole report has.
type States = BTreeMap<String, &'static str>;

struct Scene {
    history: Rc<History>,
    root: PathBuf,
    one_way: bool,
    reads_all: bool,
    /// True if objects are downloaded. A stored checksum does not show damage to the stored bytes.
    sees_stored_bytes: bool,
}

impl Scene {
    fn add(&self, key: &str, is_sound: bool) {
        let (history, name) = (&self.history, key.strip_prefix("site/").unwrap());
        let size = history.network.pick(&[0, 10, 1000, 1000, 1000, CHUNK + 5000]);
        let bytes = content(1, size);
        let case = if is_sound { 0 } else { history.network.up_to(6) };
        let (has_file, has_object) = (case != 1 || key == KEYS[0], case != 2 || key == KEYS[0]);
        if has_file {
            folder::write(&self.root, name, &bytes);
        }
        if has_object {
            history.add(key, EntryKind::Object, bytes, 3600);
        }
        match case {
            3 => folder::damage(&self.root, name),
            4 => history.damage(key),
            5 => folder::write(&self.root, name, &content(1, size + 1)),
            _ => {}
        }
    }

    fn truth(&self) -> States {
        let files = folder::read(&self.root);
        let mut states = States::new();
        for key in KEYS {
            let object = self.history.current(key);
            let object = object.map(|item| if self.sees_stored_bytes { item.stored() } else { item.bytes });
            let state = match (files.get(key.strip_prefix("site/").unwrap()), object) {
                (Some(file), Some(object)) if *file == object => "same",
                (Some(_), Some(_)) => "different",
                (Some(_), None) => "missing",
                (None, Some(_)) if !self.one_way => "extra",
                (None, _) => continue,
            };
            states.insert(format!("s3://bucket/{key}"), state);
        }
        states
    }

    fn request(&self) -> Request {
        let destination = Destination::parse("s3://bucket/site").unwrap();
        let filter = without_logs();
        let search = Search {
            destination: &destination,
            filter: &filter,
            recursive: true,
            follow_symlinks: true,
            moves: false,
            only_reads: true,
            patterns: &[],
        };
        let sources = search.find(std::slice::from_ref(&self.root)).unwrap();
        // One file at a time, since the threads that read several would make a replay differ.
        let options = Options { part_size: CHUNK / 2, concurrency: Some(1), ..options() };
        Request {
            files: s3::Request { bucket: "bucket".into(), sources, options },
            download: Default::default(),
            one_way: self.one_way,
            reads_all: self.reads_all,
        }
    }

    async fn run_and_check(&self) {
        let old = folder::read(&self.root);
        let first = self.truth();
        let request = self.request();
        let command = async |run: &Run, wire: &Wire| {
            let client = Client(self.history.clone(), wire.clone());
            Box::pin(verify(run, &client, wire, &request)).await
        };
        let ending = self.history.network.process(Mode::Apply, command).await;
        // Paused time moves on only once the threads that the process has left are done.
        sleep(seconds(1)).await;
        assert!(folder::read(&self.root) == old, "verify changed the folder");
        assert!(self.history.removed.borrow().is_empty(), "verify deleted an object");
        check(&ending, &first, &self.truth());
    }
}

/// A row may show the truth as the run found it, or as a rival has left it.
fn check(ending: &Ending, first: &States, last: &States) {
    for row in ending.targets() {
        let id = &row.id;
        assert!(first.contains_key(id), "{id} has a row, and is not to be compared");
        if row.status == Status::Unconfirmed {
            assert!(!ending.had_time, "{id} was given up on");
            continue;
        }
        let state = row.state.as_deref().unwrap_or("undecided");
        assert!(state == first[id] || state == last[id], "{id} is {}, and is called {state}", first[id]);
        assert_eq!(row.status, if state == "same" { Status::Confirmed } else { Status::Failed }, "{id}");
    }
    if ending.ran_to_its_end() || ending.succeeded() {
        let shown = BTreeSet::from_iter(ending.targets().iter().map(|row| &row.id));
        assert_eq!(shown, BTreeSet::from_iter(first.keys()), "a key has no row");
        let differs = ending.targets().iter().any(|row| row.status == Status::Failed);
        assert_eq!(ending.exit(), Some(u8::from(differs)), "the exit code is wrong");
    }
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let home = tempfile::tempdir().unwrap();
    let digests = network.pick(&[Digests::Crc, Digests::Md5, Digests::Nothing]);
    let reads_all = network.chance(0.3);
    let scene = Scene {
        history: History::new(&network, false, digests),
        root: home.path().join("site"),
        one_way: network.chance(0.3),
        reads_all,
        sees_stored_bytes: reads_all || digests == Digests::Nothing,
    };
    network.trace(|| format!("{digests:?}, --download: {reads_all}, --one-way: {}", scene.one_way));
    let is_sound = network.chance(0.3);
    for key in KEYS {
        scene.add(key, is_sound);
    }
    for key in NEVER_EXTRA {
        scene.history.add(key, EntryKind::Object, Bytes::new(), 3600);
    }
    folder::write(&scene.root, "local.log", b"left out");
    // Two bodies with the same damage would agree, which is how settle tells a true difference.
    scene.history.to_damage.set(1);
    if network.chance(0.4) {
        let size = scene.history.current(KEYS[0]).unwrap().entry.size;
        scene.history.write_after(network.up_to(4), KEYS[0], content(network.pick(&[1, 2]), size));
    }
    scene.run_and_check().await;
    network.script(|_| None);
    network.calm().await;
    scene.run_and_check().await;
}
