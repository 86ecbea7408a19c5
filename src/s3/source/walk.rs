//! Turns the sources on the command line into a list of keys, each with what goes there.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::aside::Aside;
use super::content::unreadable;
use super::coverage::{Coverage, Root};
use super::destination::{Destination, check_key};
use super::filter::{Exclusions, Filter};
use super::pattern::{Pattern, Spelling, absolute};
use super::secrets;
use crate::model::{Code, Problem};
use crate::s3::partial_name::is_partial_name;

pub struct Item {
    pub key: String,
    pub source: Source,
}

pub enum Source {
    File {
        path: Box<Path>,
        size: u64,
    },
    Stream(Stream),
    /// Fails as its own target.
    Unusable(Box<Problem>),
    #[cfg(test)]
    Memory(bytes::Bytes),
}

pub enum Stream {
    Stdin,
    /// Stdin as chunks, each after its length in four bytes, big-endian. A length of 0 marks the end.
    FramedStdin,
    Pipe(PathBuf),
    Command(Vec<OsString>),
    #[cfg(test)]
    Memory(bytes::Bytes),
}

/// What is to be uploaded, in the order of the keys.
#[derive(Default)]
pub struct Sources {
    pub items: Vec<Item>,
    /// Each with its code.
    pub warnings: Vec<(Code, String)>,
    pub coverage: Coverage,
    /// A move's named files, by their keys.
    pub named: BTreeMap<String, PathBuf>,
    /// The keys of those that are missing, which an earlier run may have moved.
    pub gone: BTreeSet<String>,
    /// The paths in a tree that are, or lead to, well-known secrets.
    pub secrets: Vec<String>,
    /// Still to be checked, since in a mirror a rule that matches no file may match a key.
    pub exclusions: Exclusions,
}

impl Sources {
    #[cfg(test)]
    pub fn with_coverage(self, coverage: Coverage) -> Self {
        Self { coverage, ..self }
    }

    pub fn of(items: Vec<Item>) -> Self {
        Self { items, ..Self::default() }
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.items.binary_search_by(|item| item.key.as_str().cmp(key)).ok()
    }

    pub fn count_under(&self, prefix: &str) -> usize {
        let first = self.items.partition_point(|item| item.key.as_str() < prefix);
        self.items[first..].partition_point(|item| item.key.starts_with(prefix))
    }

    /// Whether `key` is under `folder`, and the walk has shown that it has no source.
    pub fn proves_absent(&self, folder: &str, key: &str) -> bool {
        self.position(key).is_none() && key.strip_prefix(folder).is_some_and(|relative| self.coverage.covers(relative))
    }
}

pub struct Search<'a> {
    pub destination: &'a Destination,
    pub filter: &'a Filter,
    pub recursive: bool,
    pub follow_symlinks: bool,
    /// Whether the sources are to be removed.
    pub moves: bool,
    /// Whether the run may change nothing, so that what an interrupted move has left is not put back.
    pub only_reads: bool,
    /// The patterns of other flags than the filters, each with its flag.
    pub patterns: &'a [(&'static str, &'a Pattern)],
}

impl Item {
    pub fn path(&self) -> Option<&Path> {
        if let Source::File { path, .. } = &self.source { Some(path) } else { None }
    }

    /// Unknown for a stream.
    pub fn size(&self) -> Option<u64> {
        match &self.source {
            Source::File { size, .. } => Some(*size),
            Source::Stream(_) => None,
            Source::Unusable(_) => Some(0),
            #[cfg(test)]
            Source::Memory(bytes) => Some(bytes.len() as u64),
        }
    }

    pub fn stream(stream: Stream, destination: &Destination) -> Result<Self, String> {
        if destination.is_folder() {
            return Err("a stream has no name, so the destination must be a whole key, not a folder".into());
        }
        Ok(Self { key: destination.key.clone(), source: Source::Stream(stream) })
    }
}

