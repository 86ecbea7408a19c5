//! The profiles in the config file and the credentials file, as the AWS CLI finds them.
//! The SDK's rules differ from the AWS CLI's. `tests/real/test_aws_cli.py` compares the two programs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use regex_lite::{Captures, Regex};

use super::ini::{self, Section};

const MOST_BYTES: u64 = 16 << 20;

/// The settings that the SDK acts on by itself.
const SDK_VALUES: [&str; 6] = [
    "auth_scheme_preference",
    "ec2_metadata_service_endpoint",
    "ec2_metadata_service_endpoint_mode",
    "endpoint_url",
    "sdk_ua_app_id",
    "sigv4a_signing_region_set",
];
const SDK_SWITCHES: [&str; 4] = [
    "ignore_configured_endpoint_urls",
    "s3_disable_express_session_auth",
    "use_dualstack_endpoint",
    "use_fips_endpoint",
];

pub type Named = BTreeMap<String, Section>;

pub fn variable_value(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn is_true(value: &str) -> bool {
    value.eq_ignore_ascii_case("true")
}

#[derive(Default)]
pub struct Profiles {
    pub selected: String,
    /// Each profile's settings from both files.
    pub merged: Named,
    pub in_config: Named,
    pub in_credentials: Named,
    pub sso_sessions: Named,
    services: Named,
}

impl Profiles {
    /// `flag` is the value of `--profile`.
    pub fn load(flag: Option<&str>) -> Result<Self, String> {
        let inherited = || variable_value("AWS_PROFILE").or_else(|| variable_value("AWS_DEFAULT_PROFILE"));
        let name = flag.map(String::from).or_else(inherited).unwrap_or_else(|| "default".into());
        let config = read(&location("AWS_CONFIG_FILE", "~/.aws/config"))?;
        let credentials = read(&location("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"))?;
        let profiles = Self::new(&name, config, credentials);
        if (flag.is_some() || name != "default") && profiles.current().is_none() {
            return Err(format!("there is no profile named {name:?} in the AWS config or credentials file"));
        }
        Ok(profiles)
    }

    pub fn new(selected: &str, config: Vec<(String, Section)>, credentials: Vec<(String, Section)>) -> Self {
        let mut profiles = Self { selected: selected.into(), ..Self::default() };
        for (header, section) in config {
            let words = shlex::split(&header).unwrap_or_default();
            let (named, name) = match words.as_slice() {
                _ if header == "default" => (&mut profiles.in_config, &header),
                [kind, name] if kind.starts_with("profile") => (&mut profiles.in_config, name),
                [kind, name] if kind.starts_with("sso-session") => (&mut profiles.sso_sessions, name),
                [kind, name] if kind.starts_with("services") => (&mut profiles.services, name),
                _ => continue,
            };
            named.insert(name.clone(), section);
        }
        profiles.merged = profiles.in_config.clone();
        for (name, section) in credentials {
            let merged = profiles.merged.entry(name.clone()).or_default();
            *merged = section.over(merged);
            profiles.in_credentials.insert(name, section);
        }
        profiles
    }

    pub fn is_empty(&self) -> bool {
        self.merged.is_empty()
    }

    pub fn current(&self) -> Option<&Section> {
        self.merged.get(&self.selected)
    }

    /// A setting of the selected profile.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.current()?.get(key)
    }

    fn services(&self) -> Option<&Section> {
        let (_, services) = referred(&self.services, self.current()?, "services")?;
        services.keys().next().map(|_| services)
    }

    /// Without its `services` section, a profile that was meant for another server would be aimed at AWS.
    pub fn check_services(&self) -> Result<(), String> {
        let ignoring = variable_value("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS");
        let is_unused = variable_value("AWS_ENDPOINT_URL").is_some()
            || ignoring.as_deref().or_else(|| self.get("ignore_configured_endpoint_urls")).is_some_and(is_true);
        match self.get("services") {
            Some(name) if !is_unused && self.services().is_none() => Err(format!(
                "profile {:?} has services = {name}, but the AWS config file has no settings under [services {name}]",
                self.selected
            )),
            _ => Ok(()),
        }
    }

    /// A file whose profile `default` has the selected profile's endpoint settings, and no credentials but `more`.
    pub fn for_sdk(&self, more: &str) -> EnvConfigFiles {
        EnvConfigFiles::builder().with_contents(EnvConfigFileKind::Config, self.clean_copy() + more).build()
    }

    fn clean_copy(&self) -> String {
        let mut lines = vec![String::from("[services selected]")];
        if let Some(services) = self.services() {
            for service in services.keys() {
                if let Some(url) = services.nested(service, "endpoint_url") {
                    // The SDK looks for `emr-serverless` where the AWS CLI looks for `emr_serverless`.
                    lines.push(format!("{} =\n  endpoint_url = {url}", service.replace('_', "-")));
                }
            }
        }
        lines.push("[default]\nservices = selected".into());
        lines.extend(SDK_VALUES.iter().filter_map(|key| Some(format!("{key} = {}", self.get(key)?))));
        lines.extend(SDK_SWITCHES.iter().filter_map(|key| Some(format!("{key} = {}", is_true(self.get(key)?)))));
        lines.join("\n") + "\n"
    }
}

