//! The bytes that an object must hold, and what is known of them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};

use super::checksum_cache::{ChecksumCache, Digests, Id};
use super::digest::{self, Algorithm};
use super::fingerprint::Fingerprint;
use super::payload::{CHUNK, Piece};
use crate::engine::{CallError, Class, Stop};
use crate::model::{Code, Problem};

/// A write through a memory map moves a file's times only once in each period of writeback.
const WRITEBACK: Duration = Duration::from_secs(35);

/// How many parts are hashed at once.
const HASHES_AT_ONCE: usize = 4;

pub struct Content<'a> {
    pub size: u64,
    /// The file, as it was when its content was last known.
    file: Option<(&'a Path, Fingerprint)>,
    /// Gone once a stream's parts are sent, or a file is let go of.
    piece: Option<Piece>,
    digests: Digests,
    /// Set if the kernel vouches that any change to the file will show.
    entry: Option<(Arc<ChecksumCache>, Id)>,
    /// Whether the digests are an earlier run's.
    pub is_remembered: bool,
}

pub fn unreadable(path: &Path, error: &io::Error) -> Problem {
    if error.kind() == io::ErrorKind::NotFound {
        let message = format!("{} has vanished, or is a link that leads nowhere.", path.display());
        return Problem::failed(Code::SourceUnreadable, message, "Run it again, mend it, or --exclude it.").retryable();
    }
    let message = format!("{} cannot be read: {error}", path.display());
    Problem::failed(Code::SourceUnreadable, message, "Mend it, or --exclude it.")
}

pub fn changed(path: &Path) -> Stop {
    let message = format!("{} changed while it was being sent.", path.display());
    Problem::failed(Code::SourceChanged, message, "Run it again once nothing writes to the file.").retryable().into()
}

pub fn read_failure(path: &Path, error: &io::Error) -> Stop {
    // EMFILE and ENFILE pass as other uploads finish.
    if cfg!(unix) && matches!(error.raw_os_error(), Some(23 | 24)) {
        return CallError::new(Class::NotApplied, Code::TooManyOpenFiles, error.to_string()).into();
    }
    if error.kind() == io::ErrorKind::UnexpectedEof { changed(path) } else { unreadable(path, error).into() }
}

/// A small file is read whole, which frees its descriptor. Files under /proc have no true size until then.
fn open(path: &Path) -> io::Result<(Piece, Fingerprint)> {
    let file = File::open(path)?;
    let opened = Fingerprint::of(&file.metadata()?);
    load(file, opened)
}

