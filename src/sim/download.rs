//! `s3 get` from the model of a bucket into a real folder.
//!
//! Each run fetches one object, so that its ranges can come in parallel and a replay is still exact.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use bytes::Bytes;
use fastrand::Rng;
use tokio::time::sleep;

use super::folder::content;
use super::mirror::{options, without_logs};
use super::network::{Ending, Network, Wire, seconds};
use super::versions::{Client, Digests, History};
use crate::commands::s3::get::{Request, Wanted, get};
use crate::engine::{Mode, Run};
use crate::s3::Options;
use crate::s3::source::payload::CHUNK;
use crate::s3::store::api::EntryKind;

const KEY: &str = "site/data";
const NAME: &str = "data";

fn names(folder: &Path) -> Vec<OsString> {
    let mut names = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()));
    names.sort();
    names
}

async fn run_and_check(history: &Rc<History>, request: &Request, folder: &Path, mode: Mode) -> Ending {
    let (file, object) = (|| fs::read(folder.join(NAME)).ok().map(Bytes::from), || history.current(KEY).unwrap().bytes);
    let (old, old_names, first) = (file(), names(folder), object());
    let command = async |run: &Run, wire: &Wire| {
        let client = Client(history.clone(), wire.clone());
        Box::pin(get(run, &client, wire, request)).await
    };
    let ending = history.network.process(mode, command).await;
    // Paused time moves on only once the threads that the process has left are done.
    sleep(seconds(1)).await;
    let now = file();
    let (is_object, is_unchanged) = (now == Some(first) || now == Some(object()), now == old);
    assert!(is_object || is_unchanged, "the file is neither the old one nor a whole version");
    assert!(is_object || !ending.succeeded(), "exit 0, and the file is not the object");
    assert!(mode == Mode::Apply || (is_unchanged && names(folder) == old_names), "a dry run changed the folder");
    ending
}

pub async fn simulate(rng: Rng) {
    let (network, home) = (Network::new(rng).await, tempfile::tempdir().unwrap());
    let (folder, sizes) = (home.path(), [0, 1000, 1000, CHUNK + 5000, CHUNK + 5000, CHUNK + 5000]);
    let (size, digests) = (network.pick(&sizes), network.pick(&[Digests::Crc, Digests::Md5, Digests::Nothing]));
    let history = History::new(&network, false, digests);
    history.add(KEY, EntryKind::Object, content(1, size), 3600);
    for key in ["site", "site-old/other", "site/a.log"] {
        history.add(key, EntryKind::Object, Bytes::from("unwanted"), 3600);
    }
    if network.chance(0.6) {
        let old = content(network.pick(&[0, 0, 1]), network.pick(&[size, size, 10]));
        fs::write(folder.join(NAME), old).unwrap();
    }
    let wanted = match network.up_to(2) {
        0 => Wanted::Tree(without_logs(), folder.into()),
        1 => Wanted::Into(KEY.into(), folder.into()),
        _ => Wanted::As(KEY.into(), folder.join(NAME)),
    };
    let part_size = network.pick(&[CHUNK / 4, CHUNK / 4, CHUNK * 4]);
    let request = Request {
        bucket: "bucket".into(),
        wanted,
        options: Options { part_size, ..options() },
        download: Default::default(),
    };
    network.trace(|| format!("{size} bytes in parts of {part_size}, {digests:?}"));
    for edition in 2..5 {
        // Nothing can tell of damage to an object that has no digest.
        history.to_damage.set(if digests == Digests::Nothing { 0 } else { network.up_to(2) });
        if network.chance(0.6) {
            let new_size = if network.chance(0.7) { size } else { network.pick(&sizes) };
            history.write_after(network.up_to(6), KEY, content(edition, new_size));
        }
        let mode = if network.chance(0.85) { Mode::Apply } else { Mode::DryRun };
        run_and_check(&history, &request, folder, mode).await;
    }
    network.script(|_| None);
    history.to_damage.set(0);
    network.calm().await;
    assert!(run_and_check(&history, &request, folder, Mode::Apply).await.succeeded(), "the rerun did not finish");
    assert_eq!(names(folder), [NAME], "the rerun left a temporary file, or fetched another key");
}
