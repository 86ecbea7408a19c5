//! Gives checked downloads their names: flush, rename, flush the folder. Small files go through that in batches.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use jiff::Timestamp;
use tokio::sync::{Notify, Semaphore, SemaphorePermit, oneshot};

use super::partial::{self, Partial, write_at};
use super::place::Place;
use crate::s3::source::fingerprint::Fingerprint;

/// The bytes that may wait in memory. Each file counts as at least a thousandth of that.
const ROOM: u32 = 16 << 20;
const MOST_IN_A_BATCH: usize = 512;
/// With fewer files, flushing each is cheaper than flushing all that any program has written to the disk.
const FEWEST_TO_FLUSH_AT_ONCE: usize = 8;

pub enum Body {
    Memory(Bytes),
    /// Finished and flushed already.
    Flushed(Partial),
}

pub struct Job {
    pub place: Place,
    pub body: Body,
    pub modified: Option<Timestamp>,
    pub may_replace: bool,
}

/// Only a run that may write has one, and every write of a download to the disk needs it.
pub struct Committer {
    waiting: RefCell<Vec<(Job, oneshot::Sender<io::Result<()>>)>>,
    added: Notify,
    room: Semaphore,
    most_open: usize,
}

impl Committer {
    pub fn new(descriptors: u64) -> Self {
        let most_open = usize::try_from(descriptors / 8).unwrap_or(usize::MAX).clamp(1, MOST_IN_A_BATCH);
        Self { waiting: RefCell::default(), added: Notify::new(), room: Semaphore::new(ROOM as usize), most_open }
    }

    pub async fn room_for(&self, size: u64) -> Option<SemaphorePermit<'_>> {
        self.room.acquire_many(u32::try_from(size).unwrap_or(ROOM).clamp(ROOM / 1024, ROOM)).await.ok()
    }

    pub async fn commit(&self, job: Job) -> io::Result<()> {
        let (sender, outcome) = oneshot::channel();
        self.waiting.borrow_mut().push((job, sender));
        self.added.notify_one();
        outcome.await.map_err(io::Error::other)?
    }

    /// For a tree that has no object.
    pub fn make_root(&self, root: &Path) -> io::Result<()> {
        fs::create_dir_all(root)
    }

    /// The work of making a folder, for another thread.
    pub fn folder_maker(&self) -> fn(&Place) -> io::Result<()> {
        |place| {
            place.make_folders(true)?;
            flush_folders(place.folders().collect()).into_values().next().map_or(Ok(()), Err)
        }
    }

    pub fn remove_leftover(&self, place: &Place) {
        partial::remove_leftover(place);
    }

    /// Removes the temporary files of earlier runs, which a backup of the folders would take along.
    pub async fn tidy(&self, folders: Vec<PathBuf>) {
        let tidy = move || folders.iter().map(PathBuf::as_path).for_each(partial::remove_leftovers_in);
        tokio::task::spawn_blocking(tidy).await.ok();
    }

    /// To be run beside the downloads. What arrives during one batch makes up the next.
    pub async fn serve(&self) -> Infallible {
        loop {
            let count = self.waiting.borrow().len().min(self.most_open);
            if count == 0 {
                self.added.notified().await;
                continue;
            }
            let (jobs, senders): (Vec<_>, Vec<_>) = self.waiting.borrow_mut().drain(..count).unzip();
            let outcomes = tokio::task::spawn_blocking(move || commit(jobs)).await.unwrap_or_default();
            senders.into_iter().zip(outcomes).for_each(|(sender, outcome)| drop(sender.send(outcome)));
        }
    }
}

fn write(place: &Place, bytes: &[u8], modified: Option<Timestamp>) -> io::Result<Partial> {
    let replaces_one = fs::symlink_metadata(&place.path).is_ok_and(|old| old.is_file());
    let partial = Partial::claim(place, replaces_one)?;
    write_at(&partial.file, bytes, 0)?;
    partial.finish(bytes.len() as u64, modified, replaces_one.then_some(place.path.as_path())).map(|()| partial)
}

fn commit(jobs: Vec<Job>) -> Vec<io::Result<()>> {
    let mut places = Vec::new();
    let mut partials = Vec::new();
    for Job { place, body, modified, may_replace } in jobs {
        partials.push(match body {
            Body::Memory(bytes) => write(&place, &bytes, modified).map(|partial| (partial, false)),
            Body::Flushed(partial) => Ok((partial, true)),
        });
        places.push((place, may_replace));
    }
    let unflushed = partials.iter().flatten().filter(|(_, is_flushed)| !is_flushed);
    let all_flushed = flush_at_once(&Vec::from_iter(unflushed.map(|(partial, _)| &*partial.file)));
    let rename = |((place, may_replace), written): (&(Place, bool), io::Result<(Partial, bool)>)| {
        let (partial, is_flushed) = written?;
        if !is_flushed && !all_flushed {
            partial.file.sync_all()?;
        }
        partial.rename_to(&place.path, *may_replace)
    };
    let renamed = Vec::from_iter(places.iter().zip(partials).map(rename));
    let done = places.iter().zip(&renamed).filter(|(_, outcome)| outcome.is_ok());
    let failures = flush_folders(done.flat_map(|((place, _), _)| place.folders()).collect());
    let with_folders = |((place, _), outcome): (&(Place, bool), io::Result<()>)| {
        let failure = place.folders().find_map(|folder| failures.get(folder));
        outcome.and(failure.map_or(Ok(()), |error| Err(io::Error::new(error.kind(), error.to_string()))))
    };
    places.iter().zip(renamed).map(with_folders).collect()
}

/// Gives the folders that could not be flushed. Windows and some file systems flush none, which is no failure.
fn flush_folders(folders: BTreeSet<&Path>) -> BTreeMap<&Path, io::Error> {
    let mut failures = BTreeMap::new();
    let folders = Vec::from_iter(folders);
    for some in folders.chunks(MOST_IN_A_BATCH / 8) {
        let open = Vec::from_iter(some.iter().filter_map(|folder| Some((*folder, File::open(folder).ok()?))));
        if !flush_at_once(&Vec::from_iter(open.iter().map(|(_, file)| file))) {
            failures.extend(open.iter().filter_map(|(folder, file)| Some((*folder, file.sync_all().err()?))));
        }
    }
    failures.retain(|_, error| !matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported));
    failures
}

/// Flushes each file system that holds one of the files. False if each file must be flushed by itself.
fn flush_at_once(files: &[&File]) -> bool {
    let mut devices = BTreeSet::new();
    files.len() >= FEWEST_TO_FLUSH_AT_ONCE
        && files.iter().all(|file| match file.metadata().map(|metadata| Fingerprint::of(&metadata).inode) {
            Ok(Some((device, _))) => !devices.insert(device) || flush_file_system(file),
            _ => false,
        })
}

/// FUSE and network file systems may do nothing for `syncfs`, so only ext4, XFS and Btrfs count.
#[cfg(target_os = "linux")]
fn flush_file_system(file: &File) -> bool {
    let is_known = |kind: u32| matches!(kind, 0xef53 | 0x5846_5342 | 0x9123_683e);
    rustix::fs::fstatfs(file).is_ok_and(|fs| is_known(fs.f_type as u32)) && rustix::fs::syncfs(file).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn flush_file_system(_: &File) -> bool {
    false
}
