//! Takes every object to its goal, many at once, and reads large numbers of them back by listing.

use std::cell::{Cell, RefCell};
use std::task::Poll;
use std::time::Duration;

use futures::StreamExt;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::rm::check_account;
use crate::aws::identity::{self, Account};
use crate::engine::{Mode, Run, Stop};
use crate::model::{Code, Status, Target};
use crate::s3::mirror::Mirror;
use crate::s3::removal::{Removal, await_removals};
use crate::s3::source::content::Content;
use crate::s3::store::api::Store;
use crate::s3::store::bucket::{Bucket, KeyStatus};
use crate::s3::store::concurrency::Slot;
use crate::s3::store::features::strands_objects;
use crate::s3::store::listing::{self, KEYS_PER_PAGE};
use crate::s3::upload::object::{Object, Pause};
use crate::s3::upload::twins::Twins;
use crate::s3::upload::{Uploader, broken, stream};
use crate::s3::{Item, OBJECT, Overwrite, Request, Settings, Source};

/// Written objects are read back once this many have gathered, or the first has waited this long.
const BATCH: usize = 2000;
const BATCH_WAIT: Duration = Duration::from_secs(10);
/// Uploads pause while this many wait for the next batch, as each takes memory until it is read back.
const MOST_WAITING: usize = 3 * BATCH;

pub async fn put(run: &Run, store: &dyn Store, account: &dyn Account, request: &Request) -> Result<(), Stop> {
    let sources = &request.sources;
    let options = &request.options;
    let region = store.region();
    let items = &sources.items;
    sources.warnings.iter().for_each(|(code, message)| run.state.warn(*code, message));
    if items.is_empty() && sources.gone.is_empty() {
        run.state.warn(Code::NothingToUpload, "The sources hold no file, or the filters leave out every one.");
    }
    let add = |item: &Item| run.state.add(OBJECT, &format!("s3://{}/{}", request.bucket, item.key), &region, "put");
    run.state.reserve(items.len());
    let targets: Vec<_> = items.iter().map(add).collect();
    run.state.transfer.bytes_total.set(items.iter().map(Item::size).sum());

    let bucket = &Bucket::new(run, store, &request.bucket, options)?;
    let prepare = async {
        if options.delete {
            check_account(bucket, account).await?;
        } else {
            identity::check_if_named(run, account).await?;
        }
        let removal = if options.remove_source { Box::pin(Removal::plan(bucket, sources)).await? } else { None };
        let mirror = if options.delete { Some(Box::pin(Mirror::plan(bucket, sources, &targets)).await?) } else { None };
        Ok::<_, Stop>((removal, mirror))
    };
    let give_up =
        |stop: &Stop| targets.iter().filter(|target| target.is_open()).for_each(|target| run.give_up(target, stop));
    let call_off = |stop: &Stop| match stop {
        // It is the deletions that are refused, and the run's own error says so.
        Stop::Problem(problem) if problem.code == Code::TooManyDeletions => {
            targets.iter().for_each(|target| target.keep("the mirror stopped before any upload"));
        }
        _ => give_up(stop),
    };
    let (removal, mirror) = prepare.await.inspect_err(call_off)?;

    let uploader = &Uploader::new(bucket);
    let twins = &Twins::among(bucket, items, &targets);
    let (last, first): (Vec<_>, Vec<_>) = items.iter().zip(&targets).partition(|(item, _)| options.goes_last(item));
    let mut outcome = Box::pin(upload_all(uploader, twins, removal.as_ref(), &first)).await;
    if outcome.is_ok() && first.iter().all(|(_, target)| went_well(target)) {
        outcome = Box::pin(upload_all(uploader, twins, removal.as_ref(), &last)).await;
    } else if first.iter().any(|(_, target)| target.has_error()) {
        last.iter().for_each(|(_, target)| target.keep("--last holds it back, because another upload failed"));
    }
    if let Err(stop) = &outcome {
        give_up(stop);
    }
    if let Some(removal) = &removal {
        Box::pin(removal.finish(&targets)).await;
    } else if options.remove_source && run.mode == Mode::WaitOnly {
        Box::pin(await_removals(run, sources, &targets)).await;
    }
    if let Some(mut mirror) = mirror {
        if outcome.is_ok() && targets.iter().all(went_well) {
            Box::pin(mirror.settle()).await;
        } else if targets.iter().any(Target::has_error) {
            mirror.call_off("an upload failed, so nothing is deleted");
        }
    }
    outcome
}

