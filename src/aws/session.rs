//! The configuration, read as the AWS CLI reads it.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;

use aws_config::meta::region::ProvideRegion;
use aws_config::profile::ProfileSet;
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_runtime::env_config::file::EnvConfigFiles;
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_types::os_shim_internal::{Env, Fs};
use aws_types::service_config::ServiceConfigKey;

use super::classify::{call_error, unavailable_credentials};
use super::credentials::{Ask, Reloading};
use super::http::{Http, Trust};
use super::reply_check::ReplyCheck;
use super::sign_in::{Profile, Providers, SignIn, variable_value};
use super::{Arn, root_cause};
use crate::engine::{CallError, CallResult, Class, WallClock};

#[derive(Clone, Debug, Default)]
pub struct SessionOptions {
    pub region: Option<String>,
    pub profile: Option<String>,
    pub endpoint_url: Option<String>,
    pub ca_bundle: Option<PathBuf>,
    /// The region to use when none is configured, because every target names its own.
    pub implied_region: Option<String>,
}

#[derive(Clone)]
pub struct Session {
    pub region: String,
    config: SdkConfig,
    http_client: SharedHttpClient,
    credentials: Reloading,
    profiles: Arc<ProfileSet>,
    clock: WallClock,
}

impl Session {
    /// The error says what is wrong with the configuration.
    pub async fn open(options: SessionOptions, clock: WallClock) -> Result<Self, String> {
        let inherited = || variable_value("AWS_DEFAULT_PROFILE").filter(|_| variable_value("AWS_PROFILE").is_none());
        let profile = options.profile.map(Profile::Flag).or_else(|| inherited().map(Profile::Variable));
        let profiles = Arc::new(load_profiles(profile.as_ref().map(|profile| profile.name().into())).await?);
        let setting = |variable, key| variable_value(variable).or_else(|| profiles.get(key).map(String::from));
        let trust = Trust::default();
        let http_client = SharedHttpClient::new(Http::new(trust.clone()));
        // Its defaults change from one version to the next.
        let behavior = BehaviorVersion::v2026_12_14();
        let mut providers =
            Providers { http_client: http_client.clone(), behavior, region: None, clock: clock.clone() };

        let mut region = (options.region.or_else(|| variable_value("AWS_REGION")))
            .or_else(|| setting("AWS_DEFAULT_REGION", "region"))
            .or(options.implied_region);
        if region.is_none() {
            let machine =
                aws_config::imds::region::ImdsRegionProvider::builder().configure(&providers.config()).build();
            region = ProvideRegion::region(&machine).await.map(|region| region.to_string());
        }
        let region = region.ok_or("no region is set: pass --region, or set AWS_REGION or the profile's region")?;
        if !Arn::is_region(&region) {
            return Err(format!("{region:?} is not a region name"));
        }

        providers.region = Some(Region::new(region.clone()));
        let credentials = Reloading::new(SignIn { providers, profile: profile.clone(), profiles: profiles.clone() });
        let mut loader = aws_config::defaults(behavior)
            .region(Region::new(region.clone()))
            .http_client(http_client.clone())
            .credentials_provider(credentials.clone())
            .identity_cache(aws_config::identity::IdentityCache::no_cache())
            // The engine retries and watches for silence, against the run's one deadline.
            .retry_config(RetryConfig::disabled())
            .timeout_config(TimeoutConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        if let Some(profile) = profile {
            loader = loader.profile_name(profile.name());
        }
        if let Some(url) = options.endpoint_url {
            loader = loader.endpoint_url(url);
        }
        // The SDK learns a wrong clock client by client. Here one reply corrects them all.
        let config = loader
            .load()
            .await
            .into_builder()
            .time_source(ReplyCheck(clock.clone()))
            .disable_clock_skew_correction(true)
            .build();
        if let Some(url) = config.endpoint_url() {
            check_endpoint(url)?;
        }

        // A bundle that is only inherited is not parsed for a plain endpoint, which has no use for it.
        let plain = config.endpoint_url().is_some_and(|url| url.starts_with("http:"))
            && !std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"AWS_ENDPOINT_URL_"))
            && profiles.is_empty();
        let inherited = setting("AWS_CA_BUNDLE", "ca_bundle").filter(|_| !plain).map(PathBuf::from);
        if let Some(path) = options.ca_bundle.or(inherited) {
            trust.only_bundle(&path)?;
        }
        Ok(Self { region, config, http_client, credentials, profiles, clock })
    }

    pub fn in_region(&self, region: &str) -> Self {
        let config = self.config.to_builder().region(Region::new(region.to_owned())).build();
        Self { region: region.into(), config, ..self.clone() }
    }

    pub fn config(&self) -> &SdkConfig {
        &self.config
    }

    pub(super) fn http_client(&self) -> SharedHttpClient {
        self.http_client.clone()
    }

    /// To be added to every client.
    pub fn reply_check(&self) -> ReplyCheck {
        ReplyCheck(self.clock.clone())
    }

    /// From now on, renewed credentials are used only if `ask` shows that they belong to `account`.
    pub(super) fn pin_account(&self, account: &str, ask: Ask) {
        self.credentials.pin_account(account, ask);
    }

    pub fn clock(&self) -> &WallClock {
        &self.clock
    }

    /// The endpoint that is configured for a service in place of AWS's own.
    pub fn custom_endpoint(&self, service_id: &str) -> Option<String> {
        let key = ServiceConfigKey::builder().service_id(service_id).env("AWS_ENDPOINT_URL").profile("endpoint_url");
        let configured = || self.config.service_config()?.load_config(key.build().ok()?);
        let shared = self.config.endpoint_url().map(String::from);
        if self.config.get_origin("endpoint_url").is_client_config() { shared } else { configured().or(shared) }
    }

    /// A key nested under `s3 =` in the profile.
    pub fn s3_setting(&self, key: &str) -> Option<&str> {
        let pairs = self.profiles.get("s3")?.lines().filter_map(|line| line.split_once('='));
        pairs.into_iter().find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
    }

    pub async fn credentials(&self) -> CallResult<Credentials> {
        self.credentials.provide_credentials().await.map_err(|error| {
            unavailable_credentials(&error)
                .unwrap_or_else(|| CallError::new(Class::Unauthenticated, "NoCredentials", root_cause(&error)))
        })
    }

    /// Classifies an SDK call's outcome.
    pub fn reply<T, E>(&self, outcome: Result<T, SdkError<E, HttpResponse>>) -> CallResult<T>
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        outcome.map_err(|error| self.error(&error))
    }

    pub fn error<E>(&self, error: &SdkError<E, HttpResponse>) -> Box<CallError>
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        let mut error = call_error(error);
        // A signature made with a wrong clock is refused under many names.
        if matches!(error.status, Some(400..=403)) && self.clock.was_just_corrected() {
            error = error.not_yet();
        }
        // Keys without a session cannot expire, so then it is the clock that EC2 means.
        if error.code == "RequestExpired" && !self.credentials.are_temporary() {
            error = error.not_yet();
        }
        if error.class() == Class::Expired {
            self.credentials.reject();
        }
        error
    }
}

