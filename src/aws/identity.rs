//! Whose credentials these are, and which regions that account has.

use std::time::Duration;

use async_trait::async_trait;
use aws_credential_types::Credentials;
use futures::FutureExt;
use serde::Deserialize;
use tokio::time::timeout;

use super::protocols::{Client, EC2, Form, Items};
use super::{Arn, Session};
use crate::engine::{Api, CallError, CallResult, Class, Run, Stop};
use crate::model::{Code, Problem};

pub static GET_CALLER_IDENTITY: Api = Api::read("sts", "GetCallerIdentity");
pub static DESCRIBE_REGIONS: Api = Api::read("ec2", "DescribeRegions");

/// A network may let through a command's own service and not STS.
const WITHOUT_STS_AFTER: Duration = Duration::from_secs(3);
/// Less than the watchdog allows the call that waits for the renewed credentials.
const RECHECK_SILENCE: Duration = Duration::from_secs(15);

#[derive(Clone, Debug)]
pub struct Caller {
    pub account: String,
    pub partition: String,
}

#[async_trait(?Send)]
pub trait Account {
    /// Once this has succeeded, renewed credentials must be of the same account. `patience` bounds the call to STS.
    async fn caller(&self, patience: Duration) -> CallResult<Caller>;
    async fn enabled_regions(&self) -> CallResult<Vec<String>>;

    /// Whether the service has a custom endpoint and STS has none, so that STS may know nothing of these credentials.
    fn is_apart_from(&self, _service_id: &str) -> bool {
        false
    }
}

/// Asks who the caller is, and stops the run if `--expect-account` or the saved plan names another account.
pub async fn check(run: &Run, account: &dyn Account) -> Result<Caller, Stop> {
    let caller = run.read(&GET_CALLER_IDENTITY, || account.caller(Duration::MAX)).await?;
    run.state.account.replace(Some(caller.account.clone()));
    if let Some(expected) = run.expect_account.as_ref().filter(|expected| **expected != caller.account) {
        return Err(caller.is_not(expected, "--expect-account").into());
    }
    if let Some(planned) =
        run.saved_plan().and_then(|plan| plan.account.as_ref()).filter(|planned| **planned != caller.account)
    {
        let message = format!("The plan is for account {planned}, and the credentials belong to {}.", caller.account);
        return Err(Problem::failed(
            Code::PlanForAnotherAccount,
            message,
            "Use that account's credentials, or plan again.",
        )
        .into());
    }
    Ok(caller)
}

/// Whether something names the account that the run must be in.
fn is_named(run: &Run) -> bool {
    run.expect_account.is_some() || run.saved_plan().is_some_and(|plan| plan.account.is_some())
}

pub async fn check_if_named(run: &Run, account: &dyn Account) -> Result<(), Stop> {
    if is_named(run) { check(run, account).await.map(drop) } else { Ok(()) }
}

/// As `check`, but a run that nothing ties to an account goes on if STS does not answer.
pub async fn learn(run: &Run, account: &dyn Account, service_id: &str) -> Result<(), Stop> {
    if is_named(run) || account.is_apart_from(service_id) {
        return check_if_named(run, account).await;
    }
    let attempt = async || run.attempt(&GET_CALLER_IDENTITY, &drop, None, || account.caller(WITHOUT_STS_AFTER)).await;
    match run.retry_briefly(attempt).await {
        Ok(caller) => drop(run.state.account.replace(Some(caller.account))),
        Err(Stop::Call(error)) if error.code != Code::NoCredentials || error.should_retry() => {}
        Err(stop) => return Err(stop),
    }
    Ok(())
}

impl Caller {
    pub fn is_not(&self, account: &str, named_by: &str) -> Problem {
        Problem::denied(
            Code::WrongAccount,
            format!("The credentials belong to account {}, but {named_by} names {account}.", self.account),
            "Choose that account's credentials, for example with --profile.",
        )
    }
}

async fn ask(session: Session, credentials: Credentials, patience: Duration) -> CallResult<Caller> {
    let config = aws_sdk_sts::config::Builder::from(&session.config_for("STS")).interceptor(session.reply_check());
    let request =
        aws_sdk_sts::Client::from_conf(config.credentials_provider(credentials).build()).get_caller_identity();
    let silent = |_| CallError::new(Class::OutcomeUnknown, Code::Timeout, "no reply from STS");
    let output = session.reply(timeout(patience, request.send()).await.map_err(silent)?)?;
    Ok(Caller {
        account: output.account().ok_or_else(|| CallError::incomplete("account"))?.into(),
        partition: output.arn().and_then(Arn::parse).map_or_else(|| "aws".into(), |arn| arn.partition),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Regions {
    region_info: Items<Region>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    region_name: String,
}

#[async_trait(?Send)]
impl Account for Session {
    fn is_apart_from(&self, service_id: &str) -> bool {
        self.custom_endpoint(service_id).is_some() && self.custom_endpoint("STS").is_none()
    }

    async fn caller(&self, patience: Duration) -> CallResult<Caller> {
        let caller = ask(self.clone(), self.credentials().await?, patience).await?;
        let session = self.clone();
        let again =
            move |renewed| ask(session.clone(), renewed, RECHECK_SILENCE).map(|caller| Ok(caller?.account)).boxed();
        self.pin_account(&caller.account, Box::new(again));
        Ok(caller)
    }

    async fn enabled_regions(&self) -> CallResult<Vec<String>> {
        let listed: Regions = Client::new(self, &EC2).call(&DESCRIBE_REGIONS, Form::new()).await?;
        let names: Vec<_> = listed.region_info.into_iter().map(|region| region.region_name).collect();
        let is_sound = !names.is_empty() && names.iter().all(|name| Arn::is_region(name));
        if is_sound { Ok(names) } else { Err(CallError::incomplete("list of regions")) }
    }
}