/// Only a dry run leaves a target planned.
fn went_well(target: &Target) -> bool {
    matches!(target.status(), Some(Status::Confirmed | Status::Planned))
}

/// `items` are in the order of their keys.
async fn upload_all<'a>(
    uploader: &'a Uploader<'a>,
    twins: &Twins<'a>,
    removal: Option<&Removal<'a>>,
    items: &[(&'a Item, &Target)],
) -> Result<(), Stop> {
    let bucket = uploader.bucket;
    let in_bulk = items.len() >= KEYS_PER_PAGE;
    // Only a listing tells a dry run that the bucket is missing.
    let checks_bucket = bucket.run.mode == Mode::DryRun;
    let keys: Vec<_> = items.iter().filter(|_| in_bulk || checks_bucket).map(|(item, _)| item.key.as_str()).collect();
    let listed = listing::survey(bucket, &keys, checks_bucket).await?;
    drop(keys);
    if in_bulk && strands_objects(bucket.store.server()) {
        let new = items.iter().zip(&listed).filter(|(_, seen)| matches!(seen, KeyStatus::Absent));
        Box::pin(uploader.obstacles.learn(bucket, new.map(|((item, _), _)| item.key.as_str()))).await?;
    }
    // With settings to compare, or under --force, each object that exists gets a HEAD anyway.
    let trusts_listing =
        bucket.options.settings == Settings::default() && bucket.options.overwrite != Overwrite::Always;
    let present = items.iter().zip(&listed).filter(|(_, seen)| trusts_listing && matches!(seen, KeyStatus::Present(_)));
    let heads_each = broken::sample(bucket, present.map(|((item, _), _)| *item)).await.unwrap_or(true);

    let line =
        &UploadQueue { bucket, twins, removal, written: Written::default(), all_begun: CancellationToken::new() };
    let upload = async {
        let mut listed = listed.into_iter();
        let admitted = futures::stream::iter(items.iter().copied()).then(|(item, target)| async move {
            line.written.room().await;
            (item, target.clone(), line.bucket.concurrency.admit_object(item.size().unwrap_or(0)).await)
        });
        let all_begun = futures::stream::poll_fn(|_| {
            line.all_begun.cancel();
            Poll::Ready(None)
        });
        let each = admitted.chain(all_begun).for_each_concurrent(None, |(item, target, slot)| {
            let listed = listed.next().filter(|seen| !(heads_each && matches!(seen, KeyStatus::Present(_))));
            async move {
                if let Some(mut object) = Box::pin(open(uploader, item, target, listed)).await {
                    object.pause_at_receipt = in_bulk && !line.bucket.listing_denied.get();
                    line.drive(object, Some(slot)).await;
                }
            }
        });
        each.await;
        line.written.close();
    };
    tokio::join!(biased; upload, line.read_back());
    for (item, target) in twins.check(bucket).await {
        if let Some((removal, path)) = removal.zip(item.path()) {
            Box::pin(removal.after_upload(&item.key, path, target.clone())).await;
        }
    }
    Ok(())
}

/// The objects in progress.
struct UploadQueue<'a, 'r> {
    bucket: &'a Bucket<'a>,
    twins: &'r Twins<'a>,
    removal: Option<&'r Removal<'a>>,
    written: Written<'a>,
    all_begun: CancellationToken,
}

impl<'a> UploadQueue<'a, '_> {
    /// An object that gives way goes on once every other has had a turn, so that no number of bad keys starves a good one.
    async fn drive(&self, mut object: Object<'a>, mut slot: Option<Slot<'a>>) {
        loop {
            match Box::pin(object.settle()).await {
                None => break,
                Some(Pause::AtReceipt) => return self.written.add(object),
                Some(Pause::GaveWay) => drop(slot.take()),
            }
            self.all_begun.cancelled().await;
            slot = Some(self.bucket.concurrency.admit_object(object.size()).await);
        }
        if let Some(removal) = self.removal.filter(|_| !self.twins.include(object.key))
            && let Some((path, target)) = object.origin()
        {
            // A place bounds the files that are open at once.
            let _slot = match slot {
                Some(slot) => slot,
                None => self.bucket.concurrency.admit_object(0).await,
            };
            Box::pin(removal.after_upload(object.key, path, target)).await;
        }
    }

    async fn read_back(&self) {
        let bucket = self.bucket;
        let batches = futures::stream::unfold((), |()| async {
            let mut batch = self.written.next_batch().await?;
            batch.sort_unstable_by_key(|object| object.key);
            let keys: Vec<_> = batch.iter().map(|object| object.key).collect();
            // Whatever stops the listing will stop each object's own look too, and is reported there.
            let mut observations = listing::survey(bucket, &keys, false).await.unwrap_or_default().into_iter();
            batch.iter_mut().for_each(|object| (object.listed, object.pause_at_receipt) = (observations.next(), false));
            Some((futures::stream::iter(batch), ()))
        });
        let each = batches.flatten().for_each_concurrent(None, async |object| {
            let slot =
                if object.is_listed_as_written() { None } else { Some(bucket.concurrency.admit_object(0).await) };
            self.drive(object, slot).await;
        });
        each.await;
    }
}

