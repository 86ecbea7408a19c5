//! Where credentials come from, in the AWS CLI's order, which is not the SDK's.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileSet};
use aws_config::provider_config::ProviderConfig;
use aws_config::web_identity_token::WebIdentityTokenCredentialsProvider;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_runtime::env_config::file::EnvConfigFiles;
use aws_sdk_sts::operation::assume_role::AssumeRoleError;
use aws_sdk_sts::operation::assume_role_with_web_identity::AssumeRoleWithWebIdentityError;
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::{ConnectorError, SdkError};
use aws_smithy_types::error::ErrorMetadata;
use aws_smithy_types::error::display::DisplayErrorContext;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_types::os_shim_internal::{Env, Fs};
use tokio::time::timeout;

use super::classify::{Unavailable, call_error, causes};
use super::http;
use super::reply_check::ReplyCheck;
use crate::engine::{CallError, Class, WallClock};

/// A `credential_process` may wait for a person at a browser.
const LONGEST_SIGN_IN: Duration = Duration::from_secs(110);

pub(super) fn variable_value(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// What the SDK's credential and region providers are set up with.
#[derive(Debug)]
pub struct Providers {
    pub http_client: SharedHttpClient,
    pub behavior: BehaviorVersion,
    pub region: Option<Region>,
    pub clock: WallClock,
}

impl Providers {
    pub fn config(&self) -> ProviderConfig {
        let config = ProviderConfig::without_region().with_http_client(self.http_client.clone());
        let config = config.with_time_source(ReplyCheck(self.clock.clone()));
        config.with_behavior_version(Some(self.behavior)).with_region(self.region.clone())
    }
}

/// A profile that the SDK would not choose by itself.
#[derive(Clone, Debug)]
pub enum Profile {
    /// Given by `--profile`, which outranks keys in the environment, as it does in the AWS CLI.
    Flag(String),
    /// Given by `AWS_DEFAULT_PROFILE`, which does not.
    Variable(String),
}

impl Profile {
    pub fn name(&self) -> &str {
        let (Self::Flag(name) | Self::Variable(name)) = self;
        name
    }
}

#[derive(Debug)]
pub struct SignIn {
    pub providers: Providers,
    pub profile: Option<Profile>,
    /// The profiles as they were when the run began.
    pub profiles: Arc<ProfileSet>,
}

impl SignIn {
    /// Builds a new provider and configuration each time, since they read the profile files only once.
    pub async fn load(&self) -> Result<Credentials, Unavailable> {
        let refresh_failed = Arc::new(AtomicBool::default());
        let client = http::for_sign_in(self.providers.http_client.clone(), refresh_failed.clone());
        let config = self.providers.config().with_http_client(client);
        let again = |message: &str| Err(Unavailable::new(Class::NotApplied, message));
        match timeout(LONGEST_SIGN_IN, self.load_with(&config)).await {
            Err(_) => again("the sign-in did not finish"),
            // The SDK goes on with the expired token, whose refusal then looks final.
            Ok(Err(_)) if refresh_failed.load(Ordering::Relaxed) => again("the sign-in could not be refreshed"),
            Ok(loaded) => loaded,
        }
    }

    async fn load_with(&self, config: &ProviderConfig) -> Result<Credentials, Unavailable> {
        let refuse = |message: String| Err(Unavailable::new(Class::Unauthenticated, message));
        let explained = |error| explain(&error, &self.providers.clock);
        let has = |key| self.profiles.get(key).is_some();
        if !matches!(self.profile, Some(Profile::Flag(_))) {
            if let Ok(credentials) = EnvironmentVariableCredentialsProvider::new().provide_credentials().await {
                return Ok(credentials);
            }
            // A secret that CI failed to supply must not lead to another identity.
            if variable_value("AWS_ACCESS_KEY_ID").is_some() {
                return refuse("AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not".into());
            }
            if variable_value("AWS_WEB_IDENTITY_TOKEN_FILE").is_some() && !has("role_arn") {
                let provider = WebIdentityTokenCredentialsProvider::builder().configure(config).build();
                return provider.provide_credentials().await.map_err(explained);
            }
        }
        if let Some(name) = self.profile_needing_mfa() {
            return refuse(format!("profile {name} has an mfa_serial, and settle cannot ask for the code"));
        }
        if has("credential_process")
            && !["role_arn", "sso_account_id"].into_iter().any(has)
            && let Some(keys) = self.keys_in_credentials_file().await
        {
            return Ok(keys);
        }
        let profile = self.profile.as_ref().map(Profile::name);
        if let Some(name) = profile {
            let provider = ProfileFileCredentialsProvider::builder().configure(config).profile_name(name).build();
            match provider.provide_credentials().await {
                // A profile that only sets a region leaves the credentials to the machine's role.
                Err(CredentialsError::CredentialsNotLoaded(_)) if std::env::var_os("AWS_ACCESS_KEY_ID").is_none() => {}
                loaded => return loaded.map_err(explained),
            }
        }
        let mut chain = DefaultCredentialsChain::builder().configure(config.clone());
        if let Some(name) = profile {
            chain = chain.profile_name(name);
        }
        chain.build().await.provide_credentials().await.map_err(explained)
    }

    async fn keys_in_credentials_file(&self) -> Option<Credentials> {
        let files = EnvConfigFiles::builder().include_default_credentials_file(true).build();
        let name = self.profiles.selected_profile().to_owned();
        let file = aws_config::profile::load(&Fs::real(), &Env::real(), &files, Some(name.into())).await.ok()?;
        let token = file.get("aws_session_token").map(Into::into);
        Some(Credentials::new(file.get("aws_access_key_id")?, file.get("aws_secret_access_key")?, token, None, "file"))
    }

    /// Follows `source_profile` from the selected profile to one that cannot be used without an MFA code.
    fn profile_needing_mfa(&self) -> Option<&str> {
        let profiles = &self.profiles;
        let first = profiles.get_profile(profiles.selected_profile());
        std::iter::successors(first, |profile| profiles.get_profile(profile.get("source_profile")?))
            .take(profiles.profiles().count())
            .find(|profile| profile.get("mfa_serial").is_some() && profile.get("credential_process").is_none())
            .map(|profile| profile.name())
    }
}

/// The fault of a call to STS, if that is what `error` comes from. Its reply also tells the time.
fn role_error<E>(error: &CredentialsError, clock: &WallClock) -> Option<Box<CallError>>
where
    E: ProvideErrorMetadata + Error + 'static,
{
    let failure = causes(error).find_map(|cause| cause.downcast_ref::<SdkError<E, HttpResponse>>())?;
    failure.raw_response().into_iter().for_each(|response| ReplyCheck(clock.clone()).note_time(response));
    Some(call_error(failure))
}

fn explain(error: &CredentialsError, clock: &WallClock) -> Unavailable {
    let of_role = role_error::<AssumeRoleError>(error, clock);
    if let Some(refusal) = of_role.or_else(|| role_error::<AssumeRoleWithWebIdentityError>(error, clock)) {
        let class = if refusal.should_retry() { Class::NotApplied } else { Class::Unauthenticated };
        return Unavailable::new(class, format!("credentials could not be loaded: AssumeRole: {refusal}"));
    }
    if let CredentialsError::CredentialsNotLoaded(_) = error {
        let message = "no credentials were found in the environment, the profile or the machine's role";
        return Unavailable::new(Class::Unauthenticated, message);
    }
    // The other providers' error types are out of reach, so what their calls met is read from the text.
    let detail = DisplayErrorContext(error).to_string();
    let passing = matches!(error, CredentialsError::ProviderTimedOut(_))
        || causes(error).any(|cause| cause.is::<ConnectorError>())
        || ["dispatch failure", "response error", "StatusCode(5", "StatusCode(429", "Throttling", "TooManyRequests"]
            .iter()
            .any(|sign| detail.contains(sign));
    let stated = causes(error).find_map(|cause| cause.downcast_ref::<ErrorMetadata>());
    let reason = match stated.and_then(|error| error.code().zip(error.message())) {
        Some((code, message)) => format!("the sign-in was refused: {message} ({code})"),
        None => {
            let mut reasons: Vec<_> = causes(error).skip(1).map(ToString::to_string).collect();
            reasons.dedup();
            reasons.join(": ")
        }
    };
    let class = if passing { Class::NotApplied } else { Class::Unauthenticated };
    Unavailable::new(class, format!("credentials could not be loaded: {reason}"))
}