impl Search<'_> {
    /// The error is a usage message.
    pub fn find(&self, paths: &[PathBuf]) -> Result<Sources, String> {
        let mut sources = Sources::default();
        sources.coverage.filter = self.filter.clone();
        sources.exclusions = Exclusions::of_upload(self.filter, paths, &self.destination.join(""));
        if self.moves {
            sources.exclusions.trust_includes();
        }
        if self.moves && !self.only_reads {
            put_back_named(paths, &mut sources);
        }
        for path in paths {
            self.add(path, &mut sources)?;
        }
        self.check_patterns(paths, &sources)?;
        if sources.items.is_empty() {
            self.look_for_what_was_meant(paths, &mut sources.exclusions);
        }
        if let Some(folder) = paths.iter().find(|path| paths.len() > 1 && path.is_dir()) {
            let message = format!(
                "The keys of what {} holds leave out that folder's name. To keep it, upload the folder above.",
                folder.display()
            );
            sources.warnings.push((Code::FolderNameDropped, message));
        }
        if self.moves {
            let real: BTreeSet<_> =
                paths.iter().filter(|path| !path.is_symlink()).filter_map(|path| fs::canonicalize(path).ok()).collect();
            if real.iter().any(|path| path.ancestors().skip(1).any(|above| real.contains(above))) {
                return Err("with --remove-source, no source may lie inside another".into());
            }
        }
        if let Some(key) = sources.gone.iter().find(|&key| sources.items.iter().any(|item| item.key == *key)) {
            return Err(format!("two sources would go to the key {key:?}, and one of them has been moved there"));
        }
        sources.items.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        let is_usable = |item: &&Item| !matches!(item.source, Source::Unusable(_));
        let usable = || sources.items.iter().filter(is_usable);
        if let Some((item, _)) = usable().zip(usable().skip(1)).find(|(a, b)| a.key == b.key) {
            let advice = if self.destination.is_folder() { "" } else { "; a folder's URL ends in /" };
            return Err(format!("two sources would go to the key {:?}{advice}", item.key));
        }
        Ok(sources)
    }

    /// Refuses a pattern that can match nothing, and one of `patterns` that matches nothing while another spelling does.
    fn check_patterns(&self, paths: &[PathBuf], sources: &Sources) -> Result<(), String> {
        let rules = self.filter.0.iter().map(|rule| (rule.flag(), &rule.pattern));
        for (flag, pattern) in rules.chain(self.patterns.iter().copied()) {
            pattern.check_start(paths, self.destination).map_err(|why| format!("{flag} {:?} {why}", pattern.typed))?;
        }
        let folder = self.destination.join("");
        let root = sources.coverage.roots.first().map_or("", |root| &root.path);
        let first_match = |pattern: &Pattern| {
            let mut taken = sources.items.iter().filter_map(|item| item.key.strip_prefix(&folder));
            taken.find(|path| pattern.matches(root, path))
        };
        for &(flag, pattern) in self.patterns.iter().filter(|(_, pattern)| first_match(pattern).is_none()) {
            for Spelling { pattern: meant, advice, .. } in
                pattern.inside_any(paths).into_iter().chain(pattern.other_spellings())
            {
                if let Some(path) = first_match(&meant) {
                    return Err(format!("{flag} {:?} matches nothing, not even {path}; {advice}", pattern.typed));
                }
            }
        }
        Ok(())
    }

    /// Opens the folders that stayed shut, in case another spelling of an `--include` matches there.
    fn look_for_what_was_meant(&self, paths: &[PathBuf], exclusions: &mut Exclusions) {
        let Some(filter) = &exclusions.widened() else { return };
        let search = Search { filter, follow_symlinks: false, ..*self };
        let mut found = Sources::default();
        if paths.iter().all(|path| search.add(path, &mut found).is_ok()) {
            found.items.iter().for_each(|item| exclusions.note(&item.key, false));
        }
    }

    fn key_of_named(&self, path: &Path) -> String {
        if self.destination.is_folder() || self.recursive {
            self.destination.join(&path.file_name().unwrap_or_default().to_string_lossy())
        } else {
            self.destination.key.clone()
        }
    }

    fn add(&self, path: &Path, sources: &mut Sources) -> Result<(), String> {
        if path.as_os_str() == "-" {
            sources.items.push(Item::stream(Stream::Stdin, self.destination)?);
            return Ok(());
        }
        if path.as_os_str().as_encoded_bytes().starts_with(b"s3://") {
            return Err(format!(
                "the source {} is not local; settle s3 get downloads, and nothing copies between buckets",
                path.display()
            ));
        }
        // A final slash would make the system follow the link.
        let bare: PathBuf = path.components().collect();
        let is_link = self.moves && bare.is_symlink();
        if is_link {
            sources.coverage.note_link(&bare);
        }
        let metadata = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.moves && !is_link => {
                let key = self.key_of_named(path);
                check_key(&key)?;
                if self.takes_named(path, sources) {
                    sources.named.insert(key.clone(), path.into());
                    sources.gone.insert(key);
                }
                return Ok(());
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(format!("the source {} does not exist", path.display()));
            }
            Err(error) if error.kind() != io::ErrorKind::PermissionDenied => {
                return Err(format!("the source {} cannot be found: {error}", path.display()));
            }
            metadata => metadata,
        };
        let absolute = absolute(path);
        match metadata {
            Ok(metadata) if metadata.is_dir() && !self.recursive => {
                return Err(format!("{} is a directory; --recursive uploads what it holds", path.display()));
            }
            Ok(metadata) if metadata.is_dir() => {
                let root = absolute.to_string_lossy();
                let root = root.trim_end_matches('/');
                let before = sources.items.len();
                let place = std::path::absolute(path).unwrap_or_else(|_| path.into());
                Walk { search: self, root, place: &place, ancestors: Vec::new(), sources: &mut *sources }
                    .folder(path, "", true);
                let is_empty = sources.items.len() == before;
                sources.coverage.roots.push(Root { path: root.into(), place, is_empty });
            }
            Ok(metadata) if !metadata.is_file() => {
                sources.items.push(Item::stream(Stream::Pipe(path.into()), self.destination)?)
            }
            metadata => {
                let name = path.file_name().unwrap_or_default();
                let named_after_file = self.destination.is_folder() || self.recursive;
                let key = self.key_of_named(path);
                check_key(&key)?;
                if self.takes_named(path, sources) {
                    sources.named.extend(self.moves.then(|| (key.clone(), path.into())));
                    sources.items.push(file(key, path.into(), metadata, !named_after_file || name.to_str().is_some()));
                }
            }
        }
        Ok(())
    }

    fn takes_named(&self, path: &Path, sources: &mut Sources) -> bool {
        let absolute = absolute(path);
        let name = path.file_name().unwrap_or_default();
        self.takes(&absolute.parent().unwrap_or(path).to_string_lossy(), &name.to_string_lossy(), sources)
    }

    fn takes(&self, root: &str, relative: &str, sources: &mut Sources) -> bool {
        let is_taken = self.filter.takes(root, relative);
        sources.exclusions.note_file(root, relative, is_taken);
        is_taken
    }
}

