//! What a call can come back with, and the ways in which work stops.

use std::fmt;

use super::Api;
use crate::model::{Changed, Code, Exit, Origin, Problem};

const RERUN: &str = "Run the same command again; that is safe.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// No usable reply: a write may or may not have taken effect.
    OutcomeUnknown,
    /// Turned away for now, and not carried out.
    NotApplied,
    Throttled,
    /// The credentials have expired, and fresh ones are being loaded.
    Expired,
    /// There are no valid credentials.
    Unauthenticated,
    Denied,
    Refused,
}

/// Whether a store says that it, or the bucket, is full.
pub fn is_out_of_room(code: &str, status: u16) -> bool {
    status == 507 || code.ends_with("QuotaExceeded") || code.ends_with("StorageFull")
}

/// A call that did not succeed.
#[derive(Clone, Debug)]
pub struct CallError {
    class: Class,
    pub code: String,
    pub message: String,
    /// The HTTP status, if there was a reply.
    pub status: Option<u16>,
    pub request_id: Option<String>,
    pub api: Option<&'static Api>,
    /// What to do next, where the caller knows more than the class says.
    pub hint: Option<String>,
}

/// The outcome of one attempt at a call.
pub type CallResult<T> = Result<T, Box<CallError>>;

impl CallError {
    pub fn new(class: Class, code: Code, message: impl Into<String>) -> Box<Self> {
        Self::relayed(class, code.as_str(), message)
    }

    /// With a code that a service or a gateway chose.
    pub fn relayed(class: Class, code: &str, message: impl Into<String>) -> Box<Self> {
        let code = code.into();
        let message = message.into();
        Box::new(Self { class, code, message, status: None, request_id: None, api: None, hint: None })
    }

    pub fn with_status(mut self: Box<Self>, status: u16) -> Box<Self> {
        self.status = Some(status);
        self
    }

    pub fn class(&self) -> Class {
        self.class
    }

    /// The caller's verdict that this refusal means "not yet".
    pub fn not_yet(mut self: Box<Self>) -> Box<Self> {
        self.class = Class::NotApplied;
        self
    }

    /// The caller's verdict that this reply, which names no error code, is the service's own refusal.
    pub fn into_refusal(mut self: Box<Self>) -> Box<Self> {
        self.class = Class::Refused;
        self
    }

    /// For a service whose own code does not say what happened.
    pub fn renamed(mut self: Box<Self>, code: &str) -> Box<Self> {
        self.code = code.into();
        self
    }

    pub fn origin(&self) -> Origin {
        Origin {
            operation: self.api.map(|api| api.name.into()),
            http_status: self.status,
            request_id: self.request_id.clone(),
        }
    }

    /// A reply that lacks what it must hold. It proves nothing, least of all absence.
    pub fn incomplete(missing: &str) -> Box<Self> {
        Self::new(Class::OutcomeUnknown, Code::IncompleteReply, format!("the reply has no {missing}"))
    }

    pub fn should_retry(&self) -> bool {
        matches!(self.class, Class::OutcomeUnknown | Class::NotApplied | Class::Throttled)
    }

    pub fn may_have_applied(&self) -> bool {
        self.class == Class::OutcomeUnknown
    }

    pub fn is_silence(&self) -> bool {
        self.code == Code::Timeout
    }

    /// Whether every other call would meet it too.
    pub fn is_about_credentials(&self) -> bool {
        matches!(self.class, Class::Expired | Class::Unauthenticated)
    }

    pub fn problem(&self) -> Problem {
        Problem { origin: Box::new(self.origin()), ..self.explained() }
    }

