//! The bytes that an object must hold, and what is known of them.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::api::Stored;
use super::digest::{self, Algorithm};
use super::payload::{CHUNK, Piece};
use crate::engine::{Class, Fault, Stop};
use crate::report::Problem;

/// How an object compares with the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    Different,
    /// The size is the same, and there is no checksum to compare.
    Unknown,
}

type Stamp = (u64, Option<SystemTime>);

pub struct Content<'a> {
    pub size: u64,
    /// The file, with its size and time when it was opened.
    file: Option<(&'a Path, Stamp)>,
    /// Gone once a stream's parts are sent, or a file is let go of.
    piece: Option<Piece>,
    digests: Vec<(Algorithm, Vec<u8>)>,
}

fn stamp(metadata: &Metadata) -> Stamp {
    (metadata.len(), metadata.modified().ok())
}

pub fn unreadable(path: &Path, error: &io::Error) -> Problem {
    Problem::failed(
        "SourceUnreadable",
        format!("{} cannot be read: {error}", path.display()),
        "Mend it, or --exclude it.",
    )
}

fn changed(path: &Path) -> Stop {
    let message = format!("{} changed while it was being sent.", path.display());
    Problem::failed("SourceChanged", message, "Run it again once nothing writes to the file.").retryable().into()
}

fn read_failure(path: &Path, error: &io::Error) -> Stop {
    // EMFILE and ENFILE pass as other uploads finish.
    if cfg!(unix) && matches!(error.raw_os_error(), Some(23 | 24)) {
        return Fault::new(Class::Again, "TooManyOpenFiles", error.to_string()).into();
    }
    if error.kind() == io::ErrorKind::UnexpectedEof { changed(path) } else { unreadable(path, error).into() }
}

/// A small file is read whole, which frees its descriptor. Files under /proc have no true size until then.
fn open(path: &Path) -> io::Result<(Piece, Stamp)> {
    let file = File::open(path)?;
    let opened = stamp(&file.metadata()?);
    if opened.0 > CHUNK {
        return Ok((Piece::File { file: Arc::new(file), offset: 0, size: opened.0 }, opened));
    }
    let mut bytes = Vec::with_capacity(opened.0 as usize + 1);
    (&file).take(64 * CHUNK).read_to_end(&mut bytes)?;
    if stamp(&file.metadata()?) != opened || bytes.len() as u64 == 64 * CHUNK {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok((Piece::Memory(bytes.into()), opened))
}

async fn open_off_thread(path: &Path) -> Result<(Piece, Stamp), Stop> {
    let owned = path.to_owned();
    let opened = tokio::task::spawn_blocking(move || open(&owned)).await.map_err(io::Error::other).flatten();
    opened.map_err(|error| read_failure(path, &error))
}

impl<'a> Content<'a> {
    pub async fn of_file(path: &'a Path) -> Result<Self, Stop> {
        let (piece, opened) = open_off_thread(path).await?;
        Ok(Self { file: Some((path, opened)), ..Self::of_piece(piece) })
    }

    pub fn of_piece(piece: Piece) -> Self {
        Self { size: piece.size(), file: None, piece: Some(piece), digests: Vec::new() }
    }

    /// A stream that has gone by.
    pub fn of_digests(size: u64, digests: Vec<(Algorithm, Vec<u8>)>) -> Self {
        Self { size, file: None, piece: None, digests }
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
            let (piece, opened) = open_off_thread(path).await?;
            if opened != first {
                return Err(changed(path));
            }
            self.piece = Some(piece);
        }
        Ok(self.piece.clone())
    }

    pub fn check_unchanged(&self) -> Result<(), Stop> {
        let Some((path, opened)) = self.file else { return Ok(()) };
        // The open file shows a write to it, and the path shows another that was renamed over it.
        let open = if let Some(Piece::File { file, .. }) = &self.piece { file.metadata().ok() } else { None };
        let has_changed = open.into_iter().chain(fs::metadata(path)).any(|now| stamp(&now) != opened);
        if has_changed { Err(changed(path)) } else { Ok(()) }
    }

    pub fn failure(&self, error: &io::Error) -> Stop {
        read_failure(self.path().unwrap_or(Path::new("the stream")), error)
    }

    fn known(&self, algorithm: Algorithm) -> Option<&[u8]> {
        self.digests.iter().find(|(known, _)| *known == algorithm).map(|(_, value)| &value[..])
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
            (None, _) => self.digests.push((Algorithm::Crc64Nvme, crc.to_be_bytes().into())),
            (Some(known), Some(path)) if known != crc => return Err(changed(path)),
            _ => {}
        }
        Ok(())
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
            self.check_unchanged()?;
            self.digests.extend(missing.into_iter().zip(values));
        }
        Ok(())
    }

    pub async fn compare(&mut self, stored: &Stored) -> Result<Likeness, Stop> {
        if stored.size != self.size {
            return Ok(Likeness::Different);
        }
        let usable = fingerprints(stored).find(|(algorithm, _)| self.can_be_read() || self.known(*algorithm).is_some());
        let Some((algorithm, theirs)) = usable else { return Ok(Likeness::Unknown) };
        self.hash(Some(algorithm)).await?;
        Ok(match self.known(algorithm) {
            Some(ours) if ours == theirs => Likeness::Same,
            // Only a HEAD shows whether encryption has changed the ETag.
            Some(_) if stored.detail.is_some() => Likeness::Different,
            _ => Likeness::Unknown,
        })
    }
}

/// The digests by which the object's content can be recognised, the cheapest first.
pub fn fingerprints(stored: &Stored) -> impl Iterator<Item = (Algorithm, Vec<u8>)> {
    let detail = stored.detail.as_ref();
    let md5 = stored
        .etag
        .as_deref()
        .and_then(digest::md5_in)
        .filter(|_| detail.is_none_or(|detail| !detail.settings.has_opaque_etag()));
    detail
        .into_iter()
        .flat_map(|detail| detail.checksums.iter().cloned())
        .chain(md5.map(|md5| (Algorithm::Md5, md5.into())))
}