#[cfg(test)]
impl Session {
    /// Reads no variable or file, and signs with made-up keys.
    pub fn offline(region: &str, http_client: SharedHttpClient) -> Self {
        let (clock, behavior) = (WallClock::starting_at(jiff::Timestamp::now()), BehaviorVersion::v2026_12_14());
        let providers = Providers { http_client: http_client.clone(), behavior, region: None, clock: clock.clone() };
        let profiles = Arc::<ProfileSet>::default();
        let credentials = Reloading::new(SignIn { providers, profile: None, profiles: profiles.clone() });
        credentials.preload(Credentials::new("AKIAFAKE", "fake", None, None, "test"));
        let config = SdkConfig::builder()
            .behavior_version(behavior)
            .region(Region::new(region.to_owned()))
            .http_client(http_client.clone())
            .credentials_provider(aws_types::sdk_config::SharedCredentialsProvider::new(credentials.clone()))
            .retry_config(RetryConfig::disabled())
            .build();
        Self { region: region.into(), config, http_client, credentials, profiles, clock }
    }
}

/// One service's client.
pub struct Sdk<C> {
    pub client: C,
    session: Session,
}

impl<C> Sdk<C> {
    pub fn new(client: C, session: &Session) -> Self {
        Self { client, session: session.clone() }
    }
}

impl<C> std::ops::Deref for Sdk<C> {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

pub(super) fn check_endpoint(url: &str) -> Result<(), String> {
    match url::Url::parse(url) {
        Ok(parsed) if matches!(parsed.scheme(), "http" | "https") && url.parse::<::http::Uri>().is_ok() => Ok(()),
        _ => Err(format!("the endpoint {url:?} is not an http:// or https:// URL")),
    }
}

async fn load_profiles(selected: Option<String>) -> Result<ProfileSet, String> {
    let named = selected.is_some();
    let profiles =
        aws_config::profile::load(&Fs::real(), &Env::real(), &EnvConfigFiles::default(), selected.map(Into::into))
            .await
            .map_err(|error| {
                let cause = root_cause(&error);
                format!("the AWS config or credentials file cannot be read: {cause}")
            })?;
    let name = profiles.selected_profile();
    if (named || !matches!(name, "default" | "")) && profiles.get_profile(name).is_none() {
        return Err(format!("there is no profile named {name:?} in the AWS config or credentials file"));
    }
    Ok(profiles)
}
