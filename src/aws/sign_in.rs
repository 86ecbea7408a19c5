//! Loading credentials from the source that the variables and the profile name.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use aws_config::credential_process::CredentialProcessProvider;
use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::identity::IdentityCache;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::sso::SsoCredentialsProvider;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{self, ProvideCredentials};
use aws_sdk_sts::operation::assume_role_with_web_identity::AssumeRoleWithWebIdentityError;
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::{ConnectorError, SdkError};
use aws_smithy_types::error::ErrorMetadata;
use aws_smithy_types::error::display::DisplayErrorContext;
use tokio::time::timeout;

use super::assume_role::refusal;
use super::classify::{Unavailable, call_error, causes};
use super::config_files::{Profiles, variable_value};
use super::mfa::{AskCode, Mfa, Pass};
use super::reply_check::ReplyCheck;
use super::sources::{self, Chain, Source, Sso};
use super::{endpoints, http};
use crate::engine::{Class, WallClock};

/// A `credential_process` may wait for a person at a browser.
const LONGEST_SIGN_IN: Duration = Duration::from_secs(110);

/// What the SDK's credential and region providers are set up with.
#[derive(Clone, Debug)]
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

    /// What every client shares, but for the credentials.
    pub async fn sdk_config(&self, profiles: &Profiles, endpoint_url: Option<String>) -> SdkConfig {
        let mut loader = aws_config::defaults(self.behavior)
            .region(self.region.clone())
            .http_client(self.http_client.clone())
            .profile_files(profiles.for_sdk(""))
            .profile_name("default")
            .no_credentials()
            .identity_cache(IdentityCache::no_cache())
            // The engine retries and watches for silence, against the run's one deadline.
            .retry_config(RetryConfig::disabled())
            .timeout_config(TimeoutConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        if let Some(url) = endpoint_url {
            loader = loader.endpoint_url(url);
        }
        // The SDK learns a wrong clock client by client. Here one reply corrects them all.
        let config = loader.load().await.into_builder();
        config.time_source(ReplyCheck(self.clock.clone())).disable_clock_skew_correction(true).build()
    }

    /// Has the SDK load a profile that holds `settings`, so that its calls go to the configured endpoints.
    async fn by_profile(&self, profiles: &Profiles, settings: &str) -> provider::Result {
        let builder = ProfileFileCredentialsProvider::builder().configure(&self.config());
        let provider = builder.profile_files(profiles.for_sdk(settings)).profile_name("default").build();
        provider.provide_credentials().await
    }

    async fn by_sso(&self, profiles: &Profiles, sso: &Sso) -> provider::Result {
        let role = format!("sso_account_id = {}\nsso_role_name = {}\n", sso.account, sso.role);
        let portal = format!("sso_start_url = {}\nsso_region = {}\n", sso.start_url, sso.region);
        let Some(session) = &sso.session else { return self.by_profile(profiles, &format!("{role}{portal}")).await };
        if session.chars().all(|c| c.is_ascii_alphanumeric() || "_-/.%@:+".contains(c)) {
            let settings = format!("{role}sso_session = {session}\n[sso-session {session}]\n{portal}");
            return self.by_profile(profiles, &settings).await;
        }
        // The SDK reads no other name from a file, and it must not be renamed, since the token is cached under it.
        // This sign-in follows only the endpoint variables, and no endpoint that the config file sets.
        let provider = SsoCredentialsProvider::builder()
            .configure(&self.config())
            .session_name(session.clone())
            .start_url(sso.start_url.clone())
            .region(Region::new(sso.region.clone()))
            .account_id(sso.account.clone())
            .role_name(sso.role.clone())
            .build();
        provider.provide_credentials().await
    }

    async fn by_machine(&self, profiles: &Profiles, web_identity: Option<&str>) -> provider::Result {
        let mut loaded = self.by_profile(profiles, "credential_source = EcsContainer").await;
        if loaded.as_ref().is_err_and(is_absence) {
            loaded = self.by_profile(profiles, "credential_source = Ec2InstanceMetadata").await;
        }
        match web_identity {
            Some(settings) if loaded.as_ref().is_err_and(is_absence) => self.by_profile(profiles, settings).await,
            _ => loaded,
        }
    }

    async fn by_source(&self, profiles: &Profiles, source: &Source) -> Result<Credentials, Unavailable> {
        let loaded = match source {
            Source::Keys(keys) => Ok(keys.clone()),
            Source::Process(command) => {
                let provider = CredentialProcessProvider::new(command.clone());
                provider.provide_credentials().await
            }
            Source::WebIdentity(settings) => self.by_profile(profiles, settings).await,
            Source::Sso(sso) => self.by_sso(profiles, sso).await,
            Source::Login { session, .. } => self.by_profile(profiles, &format!("login_session = {session}")).await,
            Source::Named(name) => self.by_profile(profiles, &format!("credential_source = {name}")).await,
            Source::Machine(web_identity) => self.by_machine(profiles, web_identity.as_deref()).await,
        };
        loaded.map_err(|error| with_login_hint(explain(&error, source, &self.clock), source))
    }
}

#[derive(Debug)]
pub struct SignIn {
    pub providers: Providers,
    /// The value of `--profile`, which outranks keys in the environment, as it does in the AWS CLI.
    pub profile: Option<String>,
    pub mfa: Mfa,
}

impl SignIn {
    fn uses_variables(&self) -> bool {
        self.profile.is_none() && variable_value("AWS_ACCESS_KEY_ID").is_some()
    }

    /// A fault in the profile is left for `load` to report.
    pub async fn ask_for_codes(&self, profiles: &Profiles, person: &dyn AskCode) {
        if !self.uses_variables()
            && let Ok(chain) = sources::chain(profiles, self.profile.is_none())
        {
            self.mfa.ask(&chain.roles, person, self.providers.clock.system_time()).await;
        }
    }

