//! The configuration, read as the AWS CLI reads it.

use std::error::Error;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use aws_config::meta::region::ProvideRegion;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use super::classify::{call_error, unavailable_credentials};
use super::config_files::{Profiles, is_true, variable_value};
use super::credentials::{Ask, Reloading};
use super::http::{Http, Trust};
use super::mfa::{AskCode, Mfa};
use super::reply_check::ReplyCheck;
use super::sign_in::{Providers, SignIn};
use super::{Arn, endpoints, root_cause};
use crate::engine::{CallError, CallResult, Class, WallClock};
use crate::model::Code;

#[derive(Clone, Debug, Default)]
pub struct SessionOptions {
    pub region: Option<String>,
    pub profile: Option<String>,
    pub endpoint_url: Option<String>,
    pub ca_bundle: Option<PathBuf>,
    /// The region to use when none is configured, because every target names its own.
    pub implied_region: Option<String>,
    /// The region to use when not even the machine has one.
    pub fallback_region: Option<String>,
    /// Who to ask for an MFA code.
    pub ask_code: Option<Rc<dyn AskCode>>,
}

#[derive(Clone)]
pub struct Session {
    pub region: String,
    config: SdkConfig,
    http_client: SharedHttpClient,
    credentials: Reloading,
    profiles: Arc<Profiles>,
    clock: WallClock,
}

impl Session {
    /// The error says what is wrong with the configuration.
    pub async fn open(options: SessionOptions, clock: WallClock) -> Result<Self, String> {
        let profiles = Arc::new(Profiles::load(options.profile.as_deref())?);
        if options.endpoint_url.is_none() {
            profiles.check_services()?;
        }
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
        let region = region
            .or(options.fallback_region)
            .ok_or("no region is set: pass --region, or set AWS_REGION or the profile's region")?;
        if !Arn::is_region(&region) {
            return Err(format!("{region:?} is not a region name"));
        }

        providers.region = Some(Region::new(region.clone()));
        let config = providers.sdk_config(&profiles, options.endpoint_url).await;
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

        let sign_in = SignIn { providers, profile: options.profile, mfa: Mfa::default() };
        if let Some(person) = &options.ask_code {
            sign_in.ask_for_codes(&profiles, person.as_ref()).await;
        }
        let credentials = Reloading::new(sign_in);
        let provider = SharedCredentialsProvider::new(credentials.clone());
        let config = config.into_builder().credentials_provider(provider).build();
        Ok(Self { region, config, http_client, credentials, profiles, clock })
    }

    pub fn in_region(&self, region: &str) -> Self {
        let config = self.config.to_builder().region(Region::new(region.to_owned())).build();
        Self { region: region.into(), config, ..self.clone() }
    }

    pub fn config(&self) -> &SdkConfig {
        &self.config
    }

    /// What a client of one service is made from.
    pub fn config_for(&self, service_id: &str) -> SdkConfig {
        endpoints::config_for(&self.config, service_id)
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
        endpoints::custom(&self.config, service_id)
    }

    /// A key nested under `s3 =` in the profile.
    pub fn s3_setting(&self, key: &str) -> Option<&str> {
        self.profiles.current()?.nested("s3", key)
    }

    pub fn s3_switch(&self, key: &str) -> Option<bool> {
        self.s3_setting(key).map(is_true)
    }

    /// Only AWS's own endpoint has an accelerated form.
    pub fn accelerates_s3(&self) -> bool {
        self.s3_switch("use_accelerate_endpoint") == Some(true) && self.custom_endpoint("S3").is_none()
    }

    pub async fn credentials(&self) -> CallResult<Credentials> {
        self.credentials.provide_credentials().await.map_err(|error| {
            unavailable_credentials(&error)
                .unwrap_or_else(|| CallError::new(Class::Unauthenticated, Code::NoCredentials, root_cause(&error)))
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
        let clock = WallClock::starting_at(jiff::Timestamp::now());
        let behavior = BehaviorVersion::v2026_12_14();
        let providers = Providers { http_client: http_client.clone(), behavior, region: None, clock: clock.clone() };
        let profiles = Arc::<Profiles>::default();
        let credentials = Reloading::new(SignIn { providers, profile: None, mfa: Mfa::default() });
        credentials.preload(Credentials::new("AKIAFAKE", "fake", None, None, "test"));
        let config = SdkConfig::builder()
            .behavior_version(behavior)
            .region(Region::new(region.to_owned()))
            .http_client(http_client.clone())
            .credentials_provider(SharedCredentialsProvider::new(credentials.clone()))
            .retry_config(aws_config::retry::RetryConfig::disabled())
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
