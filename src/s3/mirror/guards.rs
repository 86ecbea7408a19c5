//! The checks that stop a mirror before its first write.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::model::Problem;
use crate::s3::spelling::ancestors;
use crate::s3::{Options, Sources};

/// A folder may lose this many keys however few files it has.
const FEW_DELETIONS: usize = 100;

pub fn check_sources(sources: &Sources, options: &Options) -> Result<(), Problem> {
    let Some(root) = sources.coverage.roots.iter().find(|root| root.is_empty && !options.allow_empty) else {
        return Ok(());
    };
    let message = format!(
        "{}/ holds no file to upload, which is how a disk that is not mounted looks. Nothing was changed.",
        root.path
    );
    let hint = "Check the folder and the filters. To delete its keys all the same, pass --allow-empty.";
    Err(Problem::failed("EmptySource", message, hint))
}

/// Finds an `--exclude` that spares nothing on either side, while another spelling of it would spare a key.
pub struct Exclusions<'a> {
    sources: &'a Sources,
    folder: &'a str,
    /// By index, the rules that match nothing so far.
    unused: BTreeSet<usize>,
}

impl<'a> Exclusions<'a> {
    pub fn new(sources: &'a Sources, folder: &'a str) -> Self {
        let rules = sources.coverage.filter.0.iter().enumerate();
        let unused = rules.filter(|(index, rule)| !rule.includes && !sources.used_rules.contains(index));
        Self { sources, folder, unused: unused.map(|(index, _)| index).collect() }
    }

    pub fn note_spared(&mut self, key: &str) {
        let (rules, relative) = (&self.sources.coverage.filter.0, key.strip_prefix(self.folder).unwrap_or(key));
        self.unused.retain(|&index| !rules[index].pattern.matches("", relative));
    }

    /// The error is a usage message.
    pub fn check<'k>(&self, doomed: impl Iterator<Item = &'k String> + Clone) -> Result<(), String> {
        let filter = &self.sources.coverage.filter;
        for pattern in self.unused.iter().map(|&index| &filter.0[index].pattern) {
            let Some((meant, advice)) = pattern.respelled() else { continue };
            let mut paths = doomed.clone().filter_map(|key| key.strip_prefix(self.folder));
            if let Some(path) = paths.find(|path| meant.matches("", path) && filter.deciding("", path).is_none()) {
                let typed = &pattern.typed;
                return Err(format!("--exclude {typed:?} matches nothing, and {path} would be deleted; {advice}"));
            }
        }
        Ok(())
    }
}

/// `doomed` are the keys that would go. `is_planned` says that a saved plan lists them.
pub fn check_deletions(doomed: &[&str], sources: &Sources, options: &Options, is_planned: bool) -> Result<(), Problem> {
    let count = doomed.len();
    let message = match options.max_delete {
        Some(most) if count > most => format!("{count} keys have no source, and --max-delete allows {most}."),
        None if !is_planned && !options.allow_empty => {
            let Some((folder, keys, files)) = emptied_folder(doomed, sources, &options.folder) else { return Ok(()) };
            format!(
                "{keys} keys would go from {folder}, which holds {}. That is how a disk that is not mounted looks.",
                crate::model::text::counted(files, "file", "files")
            )
        }
        _ => return Ok(()),
    };
    let hint =
        format!("Check the source and the keys that the report lists. To delete them, pass --max-delete {count}.");
    Err(Problem::failed("TooManyDeletions", message + " Nothing was changed.", hint))
}

/// A local folder that would lose many keys, and over twice as many as it has files; with both counts.
fn emptied_folder(doomed: &[&str], sources: &Sources, prefix: &str) -> Option<(String, usize, usize)> {
    let mut by_folder: BTreeMap<&str, usize> = BTreeMap::new();
    for relative in doomed.iter().filter_map(|key| key.strip_prefix(prefix)) {
        for folder in ancestors(relative).map(|folder| &relative[..=folder.len()]).chain([""]) {
            *by_folder.entry(folder).or_default() += 1;
        }
    }
    by_folder.into_iter().rev().filter(|(_, keys)| *keys > FEW_DELETIONS).find_map(|(folder, keys)| {
        let files = sources.count_under(&format!("{prefix}{folder}"));
        let mut places = sources.coverage.roots.iter().map(|root| format!("{}/{folder}", root.path));
        let place = places.find(|place| keys > 2 * files && (folder.is_empty() || Path::new(place).is_dir()))?;
        Some((place, keys, files))
    })
}
