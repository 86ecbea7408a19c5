//! Assuming a profile's role. The SDK's provider knows neither `mfa_serial` nor `duration_seconds`.

use std::time::SystemTime;

use aws_config::SdkConfig;
use aws_credential_types::Credentials;

use super::classify::{Unavailable, call_error};
use super::ini::Section;
use super::reply_check::ReplyCheck;
use crate::engine::{CallError, Class, WallClock};

#[derive(Clone, Debug, Default)]
pub struct Role {
    pub profile: String,
    pub arn: String,
    pub session_name: Option<String>,
    pub external_id: Option<String>,
    pub mfa_serial: Option<String>,
    pub duration_seconds: Option<i32>,
}

impl Role {
    pub fn of(name: &str, profile: &Section) -> Result<Self, String> {
        let setting = |key: &str| profile.get(key).map(String::from);
        Ok(Self {
            profile: name.into(),
            arn: setting("role_arn").ok_or_else(|| format!("profile {name:?} has no value for role_arn"))?,
            session_name: setting("role_session_name"),
            external_id: setting("external_id"),
            mfa_serial: setting("mfa_serial"),
            // The AWS CLI too passes over what is not a number.
            duration_seconds: profile.get("duration_seconds").and_then(|seconds| seconds.parse().ok()),
        })
    }

    pub async fn assume(
        &self,
        config: &SdkConfig,
        clock: &WallClock,
        source: Credentials,
        mfa_code: Option<String>,
    ) -> Result<Credentials, Unavailable> {
        let config = aws_sdk_sts::config::Builder::from(config).interceptor(ReplyCheck(clock.clone()));
        let unnamed = format!("assume-role-from-profile-{}", clock.now().as_millisecond());
        let request = aws_sdk_sts::Client::from_conf(config.credentials_provider(source).build())
            .assume_role()
            .role_arn(self.arn.clone())
            .role_session_name(self.session_name.clone().unwrap_or(unnamed))
            .set_external_id(self.external_id.clone())
            .set_duration_seconds(self.duration_seconds)
            .set_serial_number(self.mfa_serial.clone())
            .set_token_code(mfa_code);
        let output = request.send().await.map_err(|error| refusal(&call_error(&error)))?;
        let granted = output.credentials().filter(|granted| !granted.access_key_id().is_empty());
        let granted = granted.ok_or_else(|| refusal(&CallError::incomplete("credentials")))?;
        let token = granted.session_token().to_owned();
        let expiry = SystemTime::try_from(*granted.expiration()).ok();
        Ok(Credentials::new(granted.access_key_id(), granted.secret_access_key(), Some(token), expiry, "role"))
    }
}

pub fn refusal(error: &CallError) -> Unavailable {
    let class = if error.should_retry() { Class::NotApplied } else { Class::Unauthenticated };
    Unavailable::new(class, format!("credentials could not be loaded: AssumeRole: {error}"))
}
