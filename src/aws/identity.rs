//! Whose credentials these are.

use async_trait::async_trait;

use super::{Arn, Session, apis};
use crate::engine::{Api, CallError, CallResult, Run, Stop};
use crate::model::Problem;

apis! { CALLS:
    GET_CALLER_IDENTITY = Api::read("sts", "GetCallerIdentity");
}

#[derive(Clone, Debug)]
pub struct Caller {
    pub account: String,
    pub partition: String,
}

#[async_trait(?Send)]
pub trait Sts {
    async fn caller(&self) -> CallResult<Caller>;
}

/// Asks who the caller is, and stops the run if that is not the `expected` account.
pub async fn check(run: &Run, sts: &dyn Sts, expected: Option<&str>) -> Result<Caller, Stop> {
    let caller = run.read(&GET_CALLER_IDENTITY, || sts.caller()).await?;
    run.state.account.replace(Some(caller.account.clone()));
    match expected {
        Some(expected) if expected != caller.account => Err(caller.is_not(expected, "--expect-account").into()),
        _ => Ok(caller),
    }
}

pub async fn check_if_asked(run: &Run, sts: &dyn Sts, expected: Option<&str>) -> Result<(), Stop> {
    if expected.is_some() { check(run, sts, expected).await.map(drop) } else { Ok(()) }
}

impl Caller {
    pub fn is_not(&self, account: &str, named_by: &str) -> Problem {
        Problem::denied(
            "WrongAccount",
            format!("The credentials belong to account {}, but {named_by} names {account}.", self.account),
            "Choose that account's credentials, for example with --profile.",
        )
    }
}

#[async_trait(?Send)]
impl Sts for Session {
    async fn caller(&self) -> CallResult<Caller> {
        let output = self.reply(super::connect!(aws_sdk_sts, self).client.get_caller_identity().send().await)?;
        Ok(Caller {
            account: output.account().ok_or_else(|| CallError::incomplete("account"))?.into(),
            partition: output.arn().and_then(Arn::parse).map_or_else(|| "aws".into(), |arn| arn.partition),
        })
    }
}
