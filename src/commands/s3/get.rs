//! `s3 get`: takes every object to its file, many at once.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use futures::StreamExt;

use crate::aws::identity::{self, Account};
use crate::engine::{Mode, Run, Stop};
use crate::model::{Code, Problem, Status, Target};
use crate::s3::download::commit::Committer;
use crate::s3::download::file::Download;
use crate::s3::download::place::{self, Place};
use crate::s3::download::stream::Sink;
use crate::s3::download::{self, Downloader};
use crate::s3::source::filter::Exclusions;
use crate::s3::source::fingerprint::Fingerprint;
use crate::s3::spelling::{ancestors, folded};
use crate::s3::store::api::{Store, Stored};
use crate::s3::store::bucket::{Bucket, Work};
use crate::s3::store::concurrency::Slot;
use crate::s3::store::listing;
use crate::s3::{self, Filter, OBJECT};

const GET: &str = "get";

pub enum Wanted {
    /// What the filter takes under the options' folder.
    Tree(Filter, PathBuf),
    /// One key, under its own name in a folder.
    Into(String, PathBuf),
    As(String, PathBuf),
    Stream(String, Sink),
}

pub struct Request {
    pub bucket: String,
    pub wanted: Wanted,
    pub options: s3::Options,
    pub download: download::Options,
}

pub async fn get(run: &Run, store: &dyn Store, account: &dyn Account, request: &Request) -> Result<(), Stop> {
    identity::check_if_named(run, account).await?;
    let bucket = &Bucket::new(run, store, &request.bucket, &request.options)?;
    let downloader = &Downloader::new(bucket, &request.download);
    let committer = (run.mode == Mode::Apply).then(|| Committer::new(request.options.descriptors));
    let committer = committer.as_ref();
    let add = |key: &str| run.state.add(OBJECT, &bucket.url(key), &store.region(), GET);
    let one_file = async |key: &str, place: Result<Place, Problem>, target: &Target| {
        let download = Download { downloader, committer, key, place: &place?, target };
        download.settle(None, bucket.concurrency.admit_object(0).await).await
    };
    let work = async {
        let (target, outcome) = match &request.wanted {
            Wanted::Tree(filter, root) => return Tree { downloader, committer, root }.fetch(filter).await,
            Wanted::Into(key, folder) => {
                let target = add(key);
                let name = key.rsplit('/').next().unwrap_or(key);
                (target.clone(), one_file(key, Place::under(folder, name), &target).await)
            }
            Wanted::As(key, path) => {
                let target = add(key);
                (target.clone(), one_file(key, Ok(Place::typed(path)), &target).await)
            }
            Wanted::Stream(key, sink) => {
                let target = add(key);
                (target.clone(), downloader.stream(key, sink, &target).await)
            }
        };
        outcome.or_else(|stop| {
            run.give_up(&target, &stop);
            Ok(())
        })
    };
    let Some(committer) = committer else { return Box::pin(work).await };
    tokio::select! {
        biased;
        outcome = Box::pin(work) => outcome,
        never = committer.serve() => match never {},
    }
}

struct Tree<'a, 'r> {
    downloader: &'r Downloader<'a>,
    committer: Option<&'r Committer>,
    root: &'r Path,
}

fn is_one_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| match Fingerprint::of(&fs::symlink_metadata(path).ok()?).inode {
        Some(inode) => Some((inode, None)),
        None => Some(((0, 0), Some(fs::canonicalize(path).ok()?))),
    };
    identity(one).is_some_and(|one| identity(other) == Some(one))
}

