//! Well-known files and folders that hold credentials, or a project's history.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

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
/// What marks an `.env.*` file as one that is meant to be shared.
const EXAMPLES: [&str; 7] = ["defaults", "dist", "example", "examples", "sample", "schema", "template"];

pub fn is_secret(name: &OsStr) -> bool {
    let Some(name) = original_name(name).to_str().filter(|name| name.starts_with(['.', '_', 'i'])) else {
        return false;
    };
    let name = name.to_ascii_lowercase();
    let is_real_env = |variant: &str| !variant.split('.').any(|word| EXAMPLES.contains(&word));
    name == ".env" || name.strip_prefix(".env.").is_some_and(is_real_env) || NAMES.contains(&name.as_str())
}

/// Whether `link` leads to a secret or into one. The folders that `root` itself lies in were named by the user.
pub fn is_behind(link: &Path, root: &Path) -> bool {
    let has_secret = |target: &Path, root: &Path| {
        let shared = target.components().zip(root.components()).take_while(|(ours, its)| ours == its).count();
        target.components().skip(shared).any(|part| is_secret(part.as_os_str()))
    };
    let named = fs::read_link(link).map(|target| absolute(&link.parent().unwrap_or(link).join(target)));
    let real = fs::canonicalize(link).and_then(|target| Ok((target, fs::canonicalize(root)?)));
    named.is_ok_and(|target| has_secret(&target, &absolute(root)))
        || real.is_ok_and(|(target, root)| has_secret(&target, &root))
}

/// The usage message for these paths under a source.
pub fn refusal(found: &[String]) -> String {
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
            ".git",
            ".ssh",
            "id_rsa",
            "_netrc",
            ".settle-moving-0123abcd..env",
        ] {
            assert!(is_secret(name.as_ref()), "{name}");
        }
        for name in [".env.example", ".env.local.sample", ".environment", ".gitignore", ".github", "id_rsa.pub", "env"]
        {
            assert!(!is_secret(name.as_ref()), "{name}");
        }
    }
}