/// The section that the setting `key` names. What looks like a comment may be part of the name.
pub fn referred<'a>(named: &'a Named, from: &Section, key: &str) -> Option<(&'a str, &'a Section)> {
    let (name, section) = named.get_key_value(from.raw(key)?).or_else(|| named.get_key_value(from.get(key)?))?;
    Some((name.as_str(), section))
}

/// The AWS CLI expands `~` and variables itself, for a path that no shell has seen.
fn location(variable: &str, default: &str) -> PathBuf {
    let mut path = std::env::var_os(variable).map_or_else(|| PathBuf::from(default), PathBuf::from);
    if let (Some(text), Ok(pattern)) = (path.to_str(), Regex::new(r"\$\w+|\$\{\w+\}")) {
        let value = |found: &Captures<'_>| {
            std::env::var(found[0].trim_matches(['$', '{', '}'])).unwrap_or_else(|_| found[0].to_owned())
        };
        let expanded = pattern.replace_all(text, value).into_owned();
        path = expanded.into();
    }
    let at_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    at_home.unwrap_or(path)
}

/// As in the AWS CLI, a file that cannot be opened counts as empty.
fn read(path: &Path) -> Result<Vec<(String, Section)>, String> {
    if path.metadata().is_ok_and(|metadata| metadata.len() > MOST_BYTES) {
        return Err(format!("{} is larger than the limit of 16 MiB", path.display()));
    }
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    ini::sections(&text).map_err(|fault| format!("{}, {fault}", path.display()))
}

#[cfg(test)]
impl Profiles {
    pub fn parsed(selected: &str, config: &str, credentials: &str) -> Self {
        Self::new(selected, ini::sections(config).unwrap(), ini::sections(credentials).unwrap())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_quoted_in_the_config_file_and_bare_in_the_credentials_file() {
        let profiles = Profiles::parsed("my dev", "[profile 'my dev']\na = 1\nb = 1", "[my dev]\nb = 2");
        assert_eq!((profiles.get("a"), profiles.get("b")), (Some("1"), Some("2")));
    }

    #[test]
    fn the_later_of_two_default_sections_replaces_the_earlier() {
        let profiles = Profiles::parsed("default", "[profile default]\na = 1\nb = 1\n[default]\nb = 2", "");
        assert_eq!((profiles.get("a"), profiles.get("b")), (None, Some("2")));
    }

    #[test]
    fn the_copy_for_the_sdk_has_the_endpoints_and_no_keys() {
        let config = "[profile é]\nservices: é\naws_secret_access_key = x\nuse_fips_endpoint = True\n\
                      [services é]\nauto_scaling =\n\tendpoint_url = http://a";
        assert_eq!(
            Profiles::parsed("é", config, "").clean_copy(),
            "[services selected]\nauto-scaling =\n  endpoint_url = http://a\n\
             [default]\nservices = selected\nuse_fips_endpoint = true\n"
        );
    }
}
