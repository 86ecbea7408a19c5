//! Sources of unknown length, sent part by part as they arrive.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::time::sleep;

use super::Uploader;
use super::multipart::Multipart;
use super::multipart_upload::Upload;
use super::naming::new_object;
use super::object::Object;
use crate::engine::{Mode, Stop};
use crate::model::{Code, Problem, Target};
use crate::s3::compare::fingerprints;
use crate::s3::parts;
use crate::s3::source::content::Content;
use crate::s3::source::digest::{Algorithm, Hasher};
use crate::s3::source::payload::Piece;
use crate::s3::source::walk::Stream;
use crate::s3::store::bucket::{Bucket, KeyStatus};

/// How much of a stream may be in flight; one part may always be.
const MEMORY: u64 = 128 << 20;

const READ_AGAIN_AFTER: Duration = Duration::from_millis(1);

struct Producer<'a> {
    bucket: &'a Bucket<'a>,
    output: Box<dyn AsyncRead + Unpin>,
    child: Option<Child>,
    /// For a framed stream, how much of the present chunk is still to come.
    chunk_left: Option<u64>,
    size: u64,
    count: u64,
    ended: bool,
    /// The digests of all that has been read: the CRC, and what the object already there can be compared by.
    algorithms: Vec<Algorithm>,
    hashers: Vec<Hasher>,
}

fn read_failure(error: &io::Error) -> Stop {
    Problem::failed(Code::SourceUnreadable, format!("The stream cannot be read: {error}"), "Check what feeds it.")
        .into()
}

impl<'a> Producer<'a> {
    async fn start(bucket: &'a Bucket<'a>, stream: &Stream) -> Result<Self, Stop> {
        let mut child = None;
        let output: Box<dyn AsyncRead + Unpin> = match stream {
            Stream::Stdin | Stream::FramedStdin => Box::new(tokio::io::stdin()),
            Stream::Pipe(path) => Box::new(
                bucket.run.await_input(tokio::fs::File::open(path)).await?.map_err(|error| read_failure(&error))?,
            ),
            Stream::Command(words) => {
                let program = words.first().cloned().unwrap_or_default();
                let spawned =
                    Command::new(&program).args(words.iter().skip(1)).stdout(Stdio::piped()).kill_on_drop(true).spawn();
                let started = child.insert(spawned.map_err(|error| {
                    let message = format!("{} could not be started: {error}", program.display());
                    Problem::failed(Code::CommandFailed, message, "Check the command after --. No shell is used.")
                })?);
                Box::new(started.stdout.take().ok_or_else(|| read_failure(&io::ErrorKind::BrokenPipe.into()))?)
            }
            #[cfg(test)]
            Stream::Memory(bytes) => Box::new(io::Cursor::new(bytes.clone())),
        };
        let chunk_left = matches!(stream, Stream::FramedStdin).then_some(0);
        Ok(Self {
            bucket,
            output,
            child,
            chunk_left,
            size: 0,
            count: 0,
            ended: false,
            algorithms: Vec::new(),
            hashers: Vec::new(),
        })
    }

    fn next_size(&self) -> u64 {
        let options = self.bucket.options;
        parts::of_stream(
            parts::fitting(options.part_size, options.expected_size.unwrap_or(0)),
            self.count + 1,
            self.bucket.features.takes_growing_parts(),
        )
    }

    /// Reads at most `most` bytes. It returns 0 only at the end, which a framed stream must mark.
    async fn read_some(&mut self, most: u64, bytes: &mut Vec<u8>) -> io::Result<usize> {
        let Some(left) = &mut self.chunk_left else { return (&mut self.output).take(most).read_buf(bytes).await };
        if *left == 0 {
            *left = self.output.read_u32().await?.into();
        }
        let read = (&mut self.output).take(most.min(*left)).read_buf(bytes).await?;
        if read == 0 && *left > 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        *left -= read as u64;
        Ok(read)
    }

    /// The next part, which is short or empty only at the end. The end counts only if the producer succeeded.
    async fn next(&mut self) -> Result<Piece, Stop> {
        let run = self.bucket.run;
        let wanted = self.next_size();
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(wanted as usize).map_err(|error| read_failure(&io::Error::other(error)))?;
        while !self.ended && (bytes.len() as u64) < wanted {
            match run.await_input(self.read_some(wanted - bytes.len() as u64, &mut bytes)).await? {
                // Another process may have made a shared stdin non-blocking.
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    run.await_input(sleep(READ_AGAIN_AFTER)).await?
                }
                read => self.ended = read.map_err(|error| read_failure(&error))? == 0,
            }
        }
        if let Some(child) = self.child.as_mut().filter(|_| self.ended) {
            let status = run.await_input(child.wait()).await?.map_err(|error| read_failure(&error))?;
            if !status.success() {
                let message = format!("The command failed ({status}), so nothing was committed.");
                return Err(
                    Problem::failed(Code::CommandFailed, message, "Mend the command, then run it again.").into()
                );
            }
        }
        self.size += bytes.len() as u64;
        self.count += u64::from(!bytes.is_empty());
        if self.count > parts::MOST {
            let message = format!("The stream goes on past 10,000 parts ({} bytes so far).", self.size);
            return Err(Problem::failed(
                Code::TooManyParts,
                message,
                "Give its size with --expected-size, or raise --part-size.",
            )
            .into());
        }
        Ok(Piece::Memory(bytes.into()))
    }

    async fn hash(&mut self, piece: &Piece) -> Result<(), Stop> {
        self.hashers = piece.feed(std::mem::take(&mut self.hashers)).await.map_err(|error| read_failure(&error))?;
        Ok(())
    }

    async fn next_hashed(&mut self) -> Result<Piece, Stop> {
        let piece = self.next().await?;
        self.hash(&piece).await.map(|()| piece)
    }

    fn into_content(self) -> Content<'static> {
        Content::of_digests(
            self.size,
            self.algorithms.into_iter().zip(self.hashers.into_iter().map(Hasher::finish)).collect(),
        )
    }
}

