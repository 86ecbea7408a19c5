//! The checks that stop a mirror before its first write.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::model::{Code, Problem};
use crate::s3::spelling::ancestors;
use crate::s3::{Options, Sources};

/// A folder may lose this many keys however few files it has.
const FEW_DELETIONS: usize = 100;

pub fn check_sources(sources: &Sources, options: &Options) -> Result<(), Problem> {
    let is_whole_bucket = options.folder.is_empty();
    let may_be_empty = options.allow_empty && (options.whole_bucket || !is_whole_bucket);
    let Some(root) = sources.coverage.roots.iter().find(|root| root.is_empty && !may_be_empty) else {
        return Ok(());
    };
    let message = format!(
        "{} holds no file to upload, which is how a disk that is not mounted looks. Nothing was changed.",
        root.under("").display()
    );
    let flags =
        if is_whole_bucket { "--allow-empty and, at the bucket's root, --whole-bucket" } else { "--allow-empty" };
    let hint = format!("Check the folder and the filters. To delete its keys all the same, pass {flags}.");
    Err(Problem::failed(Code::EmptySource, message, hint))
}

/// `doomed` are the keys that would go. `is_planned` says that a saved plan lists them.
pub fn check_deletions(doomed: &[&str], sources: &Sources, options: &Options, is_planned: bool) -> Result<(), Problem> {
    let count = doomed.len();
    let message = match options.max_delete {
        Some(most) if count > most => format!("{count} keys have no source, and --max-delete allows {most}."),
        None if !is_planned && !options.allow_empty => {
            let Some((folder, keys, files)) = emptied_folder(doomed, sources, &options.folder) else { return Ok(()) };
            format!(
                "{keys} keys would go from {}, which holds {}. That is how a disk that is not mounted looks.",
                folder.display(),
                crate::model::text::counted(files, "file", "files")
            )
        }
        _ => return Ok(()),
    };
    let hint =
        format!("Check the source and the keys that the report lists. To delete them, pass --max-delete {count}.");
    Err(Problem::failed(Code::TooManyDeletions, message + " Nothing was changed.", hint))
}

/// A local folder that would lose many keys, and over twice as many as it has files; with both counts.
fn emptied_folder(doomed: &[&str], sources: &Sources, prefix: &str) -> Option<(PathBuf, usize, usize)> {
    let mut by_folder: BTreeMap<&str, usize> = BTreeMap::new();
    for relative in doomed.iter().filter_map(|key| key.strip_prefix(prefix)) {
        for folder in ancestors(relative).map(|folder| &relative[..=folder.len()]).chain([""]) {
            *by_folder.entry(folder).or_default() += 1;
        }
    }
    by_folder.into_iter().rev().filter(|(_, keys)| *keys > FEW_DELETIONS).find_map(|(folder, keys)| {
        let files = sources.count_under(&format!("{prefix}{folder}"));
        let mut places = sources.coverage.roots.iter().map(|root| root.under(folder));
        let place = places.find(|place| keys > 2 * files && (folder.is_empty() || place.is_dir()))?;
        Some((place, keys, files))
    })
}
