//! Which of a profile's settings give its credentials, in the AWS CLI's order, which is not the SDK's.

use aws_credential_types::Credentials;

use super::assume_role::Role;
use super::config_files::{Profiles, referred, variable_value};
use super::ini::{Section, without_comment};

const KEY_ID: &str = "aws_access_key_id";
const SECRET: &str = "aws_secret_access_key";

pub enum Source {
    Keys(Credentials),
    Process(String),
    /// As the lines of a profile.
    WebIdentity(String),
    Sso(Sso),
    Login {
        profile: String,
        session: String,
    },
    /// The value of `credential_source`.
    Named(String),
    /// The container's or the instance's role, or else a web identity that `--profile` had set aside.
    Machine(Option<String>),
}

pub struct Sso {
    pub profile: String,
    pub session: Option<String>,
    pub start_url: String,
    pub region: String,
    pub account: String,
    pub role: String,
}

pub struct Chain {
    /// The selected profile's role comes first. Each is assumed with the next, and the last with `source`.
    pub roles: Vec<Role>,
    pub source: Source,
}

/// `--profile` outranks a web identity in the environment, and then `prefers_variables` is false.
pub fn chain(profiles: &Profiles, prefers_variables: bool) -> Result<Chain, String> {
    let empty = Section::default();
    let mut name = profiles.selected.as_str();
    let mut profile = profiles.current().unwrap_or(&empty);
    let mut roles: Vec<Role> = Vec::new();
    // As a source, a profile that has both keys and a role gives its keys.
    while profile.has("role_arn") && !profile.has("web_identity_token_file") && (roles.is_empty() || !has_keys(profile))
    {
        if roles.iter().any(|role| role.profile == name) {
            return Err(format!("the source_profile of profile {name:?} leads back to it"));
        }
        roles.push(Role::of(name, profile)?);
        let wanted = match (profile.get("source_profile"), profile.get("credential_source")) {
            (Some(wanted), None) => wanted,
            (None, Some(source)) => return Ok(Chain { roles, source: Source::Named(source.into()) }),
            _ => return Err(format!("profile {name:?} needs either a source_profile or a credential_source")),
        };
        let next = referred(&profiles.merged, profile, "source_profile")
            .ok_or_else(|| format!("the source_profile of profile {name:?}, {wanted:?}, does not exist"))?;
        if next.0 == name {
            break;
        }
        (name, profile) = next;
    }
    let source = match own_source(profiles, name, profile, prefers_variables && roles.is_empty())? {
        Some(source) => source,
        None if roles.is_empty() => Source::Machine(web_identity(&empty, true).unwrap_or_default()),
        None => return Err(format!("the source_profile {name:?} has no credentials")),
    };
    Ok(Chain { roles, source })
}

fn has_keys(profile: &Section) -> bool {
    profile.has(KEY_ID) || profile.has(SECRET)
}

fn own_source(profiles: &Profiles, name: &str, profile: &Section, variables: bool) -> Result<Option<Source>, String> {
    if let Some(settings) = web_identity(profile, variables)? {
        return Ok(Some(Source::WebIdentity(settings)));
    }
    if profile.has("sso_account_id") || profile.has("sso_role_name") {
        return Ok(Some(Source::Sso(sso(profiles, name, profile)?)));
    }
    if let Some(own) = profiles.in_credentials.get(name).filter(|own| own.has(KEY_ID)) {
        return keys(name, own, profile).map(Some);
    }
    if let Some(session) = profile.get("login_session") {
        return Ok(Some(Source::Login { profile: name.into(), session: session.into() }));
    }
    if let Some(command) = profile.raw("credential_process").filter(|command| !command.is_empty()) {
        // A shell runs it, and would take each line for a command.
        let lines: Vec<_> = command.lines().map(|line| without_comment(line).trim_end_matches('\\')).collect();
        return Ok(Some(Source::Process(lines.join(" "))));
    }
    profiles.in_config.get(name).filter(|own| own.has(KEY_ID)).map(|own| keys(name, own, profile)).transpose()
}

/// A session token belongs to the keys in its own file, unless the keys themselves are spread over both.
fn keys(name: &str, own: &Section, merged: &Section) -> Result<Source, String> {
    let section = if own.has(SECRET) { own } else { merged };
    let required = |key: &str| section.get(key).ok_or_else(|| format!("profile {name:?} has no value for {key}"));
    let token = section.get("aws_security_token").or_else(|| section.get("aws_session_token")).map(String::from);
    Ok(Source::Keys(Credentials::new(required(KEY_ID)?, required(SECRET)?, token, None, "profile")))
}

fn web_identity(profile: &Section, variables: bool) -> Result<Option<String>, String> {
    let setting = |variable: &str, key: &str| {
        variable_value(variable).filter(|_| variables).or_else(|| profile.get(key).map(String::from))
    };
    let Some(token_file) = setting("AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file") else { return Ok(None) };
    let role_arn = setting("AWS_ROLE_ARN", "role_arn").ok_or("a web identity token needs AWS_ROLE_ARN or role_arn")?;
    let name = setting("AWS_ROLE_SESSION_NAME", "role_session_name").map(|name| format!("role_session_name = {name}"));
    Ok(Some(format!("role_arn = {role_arn}\nweb_identity_token_file = {token_file}\n{}", name.unwrap_or_default())))
}

fn sso(profiles: &Profiles, name: &str, profile: &Section) -> Result<Sso, String> {
    let session = referred(&profiles.sso_sessions, profile, "sso_session");
    if let (Some(wanted), None) = (profile.get("sso_session"), session) {
        return Err(format!("the sso_session of profile {name:?}, {wanted:?}, does not exist"));
    }
    let setting = |key: &str| match (profile.get(key), session.and_then(|(_, shared)| shared.get(key))) {
        (Some(own), Some(shared)) if own != shared => {
            Err(format!("profile {name:?} and its sso_session differ in {key}"))
        }
        (Some(value), _) | (None, Some(value)) => Ok(value.to_owned()),
        (None, None) => Err(format!("profile {name:?} uses SSO, but has no {key}")),
    };
    Ok(Sso {
        profile: name.into(),
        session: session.map(|(session, _)| session.to_owned()),
        start_url: setting("sso_start_url")?,
        region: setting("sso_region")?,
        account: setting("sso_account_id")?,
        role: setting("sso_role_name")?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEYS: &str = "aws_access_key_id = A\naws_secret_access_key = s\n";

    fn chain_of(config: &str, credentials: &str) -> Result<Chain, String> {
        chain(&Profiles::parsed("a", config, credentials), false)
    }

    #[test]
    fn a_process_ranks_between_the_keys_of_the_two_files() {
        let config = format!("[profile a]\n{KEYS}credential_process = get\n  --all\n");
        assert!(matches!(chain_of(&config, "").unwrap().source, Source::Process(command) if command == "get --all"));
        assert!(matches!(chain_of(&config, &format!("[a]\n{KEYS}")).unwrap().source, Source::Keys(_)));
    }

    #[test]
    fn a_chain_ends_at_the_first_source_with_keys_and_may_not_loop() {
        let config = "[profile a]\nrole_arn = 1\nsource_profile = b\n[profile b]\nrole_arn = 2\nsource_profile = a\n";
        assert_eq!(chain_of(config, &format!("[b]\n{KEYS}")).unwrap().roles.len(), 1);
        assert_eq!(chain_of(config, &format!("[a]\n{KEYS}")).unwrap().roles.len(), 2);
        assert!(chain_of(config, "").err().unwrap().contains("leads back"));
    }
}
