//! Roles that need an MFA code. A code works once, so what came of it is kept.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_credential_types::Credentials;

use super::assume_role::Role;
use super::classify::Unavailable;
use super::role_cache;
use crate::engine::Class;

/// As in the AWS CLI, a person is asked again when the cached session has less than this left.
const ASK_AHEAD: Duration = Duration::from_secs(15 * 60);

#[async_trait(?Send)]
pub trait AskCode: fmt::Debug {
    /// The code that the MFA device shows, unless none is given.
    async fn code(&self, device: &str) -> Option<String>;
}

/// What lets a role with an MFA device be used.
#[derive(Clone)]
pub enum Pass {
    Code(String),
    Session(Credentials),
}

/// By the role's key in the cache. An error is STS's refusal, since more tries with a wrong code can lock the device.
#[derive(Default)]
pub struct Mfa(Mutex<BTreeMap<String, Result<Pass, String>>>);

impl fmt::Debug for Mfa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Mfa")
    }
}

impl Mfa {
    /// Asks before the run begins, so that no deadline runs and no progress is drawn while a person types.
    pub async fn ask(&self, roles: &[Role], person: &dyn AskCode, now: SystemTime) {
        for role in roles {
            let Some(device) = &role.mfa_serial else { continue };
            if role_cache::read(role).is_some_and(|session| session.expiry() > Some(now + ASK_AHEAD)) {
                return;
            }
            let Some(code) = person.code(device).await else { return };
            self.keep(role, Ok(Pass::Code(code)));
        }
    }

    pub fn pass(&self, role: &Role, now: SystemTime) -> Result<Pass, Unavailable> {
        let kept = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&role_cache::key(role)).cloned();
        let own = match kept {
            Some(Ok(Pass::Code(code))) => return Ok(Pass::Code(code)),
            Some(Err(refusal)) => return Err(refused(refusal)),
            Some(Ok(Pass::Session(session))) => Some(session),
            None => None,
        };
        let longest = own.into_iter().chain(role_cache::read(role)).max_by_key(Credentials::expiry);
        longest.filter(|session| session.expiry() > Some(now)).map(Pass::Session).ok_or_else(|| needs_code(role))
    }

    /// Takes note of what STS said to a code.
    pub fn note(&self, role: &Role, outcome: Result<Credentials, Unavailable>) -> Result<Credentials, Unavailable> {
        match outcome {
            Ok(session) => {
                let _ = role_cache::write(role, &session);
                self.keep(role, Ok(Pass::Session(session.clone())));
                Ok(session)
            }
            Err(error) if error.class == Class::Unauthenticated => {
                self.keep(role, Err(error.message.clone()));
                Err(refused(error.message))
            }
            Err(passing) => Err(passing),
        }
    }

    fn keep(&self, role: &Role, outcome: Result<Pass, String>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(role_cache::key(role), outcome);
    }
}

fn refused(message: String) -> Unavailable {
    Unavailable::new(Class::Unauthenticated, message)
        .with_hint("Check the profile's role_arn and mfa_serial, then run it again with the device's next code.".into())
}

fn needs_code(role: &Role) -> Unavailable {
    let message = format!("profile {:?} has an mfa_serial, and there is no code and no valid session", role.profile);
    let profile = shlex::try_quote(&role.profile).unwrap_or_default();
    Unavailable::new(Class::Unauthenticated, message).with_hint(format!(
        "Run it in a terminal, or first give the code to the AWS CLI: aws sts get-caller-identity --profile {profile}"
    ))
}
