//! The goal: the file is on disk, flushed, with the object's content.

use std::io;
use std::sync::Arc;

use super::commit::{Body, Committer, Job};
use super::partial::Partial;
use super::place::Place;
use super::ranges::{Outlet, Pinned};
use super::refusals::not_written;
use super::{Downloader, Setback};
use crate::engine::Stop;
use crate::model::{Changed, Code, Problem, Proof, Target};
use crate::s3::Overwrite;
use crate::s3::compare::Likeness;
use crate::s3::compare::composite;
use crate::s3::source::content::Content;
use crate::s3::source::payload::{CHUNK, Piece};
use crate::s3::store::api::Stored;
use crate::s3::store::concurrency::Slot;

/// One key and its file.
pub struct Download<'a, 'r> {
    pub downloader: &'r Downloader<'a>,
    /// Nothing in a dry run.
    pub committer: Option<&'r Committer>,
    pub key: &'r str,
    pub place: &'r Place,
    pub target: &'r Target,
}

impl<'a> Download<'a, '_> {
    pub async fn settle(&self, listed: Option<Stored>, slot: Slot<'a>) -> Result<(), Stop> {
        let downloader = self.downloader;
        let key = self.key;
        let attempt = async |stored, slot| self.attempt(stored, slot).await;
        match downloader.persist(key, listed, slot, downloader.bucket.run.grace, attempt).await? {
            Some(()) => Ok(()),
            None => Err(Box::pin(downloader.missing(key)).await),
        }
    }

    /// For a folder marker.
    pub async fn make_folder(&self) -> Result<(), Stop> {
        if self.place.inspect(true)?.is_none() {
            let Some(committer) = self.committer else {
                self.target.plan();
                return Ok(());
            };
            self.off_thread(committer.folder_maker()).await?;
            self.target.set_changed(Changed::Yes);
        }
        self.target.saw("folder");
        self.target.confirm();
        Ok(())
    }

    fn failure(&self, error: &io::Error) -> Stop {
        not_written(&self.place.path.display().to_string(), error)
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Place) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Stop> {
        let place = self.place.clone();
        let done = self.downloader.bucket.run.await_input(tokio::task::spawn_blocking(move || work(&place))).await?;
        done.map_err(io::Error::other).flatten().map_err(|error| self.failure(&error))
    }

    fn confirm(&self, stored: &Stored, proof: Proof) {
        self.downloader.record(self.target, &self.place.path.to_string_lossy(), stored, proof);
        self.target.saw("present");
        self.target.confirm();
    }

    async fn attempt(&self, mut stored: Stored, slot: Slot<'a>) -> Result<(), Setback> {
        let downloader = self.downloader;
        let bucket = self.downloader.bucket;
        let transfer = &bucket.run.state.transfer;
        let may_replace = bucket.options.overwrite != Overwrite::Never;
        transfer.bytes_total.update(|total| total.or(stored.size));
        let old = self.place.inspect(false)?;
        if let Some(old) = &old {
            if Some(old.len()) == stored.size
                && bucket.options.overwrite != Overwrite::Always
                && let Some(proof) = Box::pin(self.proof_of_old(&mut stored, may_replace)).await?
            {
                if let Some(committer) = self.committer {
                    committer.remove_leftover(self.place);
                }
                bucket.meter(old.len()).finish();
                transfer.skipped.update(|count| count + 1);
                self.confirm(&stored, proof);
                return Ok(());
            } else if !may_replace {
                let message = format!("{} has other content, and --no-overwrite keeps it.", self.place.path.display());
                return Err(
                    Problem::failed(Code::FileExists, message, "Move the file away, or drop --no-overwrite.").into()
                );
            }
        }
        let Some(committer) = self.committer else {
            self.target.saw(if old.is_some() { "different" } else { "absent" });
            self.target.plan();
            return Ok(());
        };
        // A range's reply has no checksum of the whole.
        if stored.detail.is_none() && stored.size > Some(bucket.options.part_size) {
            stored = Box::pin(downloader.look(self.key)).await?;
        }
        downloader.check_provable(&stored)?;
        let object = Pinned::new(self.key, stored);
        let (body, proof, _room) = if object.size <= CHUNK {
            let outlet = Outlet::Memory(Vec::with_capacity(object.size as usize));
            let fetched = downloader.fetch(&object, 0..object.size, outlet).await?;
            let proof = self.prove(&object, Piece::Memory(fetched.bytes.clone()), fetched.crc).await?;
            let room = committer.room_for(object.size).await;
            drop(slot);
            (Body::Memory(fetched.bytes), proof, room)
        } else {
            let (partial, proof) = Box::pin(self.fetch_large(committer, &object, old.is_some())).await?;
            (Body::Flushed(partial), proof, None)
        };
        let stored = object.stored.into_inner();
        self.target.set_changed(Changed::Unknown);
        let job = Job { place: self.place.clone(), body, modified: stored.modified, may_replace };
        let committed = bucket.run.await_input(committer.commit(job)).await?;
        self.target.set_changed(if committed.is_ok() { Changed::Yes } else { Changed::No });
        committed.map_err(|error| self.failure(&error))?;
        transfer.sent.update(|count| count + 1);
        self.confirm(&stored, proof);
        Ok(())
    }

    /// What shows that the file has the content already. One that cannot be read is simply replaced.
    async fn proof_of_old(&self, stored: &mut Stored, may_replace: bool) -> Result<Option<Proof>, Setback> {
        let downloader = self.downloader;
        let bucket = self.downloader.bucket;
        let mut file = match Content::of_file(&self.place.path, bucket.options.checksums.as_ref()).await {
            Err(Stop::Problem(_)) => return Ok(None),
            opened => opened?,
        };
        Ok(match downloader.judge_file(self.key, &mut file, stored).await? {
            (Likeness::Same, proof) => Some(proof),
            (Likeness::Unknown, _) if !may_replace => {
                downloader.has_same_bytes(self.key, &mut file, stored).await?.then_some(Proof::Download)
            }
            _ => None,
        })
    }

    async fn prove(&self, object: &Pinned<'_>, piece: Piece, crc: u64) -> Result<Proof, Setback> {
        let mut content = Content::of_piece(piece);
        let stored = object.stored.borrow().clone();
        content.learn_crc(crc)?;
        match Box::pin(self.downloader.judge(self.key, &mut content, &stored)).await? {
            (Likeness::Different, _) => Err(Setback::Mismatch),
            // Its digest may have failed to match for damage, and not for unknown part sizes.
            (_, Proof::Size)
                if composite(&stored).is_some() && self.downloader.fetch_all(object, None).await? != crc =>
            {
                Err(Setback::Mismatch)
            }
            (_, proof) => Ok(self.downloader.check_proof(proof).map(|()| proof)?),
        }
    }

    async fn fetch_large(
        &self,
        _: &Committer,
        object: &Pinned<'_>,
        replaces_one: bool,
    ) -> Result<(Partial, Proof), Setback> {
        let size = object.size;
        let partial = self.off_thread(move |place| Partial::claim(place, replaces_one)).await?;
        partial.keep(size > self.downloader.step(object));
        let checked = async {
            let crc = self.downloader.fetch_all(object, Some(&partial)).await?;
            self.prove(object, Piece::File { file: Arc::clone(&partial.file), offset: 0, size }, crc).await
        };
        let checked = checked.await;
        if !matches!(checked, Err(Setback::Stop(Stop::Deadline | Stop::Call(_)))) {
            partial.keep(false);
        }
        let proof = checked?;
        let modified = object.stored.borrow().modified;
        let flush = move |place: &Place| {
            partial.finish(size, modified, replaces_one.then_some(place.path.as_path()))?;
            partial.file.sync_all().map(|()| partial)
        };
        Ok((self.off_thread(flush).await?, proof))
    }
}
