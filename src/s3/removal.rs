//! `--remove-source`: deletes a local file once its object has been read back.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::{fs, io};

use super::source::content::Content;
use super::source::digest;
use super::source::walk::{Source, Sources};
use super::store::bucket::Bucket;
use crate::engine::Stop;
use crate::model::{Evidence, Level, Permit, Problem, Status, Target};

pub struct Removal<'a> {
    bucket: &'a Bucket<'a>,
    sources: &'a Sources,
    /// How many sources that are reached through a link have not been stored yet.
    linked_left: Cell<usize>,
    /// Links, and the files that they lead to, wait for the end: another upload may still read through them.
    links: RefCell<Vec<(&'a Path, Target)>>,
    led_to: RefCell<Vec<(&'a Path, Target)>>,
}

fn changed(path: &Path) -> Stop {
    let message = format!("{} changed after it was sent, so it was not removed.", path.display());
    Problem::failed("SourceChanged", message, "Run it again once nothing writes to the file.").retryable().into()
}

fn unlink(_: &Permit, path: &Path) -> Result<(), Stop> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            let message = format!("The object is in place, but {} cannot be removed: {error}", path.display());
            Err(Problem::failed("SourceNotRemoved", message, "Allow writing to its folder, then run it again.").into())
        }
        _ => Ok(()),
    }
}

impl<'a> Removal<'a> {
    pub fn new(bucket: &'a Bucket<'a>, sources: &'a Sources) -> Self {
        let coverage = &sources.coverage;
        let linked = sources.items.iter().filter(|item| match &item.source {
            Source::File { path, .. } => coverage.links.contains(&**path) || coverage.link_above(path).is_some(),
            _ => false,
        });
        let linked_left = Cell::new(linked.count());
        Self { bucket, sources, linked_left, links: RefCell::default(), led_to: RefCell::default() }
    }

    /// For each file whose upload has its outcome.
    pub async fn after_upload(&self, path: &'a Path, target: Target) {
        if target.status() != Some(Status::Confirmed) {
            return;
        }
        let coverage = &self.sources.coverage;
        if let Some(link) = coverage.link_above(path) {
            self.linked_left.update(|left| left.saturating_sub(1));
            let message = format!("{} is a link to a folder, so it and the files behind it stay.", link.display());
            self.bucket.run.state.warn("SourceKept", message);
        } else if coverage.links.contains(path) {
            self.linked_left.update(|left| left.saturating_sub(1));
            self.links.borrow_mut().push((path, target));
        } else if coverage.is_led_to(path) {
            self.led_to.borrow_mut().push((path, target));
        } else {
            self.remove(path, &target).await;
        }
    }

    pub async fn finish(&self) {
        // One link may lead through another, so all are checked before the first goes.
        let mut checked = Vec::new();
        for (path, target) in self.links.take() {
            checked.push((self.check(path, &target).await, path, target));
        }
        for (permit, path, target) in checked {
            // A file may have taken the link's place while the others were being checked.
            let is_replaced = fs::symlink_metadata(path).is_ok_and(|now| !now.is_symlink());
            let permit = if is_replaced { Err(changed(path)) } else { permit };
            self.record(&target, permit.and_then(|permit| permit.map_or(Ok(()), |permit| unlink(&permit, path))));
        }
        for (path, target) in self.led_to.take() {
            if self.linked_left.get() == 0 {
                self.remove(path, &target).await;
            } else {
                target.warn("SourceKept", "The file stays, because a link that was not uploaded may lead to it.");
            }
        }
    }

    async fn remove(&self, path: &Path, target: &Target) {
        let permit = self.check(path, target).await;
        self.record(target, permit.and_then(|permit| permit.map_or(Ok(()), |permit| unlink(&permit, path))));
    }

    fn record(&self, target: &Target, outcome: Result<(), Stop>) {
        match outcome {
            Ok(()) => {
                self.bucket.run.state.transfer.other_progress.update(|count| count + 1);
                target.edit(|row| {
                    if let Evidence::Object(object) = &mut row.evidence {
                        object.source_removed = true;
                    }
                });
            }
            Err(Stop::Deadline) => {
                target.reopen();
                target.waiting_for(Some("its source to be removed".into()));
            }
            Err(stop) => target.fail(stop.problem()),
        }
    }

    /// Reads the file once more, since no time stamp proves that it is the one that was sent. Nothing if it is gone.
    async fn check(&self, path: &Path, target: &Target) -> Result<Option<Permit>, Stop> {
        let run = self.bucket.run;
        let stored = match target.read(|row| row.evidence.clone()) {
            Some(Evidence::Object(stored)) if stored.level == Level::ReadBack => stored,
            _ => {
                let message = format!("{} was not removed, because its object was not read back.", path.display());
                return Err(Problem::denied("ReadBackDenied", message, "Allow s3:GetObject, then run it again.").into());
            }
        };
        if fs::symlink_metadata(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            return Ok(None);
        }
        if fs::metadata(path).is_ok_and(|now| !now.is_file()) {
            return Err(changed(path));
        }
        let mut content = run.await_input(run.retry(async || Content::of_file(path).await)).await??;
        run.await_input(content.hash(None)).await??;
        let checksum = content.crc().map(|crc| digest::encode(crc.to_be_bytes()));
        if content.size != stored.size || checksum.as_deref() != Some(&stored.checksum) {
            return Err(changed(path));
        }
        run.await_input(content.verify()).await??;
        Ok(Some(self.bucket.part.permit(target, None)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Consent;

    #[test]
    fn only_a_file_that_is_gone_already_excuses_a_failed_removal() {
        let (home, permit) = (tempfile::tempdir().unwrap(), Consent::ToRules.part("", None, &[]).permit_creation());
        let permit = permit.unwrap();
        assert!(unlink(&permit, &home.path().join("gone")).is_ok());
        assert_eq!(unlink(&permit, home.path()).unwrap_err().problem().code, "SourceNotRemoved");
    }
}
