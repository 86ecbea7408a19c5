//! The checks of `--wait-for`, as EC2, SSM and the network answer them.

use std::net::SocketAddr;

use async_trait::async_trait;
use serde::Deserialize;

use super::readiness::{DESCRIBE_INSTANCE_INFORMATION, DESCRIBE_INSTANCE_STATUS, Probes};
use crate::aws::Session;
use crate::aws::protocols::{Client, Form, Items, SSM};
use crate::engine::{CallResult, Page};
use crate::resources::ec2;

pub struct AwsProbes {
    ec2: Client,
    ssm: Client,
}

impl AwsProbes {
    pub fn new(session: &Session) -> Self {
        Self { ec2: ec2::connect(session), ssm: Client::new(session, &SSM) }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statuses {
    instance_status_set: Items<InstanceStatus>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InstanceStatus {
    instance_id: String,
    system_status: Option<Summary>,
    instance_status: Option<Summary>,
}

#[derive(Deserialize)]
struct Summary {
    status: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Agents {
    instance_information_list: Option<Vec<Agent>>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Agent {
    instance_id: Option<String>,
    ping_status: Option<String>,
}

#[async_trait(?Send)]
impl Probes for AwsProbes {
    async fn healthy(&self, ids: &[String], token: Option<String>) -> CallResult<Page<String>> {
        let form = Form::new().list("InstanceId", ids.iter().cloned()).set("NextToken", token);
        let page: Statuses = self.ec2.call(&DESCRIBE_INSTANCE_STATUS, form).await?;
        let is_ok = |summary: &Option<Summary>| summary.as_ref().is_some_and(|it| it.status.as_deref() == Some("ok"));
        let healthy =
            page.instance_status_set.into_iter().filter(|it| is_ok(&it.system_status) && is_ok(&it.instance_status));
        Ok(Page::new(healthy.map(|it| it.instance_id), page.next_token.as_deref()))
    }

    async fn online(&self, ids: &[String], token: Option<String>) -> CallResult<Page<String>> {
        let filter = Form::new().set("Key", "InstanceIds").list("Values", ids.iter().cloned());
        let form = Form::new().list("Filters", [filter]).set("MaxResults", 50).set("NextToken", token);
        let page: Agents = self.ssm.call_json(&DESCRIBE_INSTANCE_INFORMATION, form).await?;
        let online = page
            .instance_information_list
            .into_iter()
            .flatten()
            .filter(|it| it.ping_status.as_deref() == Some("Online"));
        Ok(Page::new(online.filter_map(|it| it.instance_id), page.next_token.as_deref()))
    }

    async fn accepts(&self, address: SocketAddr) -> bool {
        tokio::net::TcpStream::connect(address).await.is_ok()
    }
}
