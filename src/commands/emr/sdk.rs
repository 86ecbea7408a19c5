//! EMR through the AWS SDK.

use std::rc::Rc;

use async_trait::async_trait;
use aws_sdk_emr::types::{ClusterStatus, StepState, StepStatus};
use aws_smithy_types::DateTime;

use super::api::{Cluster, Detail, Emr, ListFilter, Step};
use crate::aws::{self, Sdk, Session};
use crate::engine::{CallError, CallResult, Page};
use crate::model::Permit;

const FINAL_STEP_STATES: &[&str] = &["COMPLETED", "CANCELLED", "FAILED", "INTERRUPTED"];

pub fn connect(session: &Session) -> Rc<dyn Emr> {
    Rc::new(aws::connect!(aws_sdk_emr, session))
}

fn cluster(id: Option<&str>, name: Option<&str>, status: Option<&ClusterStatus>) -> Option<Cluster> {
    let status = status?;
    let reason = status.state_change_reason();
    Some(Cluster {
        id: id?.into(),
        name: name.unwrap_or_default().into(),
        state: status.state()?.as_str().into(),
        reason_code: reason.and_then(|reason| reason.code()).map(|code| code.as_str().into()),
        reason: reason.and_then(|reason| reason.message()).map(Into::into),
        created: aws::timestamp(status.timeline().and_then(|timeline| timeline.creation_date_time())),
        ready: aws::timestamp(status.timeline().and_then(|timeline| timeline.ready_date_time())),
        detail: None,
    })
}

#[async_trait(?Send)]
impl Emr for Sdk<aws_sdk_emr::Client> {
    async fn describe(&self, id: &str) -> CallResult<Option<Cluster>> {
        let outcome = self.client.describe_cluster().cluster_id(id).send().await;
        let error = outcome.as_ref().err().and_then(|error| error.as_service_error());
        if let Some(aws_sdk_emr::operation::describe_cluster::DescribeClusterError::InvalidRequestException(error)) =
            error
            && (error.error_code() == Some("NoSuchCluster")
                || error.message().is_some_and(|text| text.contains("is not valid")))
        {
            return Ok(None);
        }
        let found = self.reply(outcome)?.cluster.ok_or_else(|| CallError::incomplete("cluster"))?;
        let summary = cluster(found.id(), found.name(), found.status()).filter(|cluster| cluster.id == id);
        let detail = Detail {
            protected: found.termination_protected() == Some(true),
            tags: aws::tags(found.tags().iter().map(|tag| (tag.key(), tag.value()))),
        };
        Ok(Some(Cluster {
            detail: Some(detail),
            ..summary.ok_or_else(|| CallError::incomplete("state of this cluster"))?
        }))
    }

    async fn list(&self, filter: ListFilter, marker: Option<String>) -> CallResult<Page<Cluster>> {
        let mut request = self.client.list_clusters().set_marker(marker);
        for &state in filter.states {
            request = request.cluster_states(state.into());
        }
        if let Some((first, last)) = filter.created_between {
            request = request
                .created_after(DateTime::from_secs(first.as_second() - 1))
                .created_before(DateTime::from_secs(last.as_second() + 2));
        }
        let output = self.reply(request.send().await)?;
        let summaries = output.clusters.as_ref().ok_or_else(|| CallError::incomplete("list of clusters"))?;
        Ok(Page::new(
            summaries.iter().filter_map(|found| cluster(found.id(), found.name(), found.status())),
            output.marker(),
        ))
    }

    async fn steps(&self, id: &str, only_active: bool, marker: Option<String>) -> CallResult<Page<Step>> {
        let states = only_active.then(|| vec![StepState::Pending, StepState::Running, StepState::CancelPending]);
        let request = self.client.list_steps().cluster_id(id).set_step_states(states).set_marker(marker);
        let output = self.reply(request.send().await)?;
        let steps = output.steps.as_ref().ok_or_else(|| CallError::incomplete("list of steps"))?;
        let step = |status: Option<&StepStatus>| Step {
            is_active: !status
                .and_then(StepStatus::state)
                .is_some_and(|state| FINAL_STEP_STATES.contains(&state.as_str())),
            // A step that was cancelled before it began may have no end.
            ended: aws::timestamp(
                status
                    .and_then(StepStatus::timeline)
                    .and_then(|times| times.end_date_time().or(times.creation_date_time())),
            ),
        };
        Ok(Page::new(steps.iter().map(|summary| step(summary.status())), output.marker()))
    }

    async fn unprotect(&self, _: &Permit, ids: &[String]) -> CallResult<()> {
        let request = self.client.set_termination_protection().set_job_flow_ids(Some(ids.into()));
        self.reply(request.termination_protected(false).send().await).map(drop)
    }

    async fn terminate(&self, _: &Permit, ids: &[String]) -> CallResult<()> {
        self.reply(self.client.terminate_job_flows().set_job_flow_ids(Some(ids.into())).send().await).map(drop)
    }
}
