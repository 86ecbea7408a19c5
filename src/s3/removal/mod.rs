//! `--remove-source`: deletes a local file once its object has been read back.

mod departing;
mod journal;

use std::cell::{Cell, RefCell};
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use self::departing::{Departing, changed};
use self::journal::Journal;
use super::source::content::read_failure;
use super::source::digest::{self, Algorithm};
use super::source::walk::{Item, Sources};
use super::store::bucket::Bucket;
use crate::engine::{Mode, Run, Stop};
use crate::model::{Code, Evidence, Level, Problem, Status, Target};

/// A file whose object is confirmed.
struct Sent<'a> {
    key: &'a str,
    path: &'a Path,
    target: Target,
}

impl Sent<'_> {
    fn is_gone(&self) -> bool {
        self.path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    fn wait_for_removal(&self) {
        self.target.reopen();
        self.target.waiting_for(Some("its source to be removed".into()));
    }
}

pub struct Removal<'a> {
    bucket: &'a Bucket<'a>,
    sources: &'a Sources,
    journal: Journal<'a>,
    /// How many sources that are reached through a link have not been stored yet.
    linked_left: Cell<usize>,
    /// Links, and the files that they lead to, wait for the end: another upload may still read through them.
    links: RefCell<Vec<Sent<'a>>>,
    led_to: RefCell<Vec<Sent<'a>>>,
}

/// Under `--wait-only`, waits for something else to remove each file whose object is confirmed.
pub async fn await_removals(run: &Run, sources: &Sources, uploads: &[Target]) {
    let confirmed = sources.items.iter().zip(uploads).filter(|(_, target)| target.status() == Some(Status::Confirmed));
    let sent = confirmed
        .filter_map(|(item, target)| Some(Sent { key: &item.key, path: item.path()?, target: target.clone() }));
    let mut left =
        Vec::from_iter(sent.filter(|sent| sources.coverage.link_above(sent.path).is_none() && !sent.is_gone()));
    left.iter().for_each(Sent::wait_for_removal);
    while !left.is_empty() && run.pause(Duration::from_secs(1)).await.is_ok() {
        left.extract_if(.., |sent| sent.is_gone()).for_each(|sent| sent.target.confirm());
    }
}

impl<'a> Removal<'a> {
    /// Nothing in a run that may not write, which only checks the named files that are missing.
    pub async fn plan(bucket: &'a Bucket<'a>, sources: &'a Sources) -> Result<Option<Self>, Stop> {
        let journal = Journal::read(bucket, sources).await?;
        if bucket.run.mode != Mode::Apply {
            return Ok(None);
        }
        journal.claim();
        let coverage = &sources.coverage;
        let paths = sources.items.iter().filter_map(Item::path);
        let linked = paths.filter(|path| coverage.links.contains(*path) || coverage.link_above(path).is_some());
        Ok(Some(Self {
            bucket,
            sources,
            journal,
            linked_left: Cell::new(linked.count()),
            links: RefCell::default(),
            led_to: RefCell::default(),
        }))
    }

    /// For each file whose upload has its outcome.
    pub async fn after_upload(&self, key: &'a str, path: &'a Path, target: Target) {
        if target.status() != Some(Status::Confirmed) {
            return;
        }
        let coverage = &self.sources.coverage;
        let sent = Sent { key, path, target };
        if let Some(link) = coverage.link_above(path) {
            self.linked_left.update(|left| left.saturating_sub(1));
            let message = format!("{} is a link to a folder, so it and the files behind it stay.", link.display());
            self.bucket.run.state.warn(Code::SourceKept, message);
        } else if coverage.links.contains(path) {
            self.linked_left.update(|left| left.saturating_sub(1));
            self.links.borrow_mut().push(sent);
        } else if coverage.is_led_to(path) {
            self.led_to.borrow_mut().push(sent);
        } else {
            self.remove(&sent, self.check(&sent).await);
        }
    }

    pub async fn finish(&self, uploads: &[Target]) {
        // One link may lead through another, so all are checked before the first goes.
        let mut checked = Vec::new();
        for link in self.links.take() {
            checked.push((self.check(&link).await.map(|link| link.map(Departing::admit_writers)), link));
        }
        for (departing, link) in checked {
            self.remove(&link, departing);
        }
        for sent in self.led_to.take() {
            if self.linked_left.get() == 0 {
                self.remove(&sent, self.check(&sent).await);
            } else {
                sent.target
                    .warn(Code::SourceKept, "The file stays, because a link that was not uploaded may lead to it.");
            }
        }
        if !self.bucket.run.is_over() && uploads.iter().all(|target| target.status() == Some(Status::Confirmed)) {
            self.journal.close();
        }
    }

    fn remove(&self, sent: &Sent<'_>, checked: Result<Option<Departing<'_>>, Stop>) {
        let target = &sent.target;
        let outcome = checked.and_then(|departing| {
            let permit = self.bucket.part.permit(target, None)?;
            self.journal.note(sent.key);
            Ok(departing.map_or(Ok(()), |departing| departing.remove(&permit))?)
        });
        match outcome {
            Ok(()) => {
                self.bucket.run.state.transfer.other_progress.update(|count| count + 1);
                target.edit(|row| {
                    if let Evidence::Object(object) = &mut row.evidence {
                        object.source_removed = true;
                    }
                });
            }
            Err(Stop::Deadline) => sent.wait_for_removal(),
            Err(stop) => target.fail(stop.problem()),
        }
    }

    /// Reads the file once more, since no time stamp proves that it is the one that was sent. Nothing if it is gone.
    async fn check(&self, &Sent { path, ref target, .. }: &Sent<'a>) -> Result<Option<Departing<'a>>, Stop> {
        let stored = match target.read(|row| row.evidence.clone()) {
            Some(Evidence::Object(stored)) if stored.level == Level::ReadBack => stored,
            _ => {
                let message = format!("{} was not removed, because its object was not read back.", path.display());
                return Err(
                    Problem::denied(Code::ReadBackDenied, message, "Allow s3:GetObject, then run it again.").into()
                );
            }
        };
        let Some((mut departing, bytes)) = Departing::open(path)? else { return Ok(None) };
        let compare = async || {
            let crc = self.bucket.run.await_input(bytes.digests(&[Algorithm::Crc64Nvme])).await?;
            let crc = digest::encode(crc.map_err(|error| read_failure(path, &error))?.concat());
            if (bytes.size(), &*crc) == (stored.size, &stored.checksum) {
                Ok(())
            } else {
                Err(Stop::from(changed(path)))
            }
        };
        compare().await?;
        if departing.shut_out_writers(&bytes)? {
            compare().await?;
        }
        Ok(Some(departing))
    }
}
