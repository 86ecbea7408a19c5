//! `s3 verify`: compares files with their objects, once, and writes nothing.

use std::time::Duration;

use futures::StreamExt;

use crate::aws::identity::{self, Account};
use crate::engine::{Run, Stop};
use crate::model::{Code, Problem, Proof, Target};
use crate::s3::compare::Likeness;
use crate::s3::download::{self, Downloader, Setback};
use crate::s3::source::content::Content;
use crate::s3::store::api::{Store, Stored};
use crate::s3::store::bucket::{Bucket, Work};
use crate::s3::store::concurrency::Slot;
use crate::s3::{self, Item, OBJECT, Source, pairing};

const VERIFY: &str = "verify";

pub struct Request {
    pub files: s3::Request,
    pub download: download::Options,
    pub one_way: bool,
    /// Whether every object is read, whatever checksum it has.
    pub reads_all: bool,
}

fn differs(target: &Target, state: &str, code: Code, message: &str) {
    let hint =
        "Find out which side is right before you change either: s3 put replaces the object, and s3 get the file.";
    target.saw(state);
    target.fail(Problem::failed(code, message, hint));
}

fn missing(target: &Target) {
    differs(target, "missing", Code::ObjectMissing, "The file is not in the bucket.");
}

pub async fn verify(run: &Run, store: &dyn Store, account: &dyn Account, request: &Request) -> Result<(), Stop> {
    let s3::Request { bucket, sources, options } = &request.files;
    sources.warnings.iter().for_each(|(code, message)| run.state.warn(*code, message));
    if sources.items.is_empty() {
        let message = "There is no file to compare, which is how a disk that is not mounted looks.";
        return Err(Problem::failed(Code::EmptySource, message, "Check the folder and the filters.").into());
    }
    identity::check_if_named(run, account).await?;
    let bucket = &Bucket::new(run, store, bucket, options)?;
    let is_tree = !sources.coverage.roots.is_empty();
    let mut listed = vec![None; sources.items.len()];
    let mut extras = pairing::Listing::new();
    if is_tree {
        let note = |_: &str, index: Option<usize>, stored: &Stored| {
            if let Some(index) = index {
                listed[index] = Some(stored.clone());
            }
        };
        extras = pairing::sourceless(bucket, sources, Work::Lengthy, note).await?;
    }
    let add = |key: &str| run.state.add(OBJECT, &bucket.url(key), &store.region(), VERIFY);
    run.state.reserve(sources.items.len());
    let targets = Vec::from_iter(sources.items.iter().map(|item| add(&item.key)));
    run.state.transfer.bytes_total.set(sources.items.iter().map(Item::size).sum());
    for key in extras.into_keys().filter(|_| !request.one_way) {
        differs(&add(&key), "extra", Code::FileMissing, "The object has no local file.");
    }
    let downloader = &Downloader::new(bucket, &request.download);
    let pairs = futures::stream::iter(sources.items.iter().zip(&targets).zip(listed));
    let admitted = pairs.then(async |pair @ ((item, _), _)| {
        let slot = bucket.concurrency.admit_object(item.size().unwrap_or(0)).await;
        (pair, slot)
    });
    let each = admitted.for_each_concurrent(None, async |(((item, target), listed), slot)| {
        // The listing of another store may hide a key.
        if is_tree && listed.is_none() && bucket.features.keeps_keys_apart() && item.path().is_some() {
            missing(target);
        } else if let Err(stop) = Box::pin(compare(downloader, request.reads_all, item, target, listed, slot)).await {
            bucket.give_up(target, &stop);
        }
    });
    each.await;
    Ok(())
}

async fn compare<'a>(
    downloader: &Downloader<'a>,
    reads_all: bool,
    item: &Item,
    target: &Target,
    listed: Option<Stored>,
    slot: Slot<'a>,
) -> Result<(), Stop> {
    let bucket = downloader.bucket;
    let key = &item.key;
    let path = match &item.source {
        Source::Unusable(problem) => return Err(Stop::Problem(problem.clone())),
        _ => item.path().ok_or_else(|| Stop::Usage("a stream cannot be verified".into()))?,
    };
    let attempt = async |mut stored: Stored, _slot| {
        let mut file = Content::of_file(path, None).await?;
        let judged = if reads_all { None } else { Some(downloader.judge_file(key, &mut file, &mut stored).await?) };
        let (is_same, proof) = match judged {
            // The ETags of another store may only look like MD5s.
            Some((Likeness::Different, proof))
                if proof == Proof::Checksum || bucket.features.etags_prove_difference() =>
            {
                (false, proof)
            }
            Some((Likeness::Same, proof)) => (true, proof),
            _ => return Ok((downloader.has_same_bytes(key, &mut file, &stored).await?, Proof::Download, stored)),
        };
        bucket.meter(file.size).finish();
        Ok::<_, Setback>((is_same, proof, stored))
    };
    let Some((is_same, proof, stored)) = downloader.persist(key, listed, slot, Duration::ZERO, attempt).await? else {
        missing(target);
        return Ok(());
    };
    if stored.size == item.size() || is_same {
        downloader.record(target, &path.to_string_lossy(), &stored, proof);
    }
    if is_same {
        target.saw("same");
        target.confirm();
    } else {
        differs(target, "different", Code::ContentDiffers, "The file and the object have different content.");
    }
    Ok(())
}
