//! Credentials that are loaded anew, profile files included, when they expire.

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{self, ProvideCredentials, future};
use aws_sdk_sts::operation::assume_role::AssumeRoleError;
use aws_sdk_sts::operation::assume_role_with_web_identity::AssumeRoleWithWebIdentityError;
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::{ConnectorError, SdkError};
use aws_smithy_types::error::ErrorMetadata;
use aws_smithy_types::error::display::DisplayErrorContext;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::classify::{causes, fault_from};
use super::reply_check::ReplyCheck;
use crate::engine::{Class, Fault, WallClock};

const RENEW_AHEAD: Duration = Duration::from_secs(120);
/// Credentials that are about to expire are renewed no more often than this.
const RENEW_INTERVAL: Duration = Duration::from_secs(10);

/// Why there are no credentials to sign with.
#[derive(Debug)]
pub struct Unavailable {
    pub class: Class,
    pub message: String,
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for Unavailable {}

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

#[derive(Clone, Debug)]
pub struct Reloading(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    providers: Providers,
    profile: Option<Profile>,
    /// The profile in the chain that asks for an MFA code, if one does.
    needs_mfa: Option<String>,
    cached: Mutex<Option<(Credentials, Instant)>>,
    rejected: AtomicBool,
    temporary: AtomicBool,
}

impl Reloading {
    pub fn new(providers: Providers, profile: Option<Profile>, needs_mfa: Option<String>) -> Self {
        Self(Arc::new(Inner {
            providers,
            profile,
            needs_mfa,
            cached: Mutex::default(),
            rejected: AtomicBool::default(),
            temporary: AtomicBool::default(),
        }))
    }

    /// AWS has called the credentials expired.
    pub fn reject(&self) {
        self.0.rejected.store(true, Ordering::Relaxed);
    }

    pub fn are_temporary(&self) -> bool {
        self.0.temporary.load(Ordering::Relaxed)
    }

    async fn current(&self) -> provider::Result {
        let mut cached = self.0.cached.lock().await;
        if self.0.rejected.swap(false, Ordering::Relaxed) {
            *cached = None;
        }
        let now = self.0.providers.clock.system_time();
        let lasts = |credentials: &Credentials, span| credentials.expiry().is_none_or(|at| at > now + span);
        if let Some((credentials, loaded)) = &*cached
            && (lasts(credentials, RENEW_AHEAD) || loaded.elapsed() < RENEW_INTERVAL)
        {
            return Ok(credentials.clone());
        }
        let credentials = match (self.load().await, cached.take()) {
            (Ok(fresh), _) => fresh,
            (Err(_), Some((old, _))) if lasts(&old, Duration::ZERO) => old,
            (Err(unavailable), _) => return Err(CredentialsError::provider_error(unavailable)),
        };
        self.0.temporary.store(credentials.session_token().is_some(), Ordering::Relaxed);
        *cached = Some((credentials.clone(), Instant::now()));
        Ok(credentials)
    }

    /// Builds a new provider and configuration each time, since they read the profile files only once.
    async fn load(&self) -> Result<Credentials, Unavailable> {
        let Inner { providers, profile, needs_mfa, .. } = &*self.0;
        let config = &providers.config();
        if !matches!(profile, Some(Profile::Flag(_)))
            && let Ok(credentials) = EnvironmentVariableCredentialsProvider::new().provide_credentials().await
        {
            return Ok(credentials);
        }
        if let Some(name) = needs_mfa {
            let message = format!("profile {name} has an mfa_serial, and settle cannot ask for the code");
            return Err(Unavailable { class: Class::Unauthenticated, message });
        }
        let profile = profile.as_ref().map(Profile::name);
        if let Some(name) = profile {
            let provider = ProfileFileCredentialsProvider::builder().configure(config).profile_name(name).build();
            match provider.provide_credentials().await {
                // A profile that only sets a region leaves the credentials to the machine's role.
                Err(CredentialsError::CredentialsNotLoaded(_)) if std::env::var_os("AWS_ACCESS_KEY_ID").is_none() => {}
                loaded => return loaded.map_err(|error| explain(&error, &providers.clock)),
            }
        }
        let mut chain = DefaultCredentialsChain::builder().configure(config.clone());
        if let Some(name) = profile {
            chain = chain.profile_name(name);
        }
        chain.build().await.provide_credentials().await.map_err(|error| explain(&error, &providers.clock))
    }
}

/// The fault of a call to STS, if that is what `error` comes from. Its reply also tells the time.
fn role_fault<E>(error: &CredentialsError, clock: &WallClock) -> Option<Box<Fault>>
where
    E: ProvideErrorMetadata + Error + 'static,
{
    let failure = causes(error).find_map(|cause| cause.downcast_ref::<SdkError<E, HttpResponse>>())?;
    failure.raw_response().into_iter().for_each(|response| ReplyCheck(clock.clone()).note_time(response));
    Some(fault_from(failure))
}

fn explain(error: &CredentialsError, clock: &WallClock) -> Unavailable {
    let fault = role_fault::<AssumeRoleError>(error, clock);
    if let Some(fault) = fault.or_else(|| role_fault::<AssumeRoleWithWebIdentityError>(error, clock)) {
        let class = if fault.is_passing() { Class::Again } else { Class::Unauthenticated };
        return Unavailable { class, message: format!("credentials could not be loaded: AssumeRole: {fault}") };
    }
    if let CredentialsError::CredentialsNotLoaded(_) = error {
        let message = "no credentials were found in the environment, the profile or the machine's role".into();
        return Unavailable { class: Class::Unauthenticated, message };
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
    let class = if passing { Class::Again } else { Class::Unauthenticated };
    Unavailable { class, message: format!("credentials could not be loaded: {reason}") }
}

impl ProvideCredentials for Reloading {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(self.current())
    }
}
