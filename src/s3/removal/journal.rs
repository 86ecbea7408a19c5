//! Which named files an unfinished move has removed, so that its rerun can tell them from files that were never made.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::engine::Stop;
use crate::model::Code;
use crate::s3::Sources;
use crate::s3::cache::CacheFile;
use crate::s3::source::pattern::absolute;
use crate::s3::store::bucket::{Bucket, KeyStatus};

const VERSION: u32 = 1;

/// A stored format: one line of JSON for each file, written before the file is removed.
#[derive(Serialize, Deserialize)]
struct JournalLine {
    version: u32,
    key: String,
}

pub struct Journal<'a> {
    bucket: &'a Bucket<'a>,
    sources: &'a Sources,
    name: Option<PathBuf>,
    /// The keys whose files an earlier run has removed.
    removed: BTreeSet<String>,
    file: RefCell<Option<CacheFile>>,
}

impl<'a> Journal<'a> {
    /// Fails with wrong usage if a named file is missing that no unfinished run of this move has removed.
    pub async fn read(bucket: &'a Bucket<'a>, sources: &'a Sources) -> Result<Self, Stop> {
        let mut removed = BTreeSet::new();
        let name = bucket.options.cache.as_ref().filter(|_| !sources.named.is_empty()).map(|cache| {
            let paths: Vec<_> = sources.named.values().map(|path| absolute(path)).collect();
            let each = sources.named.keys().zip(&paths);
            let fields = each.flat_map(|(key, path)| [key.as_bytes(), path.as_os_str().as_encoded_bytes()]);
            cache.path("moves", bucket.name, fields)
        });
        if let Some(text) = name.as_ref().and_then(|name| std::fs::read_to_string(name).ok()) {
            let lines = text.lines().filter_map(|line| serde_json::from_str::<JournalLine>(line).ok());
            removed.extend(lines.filter(|line| line.version == VERSION).map(|line| line.key));
        }
        for (key, path) in sources.named.iter().filter(|(key, _)| sources.gone.contains(*key)) {
            let is_stored = matches!(bucket.look(key).await?, KeyStatus::Present(_));
            let (path, url) = (path.display(), format!("s3://{}/{key}", bucket.name));
            let message = match (removed.contains(key), is_stored) {
                (true, true) => format!("{path} was moved to {url} by an earlier run."),
                (_, true) if bucket.options.missing_ok => format!("{path} is missing, and {url} exists."),
                _ if bucket.options.missing_ok => format!("{path} is missing, and so is {url}."),
                (_, true) => {
                    return Err(Stop::Usage(format!(
                        "the source {path} does not exist; if {url} is from an earlier run of this move, pass --missing-ok"
                    )));
                }
                _ => return Err(Stop::Usage(format!("the source {path} does not exist"))),
            };
            bucket.run.state.warn(Code::SourceGone, message);
        }
        Ok(Self { bucket, sources, name, removed, file: RefCell::default() })
    }

    /// Takes the journal over for writing.
    pub fn claim(&self) {
        let Some(name) = self.name.clone() else { return };
        self.file.replace(CacheFile::claim(name).unwrap_or_else(|error| self.give_up(&error)));
        // A file that is there again is a new one, of which the earlier run says nothing.
        if self.removed.iter().any(|key| !self.sources.gone.contains(key)) {
            self.edit(|file| file.write(b""));
            self.removed.iter().filter(|key| self.sources.gone.contains(*key)).for_each(|key| self.note(key));
        }
    }

    pub fn note(&self, key: &str) {
        if self.sources.named.contains_key(key) {
            let line = serde_json::to_string(&JournalLine { version: VERSION, key: key.into() }).unwrap_or_default();
            // The line break comes first, so that a line which a crash has cut short spoils no other.
            self.edit(|file| file.append(format!("\n{line}").as_bytes()));
        }
    }

    fn edit(&self, change: impl FnOnce(&mut CacheFile) -> std::io::Result<()>) {
        if let Some(Err(error)) = self.file.borrow_mut().as_mut().map(change) {
            self.give_up(&error);
        }
    }

    fn give_up(&self, error: &std::io::Error) -> Option<CacheFile> {
        let message =
            format!("The cache cannot be written ({error}), so a rerun of this move would need --missing-ok.");
        self.bucket.run.state.warn(Code::NoResume, message);
        None
    }

    /// The move is finished, so a file that is missing next time was never made.
    pub fn close(&self) {
        if let Some(file) = self.file.take() {
            file.remove();
        }
    }
}
