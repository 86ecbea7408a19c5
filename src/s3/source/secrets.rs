//! Well-known files and folders that hold credentials, or a project's history.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::aside::original_name;
use super::pattern::absolute;

const NAMES: &[&str] = &[
    ".aws",
    ".azure",
    ".boto",
    ".dockercfg",
    ".envrc",
    ".git",
    ".git-credentials",
    ".gnupg",
    ".hg",
    ".htpasswd",
    ".kube",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".ssh",
    ".svn",
    ".terraformrc",
    ".vault-token",
    "_netrc",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
];
/// Those whose last name alone is harmless.
const PATHS: [&str; 2] = [".config/gcloud", ".docker/config.json"];
/// What marks an `.env.*` file as one that is meant to be shared.
const EXAMPLES: [&str; 7] = ["defaults", "dist", "example", "examples", "sample", "schema", "template"];

fn is_secret_name(name: &OsStr) -> bool {
    let Some(name) = original_name(name).to_str().filter(|name| name.starts_with(['.', '_', 'i'])) else {
        return false;
    };
    // An editor's backup holds the same.
    let name = name.trim_end_matches('~').to_ascii_lowercase();
    let variant = name.strip_prefix(".env").and_then(|rest| rest.strip_prefix(['.', '_', '-']));
    let is_real_env = |variant: &str| !variant.split(['.', '_', '-']).any(|word| EXAMPLES.contains(&word));
    name == ".env" || variant.is_some_and(is_real_env) || NAMES.contains(&name.as_str())
}

pub fn is_secret(path: &Path) -> bool {
    path.file_name().is_some_and(is_secret_name) || PATHS.iter().any(|end| path.ends_with(end))
}

/// Whether a folder that is named as a source is a secret, or a link that leads to one.
fn is_secret_source(folder: &Path) -> bool {
    // A final slash would make the system follow the link.
    let bare: PathBuf = folder.components().collect();
    is_secret(&bare) || absolute(&bare).parent().is_some_and(|above| is_behind(&bare, above))
}

/// Whether `link` leads to a secret or into one. The folders that `root` itself lies in were named by the user.
pub fn is_behind(link: &Path, root: &Path) -> bool {
    let has_secret = |target: &Path, root: &Path| {
        let shared = target.components().zip(root.components()).take_while(|(ours, its)| ours == its).count();
        target.ancestors().take(target.components().count() - shared).any(is_secret)
    };
    let named = fs::read_link(link).map(|target| absolute(&link.parent().unwrap_or(link).join(target)));
    let real = fs::canonicalize(link).and_then(|target| Ok((target, fs::canonicalize(root)?)));
    named.is_ok_and(|target| has_secret(&target, &absolute(root)))
        || real.is_ok_and(|(target, root)| has_secret(&target, &root))
}

/// Refuses the source `folders` that are secrets, and what was `found` in them. The error is a usage message.
pub fn check<'a>(mut folders: impl Iterator<Item = &'a Path>, found: &[String]) -> Result<(), String> {
    if let Some(folder) = folders.find(|folder| is_secret_source(folder)) {
        let source = folder.display();
        return Err(format!("the source {source} is, or leads to, a folder of secrets. Send it with --allow-secrets"));
    }
    if found.is_empty() { Ok(()) } else { Err(refusal(found)) }
}

/// The usage message for these paths under a source.
fn refusal(found: &[String]) -> String {
    const SHOWN: usize = 5;
    let more = found.len().checked_sub(SHOWN).filter(|more| *more > 0);
    let shown = &found[..found.len().min(SHOWN)];
    let literal = |c: char| if "[*?{},".contains(c) { format!("[{c}]") } else { c.into() };
    let filter = |path: &String| format!("--exclude {:?}", String::from_iter(path.chars().map(literal)));
    let filters: Vec<_> = shown.iter().map(filter).collect();
    format!(
        "the upload holds what may be secrets: {}{}. Leave them out with {}, or send them with --allow-secrets",
        shown.join(", "),
        more.map_or(String::new(), |more| format!(" and {more} more")),
        filters.join(" ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_their_lookalikes() {
        for name in [
            ".env",
            ".env.production",
            ".ENV.local",
            ".env~",
            ".env_local",
            ".env-prod",
            "home/.docker/config.json",
            ".git",
            ".ssh",
            "id_rsa",
            "_netrc",
            ".settle-moving-0123abcd..env",
        ] {
            assert!(is_secret(name.as_ref()), "{name}");
        }
        for name in [
            ".env.example",
            ".env-example",
            ".docker",
            "config.json",
            ".env.local.sample",
            ".environment",
            ".gitignore",
            ".github",
            "id_rsa.pub",
            "env",
        ] {
            assert!(!is_secret(name.as_ref()), "{name}");
        }
    }
}