/// Gives a file that an interrupted move has left under another name its own back. Returns where it is then.
fn put_back(aside: Aside, sources: &mut Sources) -> PathBuf {
    let place = aside.put_back().unwrap_or(aside.path);
    if place != aside.home {
        let message =
            format!("An interrupted move had set aside {}, which is now {}.", aside.home.display(), place.display());
        sources.warnings.push((Code::SourceRecovered, message));
    }
    place
}

fn put_back_named(paths: &[PathBuf], sources: &mut Sources) {
    let named: BTreeSet<_> = paths.iter().filter(|path| !path.is_dir()).collect();
    let one_in_each_folder: BTreeMap<_, _> = named.iter().map(|path| (path.parent(), path)).collect();
    for aside in one_in_each_folder.into_values().flat_map(|path| Aside::left_beside(path)) {
        if named.contains(&aside.home) {
            put_back(aside, sources);
        }
    }
}

fn file(key: String, path: PathBuf, metadata: io::Result<Metadata>, utf8: bool) -> Item {
    let problem = match (metadata, check_key(&key)) {
        // A dangling link will dangle next time too, unlike a file that has just vanished.
        (Err(error), _) if path.is_symlink() => Problem { retryable: false, ..unreadable(&path, &error) },
        (Err(error), _) => unreadable(&path, &error),
        _ if !utf8 => Problem::failed(
            Code::NameNotUtf8,
            format!("The name {path:?} is not UTF-8, as a key must be."),
            "Rename it.",
        ),
        (_, Err(why)) => {
            Problem::failed(Code::KeyTooLong, format!("{}: {why}.", path.display()), "Shorten the path or the prefix.")
        }
        (Ok(metadata), Ok(())) => {
            return Item { key, source: Source::File { path: path.as_path().into(), size: metadata.len() } };
        }
    };
    Item { key, source: Source::Unusable(Box::new(problem)) }
}

/// The crates that walk trees open a folder before they ask whether it is wanted, so this one is our own.
struct Walk<'a> {
    search: &'a Search<'a>,
    root: &'a str,
    /// Where the root is on the disk.
    place: &'a Path,
    /// The real paths of the folders above, to catch loops.
    ancestors: Vec<PathBuf>,
    sources: &'a mut Sources,
}