    fn explained(&self) -> Problem {
        let api = self.api.filter(|_| self.code != Code::NoCredentials);
        let message = api.map_or_else(|| self.to_string(), |api| format!("{}: {self}", api.name));
        match self.class {
            Class::Denied if self.code == "OptInRequired" => Problem::relayed(
                &self.code,
                Exit::Denied,
                message,
                "Subscribe to the service or the image, or enable the region, then run it again.",
            ),
            Class::Denied => {
                let action = self.api.map_or_else(|| "the action".into(), Api::action);
                let further = self.api.map(|api| api.also_needs.join(", ")).filter(|actions| !actions.is_empty());
                let further = further.map_or(String::new(), |actions| format!(" It may also need {actions}."));
                let hint = format!("Allow {action} for this identity, then run it again.{further}");
                Problem::relayed(&self.code, Exit::Denied, message, hint)
            }
            Class::Expired | Class::Unauthenticated => {
                let hint = self.hint.as_deref().unwrap_or(
                    "Supply valid credentials (aws login, aws sso login, --profile, or AWS_ACCESS_KEY_ID and \
                     AWS_SECRET_ACCESS_KEY), then run it again.",
                );
                Problem::relayed(&self.code, Exit::Denied, message, hint)
            }
            Class::Refused if is_out_of_room(&self.code, self.status.unwrap_or(0)) => Problem::relayed(
                &self.code,
                Exit::Failed,
                message,
                "Free some space or raise the quota, then run it again.",
            )
            .retryable(),
            Class::Refused => {
                let hint = match self.status {
                    _ if let Some(hint) = &self.hint => hint,
                    _ if self.code == Code::Http407 => {
                        "Put the proxy's user and password into HTTPS_PROXY, or exempt the host with NO_PROXY."
                    }
                    Some(301 | 308) => {
                        "Give the endpoint's own address with --endpoint-url; a signed request cannot follow a redirect."
                    }
                    Some(413) => "Raise the gateway's limit on the size of a request, or lower --part-size.",
                    _ => "Mend what the message names, then run it again.",
                };
                Problem::relayed(&self.code, Exit::Failed, message, hint)
            }
            Class::OutcomeUnknown | Class::NotApplied | Class::Throttled => {
                Problem::relayed(&self.code, Exit::Unconfirmed, message, RERUN)
            }
        }
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // These codes are our own, and add nothing to their messages.
        const OWN: [Code; 3] = [Code::ConnectionFailed, Code::NoCredentials, Code::Timeout];
        match (&*self.code, &*self.message) {
            (code, "") => f.write_str(code),
            (code, message) if OWN.iter().any(|own| *code == *own) => f.write_str(message),
            (code, message) => write!(f, "{message} ({code})"),
        }
    }
}

/// Why work ended before its goal.
#[derive(Clone, Debug)]
pub enum Stop {
    /// The deadline passed, or a signal came.
    Deadline,
    Call(Box<CallError>),
    Problem(Box<Problem>),
    /// The request cannot be carried out as given. Nothing was changed.
    Usage(String),
}

impl Stop {
    pub fn error(&self) -> Option<&CallError> {
        match self {
            Self::Call(error) => Some(error),
            _ => None,
        }
    }

    /// The fault, if the service gave a definite answer.
    pub fn refusal(&self) -> Option<&CallError> {
        self.error().filter(|error| !error.should_retry())
    }

    /// Nothing in place of a fault that gave way to other work.
    pub fn skipped<T>(outcome: Result<T, Self>) -> Result<Option<T>, Self> {
        match outcome {
            Err(Self::Call(error)) if error.should_retry() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    pub fn problem(&self) -> Problem {
        match self {
            Self::Deadline => Problem::unconfirmed(Code::DeadlineExceeded, "The run ended first.", RERUN),
            Self::Call(error) => error.problem(),
            Self::Problem(problem) => (**problem).clone(),
            Self::Usage(message) => Problem::failed(Code::Usage, message, "Correct the command."),
        }
    }

    /// A write that was accepted, or may have been, has not failed because a later call did.
    pub fn problem_after(&self, changed: Changed) -> Problem {
        let problem = self.problem();
        // A refusal of the write itself, sent again after a look, is as definite as any.
        let hides_result = |error: &CallError| {
            error.api.is_some_and(|api| !api.writes())
                || (changed == Changed::Unknown && !matches!(error.class, Class::Refused | Class::Denied))
        };
        if changed == Changed::No || !self.error().is_some_and(hides_result) {
            return problem;
        }
        problem.hiding_result_of("A write was sent")
    }

    /// Whether a write that ended this way may have taken effect.
    pub fn may_have_applied(&self) -> bool {
        self.error().is_none_or(CallError::may_have_applied)
    }

    pub fn has_code(&self, code: &str) -> bool {
        self.error().is_some_and(|error| error.code == code)
    }

    pub fn is_denial(&self) -> bool {
        self.error().is_some_and(|error| error.class == Class::Denied)
    }
}

impl From<Box<CallError>> for Stop {
    fn from(error: Box<CallError>) -> Self {
        Self::Call(error)
    }
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Problem(Box::new(problem))
    }
}