impl<'a> Tree<'a, '_> {
    /// In the order of their keys.
    async fn list(&self, filter: &Filter) -> Result<Vec<(String, Stored)>, Stop> {
        let bucket = self.downloader.bucket;
        let folder = &self.downloader.bucket.options.folder;
        let mut objects = Vec::new();
        let mut is_empty = true;
        let mut exclusions = Exclusions::of_download(filter, bucket.name, folder);
        let note = |key: String, stored: Stored| {
            let is_taken = (key != *folder || stored.size > Some(0)) && filter.takes("", &key[folder.len()..]);
            exclusions.note(&key, is_taken);
            is_empty = false;
            objects.extend(is_taken.then_some((key, stored)));
        };
        listing::of_folder(bucket, Work::Lengthy, note).await?;
        exclusions.check("fetched").map_err(Stop::Usage)?;
        if is_empty && !bucket.options.allow_empty {
            let message = format!("There is no object under {}.", bucket.url(folder));
            let hint = "Check the prefix, which is taken as a folder. If it may be empty, pass --allow-empty.";
            return Err(Problem::failed(Code::EmptySource, message, hint).retryable().into());
        } else if objects.is_empty() && !bucket.options.allow_empty {
            bucket
                .run
                .state
                .warn(Code::NothingFound, "The filters leave out every object, or there is only a folder marker.");
        }
        objects.sort_by(|a, b| a.0.cmp(&b.0));
        objects.dedup_by(|a, b| a.0 == b.0);
        Ok(objects)
    }

    fn relative<'k>(&self, key: &'k str) -> &'k str {
        &key[self.downloader.bucket.options.folder.len()..]
    }

    async fn fetch(&self, filter: &Filter) -> Result<(), Stop> {
        let bucket = self.downloader.bucket;
        let objects = &self.list(filter).await?;
        let state = &bucket.run.state;
        let region = bucket.store.region();
        if let Some(committer) = self.committer.filter(|_| objects.is_empty()) {
            committer
                .make_root(self.root)
                .map_err(|error| place::conflict(format!("{}: {error}", self.root.display())))?;
        }
        state.reserve(objects.len());
        let targets = &Vec::from_iter(objects.iter().map(|(key, _)| state.add(OBJECT, &bucket.url(key), &region, GET)));
        state
            .transfer
            .bytes_total
            .set(Some(objects.iter().fold(0, |sum: u64, (_, it)| sum.saturating_add(it.size.unwrap_or(0)))));

        // A disk may take keys that differ in letter case or Unicode form for one, so all but the first of those wait.
        let mut firsts = HashMap::new();
        let hasher = RandomState::new();
        let mut twins = HashMap::<_, Vec<_>>::new();
        let mut at_once = Vec::from_iter(0..objects.len());
        at_once.retain(|&index| {
            let first = *firsts.entry(hasher.hash_one(folded(&objects[index].0))).or_insert(index);
            if first != index {
                twins.entry(first).or_insert_with(|| vec![first]).push(index);
            }
            first == index
        });
        drop(firsts);
        let admit =
            async |index: usize| (index, bucket.concurrency.admit_object(objects[index].1.size.unwrap_or(0)).await);
        let one = async |(index, slot): (usize, Slot<'a>)| {
            if let Err(stop) = Box::pin(self.settle(objects, index, &targets[index], slot)).await {
                bucket.give_up(&targets[index], &stop);
            }
        };
        futures::stream::iter(at_once).then(&admit).for_each_concurrent(None, &one).await;
        let in_turn = async |group: Vec<usize>| {
            let path = |index: usize| self.root.join(self.relative(&objects[index].0));
            for (at, &index) in group.iter().enumerate().skip(1) {
                let is_its_file = |other: &&usize| {
                    targets[**other].status() == Some(Status::Confirmed) && is_one_file(&path(**other), &path(index))
                };
                match group[..at].iter().find(is_its_file).filter(|_| !objects[index].0.ends_with('/')) {
                    Some(&other) => {
                        targets[index].fail(place::conflict(format!("the disk takes it for {:?}", objects[other].0)))
                    }
                    None => one(admit(index).await).await,
                }
            }
        };
        futures::stream::iter(twins.into_values()).for_each_concurrent(16, in_turn).await;
        if let Some(committer) = self.committer
            && targets.iter().all(|target| target.status() == Some(Status::Confirmed))
        {
            let folders: BTreeSet<_> =
                objects.iter().flat_map(|(key, _)| ancestors(self.relative(key))).chain([""]).collect();
            let paths = folders.into_iter().map(|folder| self.root.join(folder)).collect();
            bucket.run.await_input(committer.tidy(paths)).await?;
        }
        Ok(())
    }

    async fn settle(
        &self,
        objects: &[(String, Stored)],
        index: usize,
        target: &Target,
        slot: Slot<'a>,
    ) -> Result<(), Stop> {
        let (key, stored) = &objects[index];
        let marker = self.relative(key).strip_suffix('/').filter(|_| stored.size == Some(0));
        let place = &Place::under(self.root, marker.unwrap_or(self.relative(key)))?;
        let is_object = |above: &&str| objects.binary_search_by(|(key, _)| key.as_str().cmp(above)).is_ok();
        if let Some(above) = ancestors(key).find(is_object) {
            return Err(place::conflict(format!("the key {above:?} is a file where this one needs a folder")).into());
        }
        let download = Download { downloader: self.downloader, committer: self.committer, key, place, target };
        if marker.is_some() { download.make_folder().await } else { download.settle(Some(stored.clone()), slot).await }
    }
}