/// Nothing if the item already has its outcome.
async fn open<'a>(
    uploader: &'a Uploader<'a>,
    item: &'a Item,
    target: Target,
    listed: Option<KeyStatus>,
) -> Option<Object<'a>> {
    let bucket = uploader.bucket;
    let open = async {
        bucket.check_usable()?;
        let content = match &item.source {
            Source::File { path, .. } => {
                let open = async || Content::of_file(path, bucket.options.checksums.as_ref()).await;
                bucket.run.within_deadline(bucket.run.retry(open)).await??
            }
            Source::Stream(_) if bucket.run.mode == Mode::DryRun => return Ok(None),
            Source::Stream(source) => {
                return Box::pin(stream::receive(uploader, &item.key, source, &target)).await.map(Some);
            }
            Source::Unusable(problem) => return Err(Stop::Problem(problem.clone())),
            #[cfg(test)]
            Source::Memory(bytes) => Content::of_piece(crate::s3::source::payload::Piece::Memory(bytes.clone())),
        };
        let mut object = Object::new(uploader, &item.key, target.clone(), content, None);
        object.listed = listed;
        Ok(Some(object))
    };
    match open.await {
        Ok(Some(object)) => return Some(object),
        Ok(None) => target.plan(),
        Err(stop) => bucket.give_up(&target, &stop),
    }
    None
}

/// The objects that are written and not yet read back.
#[derive(Default)]
struct Written<'a> {
    objects: RefCell<Vec<Object<'a>>>,
    closed: Cell<bool>,
    changed: Notify,
    emptied: Notify,
}

impl<'a> Written<'a> {
    fn add(&self, object: Object<'a>) {
        self.objects.borrow_mut().push(object);
        if matches!(self.objects.borrow().len(), 1 | BATCH) {
            self.changed.notify_one();
        }
    }

    async fn room(&self) {
        while self.objects.borrow().len() >= MOST_WAITING {
            self.emptied.notified().await;
        }
    }

    fn close(&self) {
        self.closed.set(true);
        self.changed.notify_one();
    }

    /// Nothing once every object has been handed out.
    async fn next_batch(&self) -> Option<Vec<Object<'a>>> {
        while self.objects.borrow().is_empty() && !self.closed.get() {
            self.changed.notified().await;
        }
        let began = Instant::now();
        while self.objects.borrow().len() < BATCH && !self.closed.get() && began.elapsed() < BATCH_WAIT {
            drop(timeout(BATCH_WAIT.saturating_sub(began.elapsed()), self.changed.notified()).await);
        }
        self.emptied.notify_one();
        Some(self.objects.take()).filter(|batch| !batch.is_empty())
    }
}
