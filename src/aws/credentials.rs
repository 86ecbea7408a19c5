//! Credentials that are loaded anew when they expire.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{self, ProvideCredentials, future};
use futures::future::BoxFuture;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::classify::Unavailable;
use super::sign_in::SignIn;
use crate::engine::{CallResult, Class};
use crate::model::Code;

const RENEW_AHEAD: Duration = Duration::from_secs(120);
/// Credentials that are about to expire are renewed no more often than this.
const RENEW_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Reloading(Arc<Inner>);

/// Asks STS whose some credentials are.
pub type Ask = Box<dyn Fn(Credentials) -> BoxFuture<'static, CallResult<String>> + Send + Sync>;

struct Pinned {
    account: String,
    ask: Ask,
}

impl std::fmt::Debug for Pinned {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.account)
    }
}

#[derive(Debug)]
struct Inner {
    pinned: OnceLock<Pinned>,
    sign_in: SignIn,
    cached: Mutex<Option<(Credentials, Instant)>>,
    /// The access key that was last found to be the pinned account's.
    checked_key: Mutex<String>,
    rejected: AtomicBool,
    temporary: AtomicBool,
}

impl Reloading {
    pub fn new(sign_in: SignIn) -> Self {
        Self(Arc::new(Inner {
            sign_in,
            pinned: OnceLock::new(),
            cached: Mutex::default(),
            checked_key: Mutex::default(),
            rejected: AtomicBool::default(),
            temporary: AtomicBool::default(),
        }))
    }

    #[cfg(test)]
    pub fn preload(&self, credentials: Credentials) {
        *self.0.cached.try_lock().unwrap() = Some((credentials, Instant::now()));
    }

    pub fn pin_account(&self, account: &str, ask: Ask) {
        self.0.pinned.get_or_init(|| Pinned { account: account.into(), ask });
    }

    /// A search with another account's keys would find nothing, and pass for an all-clear.
    async fn load_for_same_account(&self) -> Result<Credentials, Unavailable> {
        let fresh = self.0.sign_in.load().await?;
        let mut checked = self.0.checked_key.lock().await;
        if let Some(Pinned { account, ask }) = self.0.pinned.get().filter(|_| *checked != fresh.access_key_id()) {
            let theirs = ask(fresh.clone()).await.map_err(|error| {
                let class = if error.should_retry() { Class::NotApplied } else { error.class() };
                Unavailable::new(class, format!("the account of the renewed credentials could not be checked: {error}"))
            })?;
            if theirs != *account {
                let message =
                    format!("The credentials were renewed, and now belong to account {theirs}, not {account}.");
                return Err(Unavailable {
                    class: Class::Unauthenticated,
                    code: Code::WrongAccount,
                    message,
                    hint: None,
                });
            }
        }
        *checked = fresh.access_key_id().into();
        Ok(fresh)
    }

    /// AWS has called the credentials expired.
    pub fn reject(&self) {
        self.0.rejected.store(true, Ordering::Relaxed);
    }

    pub fn are_temporary(&self) -> bool {
        self.0.temporary.load(Ordering::Relaxed)
    }

    /// A sign-in in a browser can outlast the call that began it, so it goes on in a task of its own.
    async fn current(&self) -> provider::Result {
        let is_rejected = self.0.rejected.load(Ordering::Relaxed);
        if let Some(usable) =
            self.0.cached.try_lock().ok().filter(|_| !is_rejected).and_then(|cached| self.usable(&cached))
        {
            return Ok(usable);
        }
        let this = self.clone();
        tokio::spawn(async move { this.renewed().await }).await.map_err(CredentialsError::unhandled)?
    }

    fn lasts(&self, credentials: &Credentials, span: Duration) -> bool {
        credentials.expiry().is_none_or(|at| at > self.0.sign_in.providers.clock.system_time() + span)
    }

    fn usable(&self, cached: &Option<(Credentials, Instant)>) -> Option<Credentials> {
        let (credentials, loaded) = cached.as_ref()?;
        (self.lasts(credentials, RENEW_AHEAD) || loaded.elapsed() < RENEW_INTERVAL).then(|| credentials.clone())
    }

    async fn renewed(&self) -> provider::Result {
        let mut cached = self.0.cached.lock().await;
        if self.0.rejected.swap(false, Ordering::Relaxed) {
            *cached = None;
        }
        if let Some(usable) = self.usable(&cached) {
            return Ok(usable);
        }
        let credentials = match (self.load_for_same_account().await, cached.take()) {
            (Ok(fresh), _) => fresh,
            (Err(_), Some((old, _))) if self.lasts(&old, Duration::ZERO) => old,
            (Err(unavailable), _) => return Err(CredentialsError::provider_error(unavailable)),
        };
        self.0.temporary.store(credentials.session_token().is_some(), Ordering::Relaxed);
        *cached = Some((credentials.clone(), Instant::now()));
        Ok(credentials)
    }
}

impl ProvideCredentials for Reloading {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(self.current())
    }
}