/// Reads the stream to its end, storing its parts on the way. What is left is to commit them.
pub async fn receive<'a>(
    uploader: &'a Uploader<'a>,
    key: &'a str,
    stream: &Stream,
    target: &Target,
) -> Result<Object<'a>, Stop> {
    let mut object = read_to_end(uploader, key, stream, target).await?;
    object.may_be_cut_short = !matches!(stream, Stream::Command(_) | Stream::FramedStdin);
    Ok(object)
}

async fn read_to_end<'a>(
    uploader: &'a Uploader<'a>,
    key: &'a str,
    stream: &Stream,
    target: &Target,
) -> Result<Object<'a>, Stop> {
    let bucket = uploader.bucket;
    let mut producer = Producer::start(bucket, stream).await?;
    let first = producer.next().await?;
    if producer.ended {
        if producer.size == 0 && !bucket.options.allow_empty {
            let message = "The stream is empty, which is how a crashed producer looks. Nothing was written.";
            return Err(
                Problem::failed(Code::EmptyStream, message, "Check the producer, or pass --allow-empty.").into()
            );
        }
        return Ok(Object::new(uploader, key, target.clone(), Content::of_piece(first), None));
    }
    let old = if let KeyStatus::Present(stored) = bucket.look(key).await? { Some(*stored) } else { None };
    let only_compares = bucket.run.mode == Mode::WaitOnly;
    let comparable_by = match &old {
        Some(stored) => fingerprints(stored).next().map(|(algorithm, _)| algorithm),
        None => only_compares.then_some(Algorithm::Md5),
    };
    producer.algorithms = [Algorithm::Crc64Nvme].into_iter().chain(comparable_by).collect();
    producer.algorithms.dedup();
    producer.hashers = producer.algorithms.iter().copied().map(Hasher::new).collect();
    producer.hash(&first).await?;
    if only_compares {
        while !producer.ended {
            producer.next_hashed().await?;
        }
        return Ok(Object::new(uploader, key, target.clone(), producer.into_content(), None));
    }
    let object = new_object(bucket, key, None);
    let mut first = Some(first);
    loop {
        let upload = Upload::create(bucket, key, object, target).await?;
        match send_parts(&upload, &mut producer, &mut first).await {
            Ok(()) => {
                let sent = Multipart::of_stream(bucket, key, upload);
                return Ok(Object::new(uploader, key, target.clone(), producer.into_content(), Some(sent))
                    .first_seen_as(old.as_ref()));
            }
            Err(stop) => {
                upload.abort(target).await;
                if first.is_none() || !upload.may_have_refused_crc(&stop) {
                    return Err(stop);
                }
                bucket.features.note_crc_refused();
            }
        }
    }
}

/// Takes `first` away before it reads on, since a read that is cut short loses bytes and rules out a new start.
async fn send_parts(upload: &Upload<'_>, producer: &mut Producer<'_>, first: &mut Option<Piece>) -> Result<(), Stop> {
    let source = &Content::of_digests(0, Vec::new());
    let mut in_flight: FuturesUnordered<_> =
        first.iter().map(|piece| upload.store_part(1, piece.clone(), source)).collect();
    // Until the store has shown that it takes the checksum, the first part goes alone.
    let mut room = usize::from(!upload.crc || producer.bucket.features.checks_crc());
    let mut outcome = Ok(());
    while outcome.is_ok() && !producer.ended {
        if in_flight.len() > room {
            outcome = in_flight.next().await.unwrap_or(Ok(()));
            room = room.max(1);
            continue;
        }
        *first = None;
        room = (MEMORY / producer.next_size()).saturating_sub(1).max(1) as usize;
        let piece = {
            let mut reading = std::pin::pin!(producer.next_hashed());
            loop {
                tokio::select! {
                    biased;
                    Some(stored) = in_flight.next() => if let Err(stop) = stored { break Err(stop) },
                    piece = &mut reading => break piece,
                }
            }
        };
        match piece {
            Ok(piece) if piece.size() > 0 => in_flight.push(upload.store_part(producer.count as i32, piece, source)),
            ended => outcome = ended.map(drop),
        }
    }
    if outcome.is_err() {
        upload.abandon();
    }
    // Parts in flight are left to finish, since they could outlive an abort.
    while let Some(stored) = in_flight.next().await {
        outcome = outcome.and(stored);
    }
    outcome
}