    /// Reads the files each time, since keys may be rotated on disk.
    pub async fn load(&self) -> Result<Credentials, Unavailable> {
        let refresh_failed = Arc::new(AtomicBool::default());
        let http_client = http::for_sign_in(self.providers.http_client.clone(), refresh_failed.clone());
        let providers = Providers { http_client, ..self.providers.clone() };
        let again = |message: &str| Err(Unavailable::new(Class::NotApplied, message));
        match timeout(LONGEST_SIGN_IN, Box::pin(self.load_with(&providers))).await {
            Err(_) => again("the sign-in did not finish"),
            // The SDK goes on with the expired token, whose refusal then looks final.
            Ok(Err(_)) if refresh_failed.load(Ordering::Relaxed) => again("the sign-in could not be refreshed"),
            Ok(loaded) => loaded,
        }
    }

    async fn load_with(&self, providers: &Providers) -> Result<Credentials, Unavailable> {
        let refuse = |message: String| Unavailable::new(Class::Unauthenticated, message);
        if self.uses_variables() {
            let provider = EnvironmentVariableCredentialsProvider::new();
            // A secret that CI failed to supply must not lead to another identity.
            let loaded = provider.provide_credentials().await;
            return loaded.map_err(|_| refuse("AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not".into()));
        }
        let profiles = Profiles::load(self.profile.as_deref()).map_err(refuse)?;
        let Chain { roles, source } = sources::chain(&profiles, self.profile.is_none()).map_err(refuse)?;
        // `--endpoint-url` does not reach the calls of a sign-in, so they depend on the profile's endpoints.
        if !roles.is_empty() || matches!(source, Source::WebIdentity(_) | Source::Sso(_)) {
            profiles.check_services().map_err(refuse)?;
        }

        let mut to_assume = Vec::new();
        let mut session = None;
        for role in roles {
            let pass = role.mfa_serial.as_ref().map(|_| self.mfa.pass(&role, providers.clock.system_time()));
            match pass.transpose()? {
                None => to_assume.push((role, None)),
                Some(Pass::Code(code)) => to_assume.push((role, Some(code))),
                Some(Pass::Session(valid)) => {
                    session = Some(valid);
                    break;
                }
            }
        }
        let mut credentials = match session {
            Some(session) => session,
            None => providers.by_source(&profiles, &source).await?,
        };
        while let Some((role, code)) = to_assume.pop() {
            let config = providers.sdk_config(&profiles, None).await;
            let config = endpoints::config_for(&config, "STS");
            let outcome = role.assume(&config, &providers.clock, credentials, code).await;
            credentials = if role.mfa_serial.is_some() { self.mfa.note(&role, outcome)? } else { outcome? };
        }
        Ok(credentials)
    }
}

/// The profile provider wraps the error of the source that it asked.
fn is_absence(error: &CredentialsError) -> bool {
    causes(error).any(|cause| {
        matches!(cause.downcast_ref::<CredentialsError>(), Some(CredentialsError::CredentialsNotLoaded(_)))
    })
}

fn with_login_hint(error: Unavailable, source: &Source) -> Unavailable {
    let (command, profile) = match source {
        Source::Sso(sso) => ("aws sso login", &sso.profile),
        Source::Login { profile, .. } => ("aws login", profile),
        _ => return error,
    };
    if error.class != Class::Unauthenticated {
        return error;
    }
    if error.message.contains("ForbiddenException") {
        return error.with_hint(format!("Check that you may use the account and the role of profile {profile:?}."));
    }
    let profile = shlex::try_quote(profile).unwrap_or_default();
    error.with_hint(format!("Sign in, then run it again: {command} --profile {profile}"))
}

fn explain(error: &CredentialsError, source: &Source, clock: &WallClock) -> Unavailable {
    type StsFailure = SdkError<AssumeRoleWithWebIdentityError, HttpResponse>;
    if let Some(failure) = causes(error).find_map(|cause| cause.downcast_ref::<StsFailure>()) {
        if let Some(response) = failure.raw_response() {
            ReplyCheck(clock.clone()).note_time(response);
        }
        return refusal(&call_error(failure));
    }
    if matches!(source, Source::Machine(_)) && is_absence(error) {
        let message = "no credentials were found in the environment, the profile or the machine's role";
        return Unavailable::new(Class::Unauthenticated, message);
    }
    // The other providers' error types are out of reach, so what their calls met is read from the text.
    let detail = DisplayErrorContext(error).to_string();
    let passing = causes(error)
        .any(|cause| matches!(cause.downcast_ref::<CredentialsError>(), Some(CredentialsError::ProviderTimedOut(_))))
        || causes(error).any(|cause| cause.is::<ConnectorError>())
        || ["dispatch failure", "response error", "StatusCode(5", "StatusCode(429", "Throttling", "TooManyRequests"]
            .iter()
            .any(|sign| detail.contains(sign));
    let stated = causes(error).find_map(|cause| cause.downcast_ref::<ErrorMetadata>());
    let reason = match stated.and_then(|error| error.code().zip(error.message())) {
        Some((code, message)) => format!("the sign-in was refused: {message} ({code})"),
        None => {
            let telling = causes(error).filter(|cause| !cause.is::<CredentialsError>() || cause.source().is_none());
            let mut reasons: Vec<_> = telling.map(ToString::to_string).collect();
            reasons.dedup();
            reasons.join(": ")
        }
    };
    let class = if passing { Class::NotApplied } else { Class::Unauthenticated };
    Unavailable::new(class, format!("credentials could not be loaded: {reason}"))
}