impl Walk<'_> {
    fn folder(&mut self, path: &Path, relative: &str, utf8: bool) {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        if self.ancestors.iter().any(|ancestor| ancestor.starts_with(&real)) {
            self.skip(relative);
            return self.warn(Code::SymlinkLoop, path, "links to a folder above itself, and was skipped");
        }
        match fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(entries) => {
                // An entry keeps its folder open, and descriptors may be few.
                let entries: Vec<_> = entries.into_iter().map(|entry| (entry.file_name(), entry.metadata())).collect();
                self.ancestors.push(real);
                for (name, metadata) in entries {
                    if let Some(left) = Aside::left_as(path, &name).filter(|_| self.search.moves) {
                        for aside in left {
                            self.left_aside(aside, relative, utf8);
                        }
                        continue;
                    }
                    let relative = format!("{relative}{}", name.to_string_lossy());
                    self.entry(path.join(&name), &relative, metadata, utf8 && name.to_str().is_some());
                }
                self.ancestors.pop();
            }
            Err(error) => {
                self.skip(relative);
                self.sources.items.push(file(self.search.destination.join(relative), path.into(), Err(error), utf8))
            }
        }
    }

    fn left_aside(&mut self, aside: Aside, folder: &str, utf8: bool) {
        let (path, shown) = if !self.search.only_reads {
            let place = put_back(aside, self.sources);
            (place.clone(), place)
        } else if fs::symlink_metadata(&aside.home).is_ok() {
            (aside.path.clone(), aside.path)
        } else {
            (aside.path, aside.home)
        };
        let relative = format!("{folder}{}", shown.file_name().unwrap_or_default().display());
        // Another run of the same move may have been about to remove it.
        if let Ok(metadata) = fs::symlink_metadata(&path) {
            self.entry(path, &relative, Ok(metadata), utf8);
        }
    }

    fn entry(&mut self, path: PathBuf, relative: &str, mut metadata: io::Result<Metadata>, utf8: bool) {
        // What a download has left unfinished is none of the user's files, and no download would take its key.
        if relative.rsplit('/').next().is_some_and(is_partial_name) && metadata.as_ref().is_ok_and(Metadata::is_file) {
            return self.skip(relative);
        }
        let mut is_secret = secrets::is_secret(&path);
        if metadata.as_ref().is_ok_and(Metadata::is_symlink) {
            if !self.search.follow_symlinks {
                return self.skip(relative);
            }
            metadata = fs::metadata(&path);
            is_secret |= secrets::is_behind(&path, self.place);
            if self.search.moves {
                self.sources.coverage.note_link(&path);
            }
        }
        // Whatever the filters say of its own name, it may stand where a folder should be.
        if !metadata.as_ref().is_ok_and(|metadata| metadata.is_file() || metadata.is_dir()) {
            self.skip(relative);
        }
        let items_before = self.sources.items.len();
        let secrets_before = self.sources.secrets.len();
        match metadata {
            Ok(metadata) if metadata.is_dir() => {
                self.sources.exclusions.note_folder(self.root, relative);
                if self.search.filter.shutting(self.root, relative).is_none() {
                    self.folder(&path, &format!("{relative}/"), utf8);
                }
            }
            _ if !self.search.takes(self.root, relative, self.sources) => {}
            Ok(metadata) if !metadata.is_file() => {
                self.warn(Code::NotAFile, &path, "is a pipe, a socket or a device, and was skipped")
            }
            Err(error) if is_loop(&error) => {
                self.warn(Code::SymlinkLoop, &path, "is a link that leads back to itself, and was skipped")
            }
            metadata => self.sources.items.push(file(self.search.destination.join(relative), path, metadata, utf8)),
        }
        if is_secret && self.sources.items.len() > items_before {
            self.sources.secrets.truncate(secrets_before);
            self.sources.secrets.push(relative.into());
        }
    }

    fn skip(&mut self, relative: &str) {
        self.sources.coverage.skipped.insert(relative.trim_end_matches('/').into());
    }

    fn warn(&mut self, code: Code, path: &Path, what: &str) {
        self.sources.warnings.push((code, format!("{} {what}.", path.display())));
    }
}

fn is_loop(error: &io::Error) -> bool {
    #[cfg(unix)]
    return rustix::io::Errno::from_io_error(error) == Some(rustix::io::Errno::LOOP);
    #[cfg(windows)]
    return error.raw_os_error() == Some(1921);
}
