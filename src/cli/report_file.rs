//! `--report FILE`: the JSON report beside the readable log.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueHint;

use super::args::typed::Typed;
use super::text_file::is_descriptor;
use super::{file_url, text_file};
use crate::model::Report;

pub enum ReportFile {
    /// Written beside its place and renamed, so that no reader sees half of it.
    Replaced(PathBuf),
    /// A device or a pipe.
    WrittenInto(PathBuf),
}

fn beside(path: &Path) -> PathBuf {
    path.with_file_name(format!(".settle-report-{:016x}", fastrand::u64(..)))
}

/// With links resolved. The file itself need not exist.
fn real_path(path: &Path) -> Option<PathBuf> {
    let in_real_folder =
        || Some(fs::canonicalize(std::path::absolute(path).ok()?.parent()?).ok()?.join(path.file_name()?));
    fs::canonicalize(path).ok().or_else(in_real_folder)
}

/// Whether an argument names the file at `real`. Any flag's value may be a `file://` URL.
fn names_file(typed: &Typed<'_>, real: &Path) -> bool {
    let takes_paths = matches!(typed.arg.get_value_hint(), ValueHint::FilePath | ValueHint::AnyPath);
    typed.values.iter().any(|value| {
        let given = Path::new(value);
        let path = if text_file::is_stdin(given) { PathBuf::from("/dev/stdin") } else { file_url::path(given) };
        let is_path = takes_paths || value.to_str().and_then(file_url::after_scheme).is_some();
        is_path && real_path(&path).as_deref() == Some(real)
    })
}

/// `NotConnected` if it is a named pipe that nobody opens within `patience`.
#[cfg(unix)]
fn open_to_append(path: &Path, patience: Duration) -> io::Result<File> {
    use std::os::unix::fs::FileTypeExt;

    use rustix::fs::{Mode, OFlags};

    if is_descriptor(path) || !fs::metadata(path)?.file_type().is_fifo() {
        return File::options().append(true).open(path);
    }
    let began = std::time::Instant::now();
    loop {
        match rustix::fs::open(path, OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()) {
            Ok(pipe) => {
                // The writes may wait for a slow reader.
                rustix::fs::fcntl_setfl(&pipe, OFlags::empty())?;
                return Ok(File::from(pipe));
            }
            Err(error) if error != rustix::io::Errno::NXIO => return Err(error.into()),
            Err(_) if began.elapsed() < patience => std::thread::sleep(Duration::from_millis(20)),
            Err(_) => return Err(io::Error::new(io::ErrorKind::NotConnected, "nothing reads the pipe")),
        }
    }
}

#[cfg(windows)]
fn open_to_append(path: &Path, _patience: Duration) -> io::Result<File> {
    File::options().append(true).open(path)
}

fn write_json(file: &File, report: &Report) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    serde_json::to_writer(&mut out, report)?;
    out.write_all(b"\n").and_then(|()| out.flush())
}

impl ReportFile {
    /// Tries out the path, and leaves nothing there. The error is a usage message.
    pub fn check(path: &Path, arguments: &[Typed<'_>]) -> Result<Self, String> {
        let file =
            Self::try_out(path).map_err(|error| format!("--report: {} cannot be written: {error}", path.display()))?;
        if let Self::Replaced(place) = &file
            && let Some(real) = real_path(place)
            && let Some(other) = arguments.iter().find(|it| it.arg.get_id() != "report" && names_file(it, &real))
        {
            return Err(format!(
                "--report would replace {}, the file of {}; give another path",
                path.display(),
                other.name()
            ));
        }
        Ok(file)
    }

    fn try_out(path: &Path) -> io::Result<Self> {
        let real = match fs::metadata(path) {
            _ if path.as_os_str() == "-" => return Err(io::Error::other("for a report on stdout, use --output json")),
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if is_descriptor(path) || !found.is_file() => {
                // Opening a pipe would wait for its reader, and closing it again would end that.
                #[cfg(unix)]
                rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?;
                return Ok(Self::WrittenInto(path.into()));
            }
            Ok(_) => File::options().append(true).open(path).and_then(|_| fs::canonicalize(path))?,
            Err(error) if error.kind() != io::ErrorKind::NotFound || path.to_string_lossy().ends_with('/') => {
                return Err(error);
            }
            Err(_) => fs::read_link(path).map_or_else(|_| path.into(), |target| path.with_file_name("").join(target)),
        };
        let trial = beside(&real);
        File::create_new(&trial).and_then(|_| fs::remove_file(&trial)).map(|()| Self::Replaced(real))
    }

    /// `patience` is how long a pipe may lack a reader, after which the error is `NotConnected`.
    pub fn write(&self, report: &Report, patience: Duration) -> io::Result<()> {
        let path = match self {
            Self::WrittenInto(path) => return write_json(&open_to_append(path, patience)?, report),
            Self::Replaced(path) => path,
        };
        let temporary = beside(path);
        let write = |file: File| {
            fs::metadata(path).map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
            write_json(&file, report).and_then(|()| file.sync_all()).and_then(|()| fs::rename(&temporary, path))
        };
        File::create_new(&temporary).and_then(write).inspect_err(|_| drop(fs::remove_file(&temporary)))
    }
}