fn load(file: File, opened: Fingerprint) -> io::Result<(Piece, Fingerprint)> {
    if opened.size > CHUNK {
        return Ok((Piece::File { file: Arc::new(file), offset: 0, size: opened.size }, opened));
    }
    let mut bytes = Vec::with_capacity(opened.size as usize + 1);
    (&file).take(64 * CHUNK).read_to_end(&mut bytes)?;
    if Fingerprint::of(&file.metadata()?).has_changed_since(&opened) || bytes.len() as u64 == 64 * CHUNK {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok((Piece::Memory(bytes.into()), opened))
}

async fn off_thread<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> Result<T, Stop> {
    let owned = path.to_owned();
    let done = tokio::task::spawn_blocking(move || work(&owned)).await.map_err(io::Error::other).flatten();
    done.map_err(|error| read_failure(path, &error))
}

impl<'a> Content<'a> {
    pub async fn of_file(path: &'a Path, cache: Option<&Arc<ChecksumCache>>) -> Result<Self, Stop> {
        let shared = cache.cloned();
        let open = move |path: &Path| {
            let file = File::open(path)?;
            let opened = Fingerprint::of(&file.metadata()?);
            let (id, digests) = shared.and_then(|cache| cache.recall(path, &file, &opened)).unzip();
            let digests = digests.unwrap_or_default();
            let piece = if digests.whole.is_empty() { Some(load(file, opened)?.0) } else { None };
            Ok((piece, opened, id, digests))
        };
        let (piece, opened, id, digests) = off_thread(path, open).await?;
        let size = piece.as_ref().map_or(opened.size, Piece::size);
        let is_remembered = piece.is_none();
        Ok(Self { size, file: Some((path, opened)), piece, digests, entry: cache.cloned().zip(id), is_remembered })
    }

    pub fn of_piece(piece: Piece) -> Self {
        let size = piece.size();
        Self { piece: Some(piece), ..Self::of_digests(size, Vec::new()) }
    }

    /// A stream that has gone by.
    pub fn of_digests(size: u64, whole: Vec<(Algorithm, Vec<u8>)>) -> Self {
        let digests = Digests { whole, of_parts: Vec::new() };
        Self { size, file: None, piece: None, digests, entry: None, is_remembered: false }
    }

    fn remember(&self, digests: &Digests) {
        if let (Some((cache, id)), Some((path, opened))) = (&self.entry, self.file)
            && fs::metadata(path).is_ok_and(|now| Fingerprint::of(&now) == opened)
        {
            cache.remember(*id, digests);
        }
    }

    /// Keeps for later runs an MD5 that a store has computed, so that a listing's ETag can be compared with no HEAD.
    pub fn remember_md5(&self, md5: [u8; 16]) {
        if self.entry.is_some() && self.md5().is_none() {
            let mut digests = self.digests.clone();
            digests.whole.push((Algorithm::Md5, md5.into()));
            self.remember(&digests);
        }
    }

    /// What is sent is hashed as it is now, since a disk may have decayed.
    pub fn forget_remembered(&mut self) {
        if std::mem::take(&mut self.is_remembered) {
            self.digests = Digests::default();
        }
    }

    pub fn path(&self) -> Option<&'a Path> {
        self.file.map(|(path, _)| path)
    }

    pub fn can_be_read(&self) -> bool {
        self.piece.is_some() || self.file.is_some()
    }

    /// Frees a file's descriptor or buffer; it is opened again if need be.
    pub fn let_go(&mut self) {
        self.piece.take_if(|_| self.file.is_some());
    }

    pub async fn piece(&mut self) -> Result<Option<Piece>, Stop> {
        if let (None, Some((path, first))) = (&self.piece, self.file) {
            let (piece, opened) = off_thread(path, open).await?;
            if opened.has_changed_since(&first) {
                return Err(changed(path));
            }
            self.entry.take_if(|_| opened != first);
            self.piece = Some(piece);
        }
        Ok(self.piece.clone())
    }

    /// The cheap check, by size and time.
    pub fn check_unchanged(&self) -> Result<(), Stop> {
        self.status().map(drop)
    }

    /// The file's status change time, unless it has changed for certain. One that is gone counts as it was.
    fn status(&self) -> Result<Option<SystemTime>, Stop> {
        let Some((path, opened)) = self.file else { return Ok(None) };
        // The open file shows a write to it, and the path shows another that was renamed over it.
        let open = if let Some(Piece::File { file, .. }) = &self.piece { file.metadata().ok() } else { None };
        let shown: Vec<_> = open.into_iter().chain(fs::metadata(path)).map(|now| Fingerprint::of(&now)).collect();
        if shown.iter().any(|now| now.has_changed_since(&opened)) {
            return Err(changed(path));
        }
        Ok(shown.last().unwrap_or(&opened).touched)
    }

    fn touched(&self) -> Option<SystemTime> {
        self.file?.1.touched
    }

    /// Checks that the file still holds what was hashed, whatever its modification time says.
    pub async fn verify(&mut self) -> Result<(), Stop> {
        if self.status()? == self.touched() { Ok(()) } else { self.read_again().await }
    }

    /// Checks a file whose parts were read at different times, over which it may have been written unseen.
    pub async fn verify_parts(&mut self, run_began: SystemTime) -> Result<(), Stop> {
        let was_at_rest = self.touched().is_some_and(|touched| touched + WRITEBACK < run_began);
        // A file has an entry in the checksum cache only if a read lease on ext4 has shown that it has no writer.
        if was_at_rest || self.entry.is_some() { self.verify().await } else { self.read_again().await }
    }

    /// Checks by reading all of the file again.
    pub async fn read_again(&mut self) -> Result<(), Stop> {
        let Some((path, hashed)) = self.path().zip(self.crc()) else { return Ok(()) };
        let (piece, touched) = match (off_thread(path, open).await, &self.piece) {
            (Ok((piece, opened)), _) => (piece, opened.touched),
            (Err(_), Some(open)) => (open.clone(), self.touched()),
            (Err(stop), None) => return Err(stop),
        };
        // Each half is read on a thread of its own.
        let half = piece.size() / 2;
        let crc_of = async |piece: Piece| {
            let crc = piece.digests(&[Algorithm::Crc64Nvme]).await.map_err(|error| self.failure(&error))?.concat();
            Ok::<_, Stop>((digest::crc_from(&crc).unwrap_or_default(), piece.size()))
        };
        let (first, second) = tokio::try_join!(crc_of(piece.slice(0, half)), crc_of(piece.slice(half, u64::MAX)))?;
        if let Some((_, known)) = &mut self.file {
            self.entry.take_if(|_| known.touched != touched);
            known.touched = touched;
        }
        if digest::joined_crc([first, second]) == hashed { Ok(()) } else { Err(changed(path)) }
    }

    pub fn failure(&self, error: &io::Error) -> Stop {
        read_failure(self.path().unwrap_or(Path::new("the stream")), error)
    }

    pub fn known(&self, algorithm: Algorithm) -> Option<&[u8]> {
        self.digests.whole.iter().find(|(known, _)| *known == algorithm).map(|(_, value)| &value[..])
    }

    pub fn crc(&self) -> Option<u64> {
        digest::crc_from(self.known(Algorithm::Crc64Nvme)?)
    }

    pub fn md5(&self) -> Option<[u8; 16]> {
        self.known(Algorithm::Md5)?.try_into().ok()
    }

    /// Records the CRC that the parts add up to, which must be the one that was read before, if any was.
    pub fn learn_crc(&mut self, crc: u64) -> Result<(), Stop> {
        match (self.crc(), self.path()) {
            (None, _) => self.digests.whole.push((Algorithm::Crc64Nvme, crc.to_be_bytes().into())),
            (Some(known), Some(path)) if known != crc => return Err(changed(path)),
            _ => {}
        }
        self.remember(&self.digests);
        Ok(())
    }

    /// The digest of the digests of its parts, as a multipart upload gives it. The same pass makes sure of the CRC.
    /// The last of `sizes` repeats.
    pub async fn digest_of_parts(&mut self, algorithm: Algorithm, sizes: &[u64]) -> Result<Option<Vec<u8>>, Stop> {
        if let Some((.., known)) = self.digests.of_parts.iter().find(|known| known.0 == algorithm && known.1 == sizes) {
            return Ok(Some(known.clone()));
        }
        let Some(whole) = self.piece().await? else { return Ok(None) };
        let mut parts = Vec::new();
        let mut start = 0;
        for &size in sizes.iter().chain(sizes.last().filter(|size| **size > 0).into_iter().cycle()) {
            if start >= self.size && parts.len() >= sizes.len() {
                break;
            }
            parts.push(whole.slice(start, size));
            start = start.saturating_add(size);
        }
        let hash =
            async |part: Piece| part.digests(&[Algorithm::Crc64Nvme, algorithm]).await.map(|it| (it, part.size()));
        let hashed = futures::stream::iter(parts).map(hash).buffered(HASHES_AT_ONCE).try_collect().await;
        let hashed: Vec<_> = hashed.map_err(|error| self.failure(&error))?;
        self.check_unchanged()?;
        let crcs = hashed.iter().map(|(digests, size)| (digest::crc_from(&digests[0]).unwrap_or_default(), *size));
        self.learn_crc(digest::joined_crc(crcs))?;
        let value = digest::of(algorithm, &Vec::from_iter(hashed.iter().flat_map(|(digests, _)| digests[1].clone())));
        self.digests.of_parts.push((algorithm, sizes.into(), value.clone()));
        self.remember(&self.digests);
        Ok(Some(value))
    }

    /// At most the first `size` bytes; none of a stream that has gone by.
    pub async fn start(&mut self, size: u64) -> Result<Bytes, Stop> {
        let read = self.piece().await?.map(|piece| piece.slice(0, size).read()).transpose();
        Ok(read.map_err(|error| self.failure(&error))?.unwrap_or_default())
    }

    /// Makes sure of the CRC and of `also`, in one pass.
    pub async fn hash(&mut self, also: Option<Algorithm>) -> Result<(), Stop> {
        let mut missing: Vec<_> = [Algorithm::Crc64Nvme].into_iter().chain(also).collect();
        missing.dedup();
        missing.retain(|&algorithm| self.known(algorithm).is_none());
        if !missing.is_empty()
            && let Some(piece) = self.piece().await?
        {
            let values = piece.digests(&missing).await.map_err(|error| self.failure(&error))?;
            // What is in memory was checked as it was read.
            if matches!(piece, Piece::File { .. }) {
                self.check_unchanged()?;
            }
            self.digests.whole.extend(missing.into_iter().zip(values));
            self.remember(&self.digests);
        }
        Ok(())
    }
}
