//! EMR through the AWS SDK, and its metrics through CloudWatch.

use std::rc::Rc;

use async_trait::async_trait;
use aws_sdk_emr::types::{ClusterStatus, NotebookExecutionSummary, StepState, StepStatus};
use aws_smithy_types::DateTime;
use jiff::Timestamp;

use super::api::{Activity, Cluster, Detail, Emr, ListFilter, NotebookRun, Sample, Window};
use super::metrics;
use crate::aws::protocols::{CLOUDWATCH, Client};
use crate::aws::{self, Sdk, Session};
use crate::engine::{CallError, CallResult, Page, Permit};
use crate::resources::Connect;

const FINAL_STEP_STATES: &[&str] = &["COMPLETED", "CANCELLED", "FAILED", "INTERRUPTED"];
const FINAL_NOTEBOOK_STATES: &[&str] = &["FINISHED", "FAILED", "STOPPED"];
const FINAL_SESSION_STATES: &[&str] = &["TERMINATED", "FAILED"];
const UNFINISHED_SESSION_STATES: [&str; 6] = ["SUBMITTED", "STARTING", "STARTED", "IDLE", "BUSY", "TERMINATING"];

struct Clients {
    emr: Sdk<aws_sdk_emr::Client>,
    cloudwatch: Client,
    session: Session,
}

pub fn connect(session: &Session) -> Rc<dyn Emr> {
    Rc::new(Clients {
        emr: aws::connect!(aws_sdk_emr, session),
        cloudwatch: Client::new(session, &CLOUDWATCH),
        session: session.clone(),
    })
}

fn is_unfinished(state: Option<&str>, final_states: &[&str]) -> bool {
    !state.is_some_and(|state| final_states.contains(&state))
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
impl Emr for Clients {
    fn ec2(&self) -> Rc<dyn Connect> {
        Rc::new(self.session.clone())
    }

    async fn describe(&self, id: &str) -> CallResult<Option<Cluster>> {
        let outcome = self.emr.client.describe_cluster().cluster_id(id).send().await;
        let error = outcome.as_ref().err().and_then(|error| error.as_service_error());
        if let Some(aws_sdk_emr::operation::describe_cluster::DescribeClusterError::InvalidRequestException(error)) =
            error
            && (error.error_code() == Some("NoSuchCluster")
                || error.message().is_some_and(|text| text.contains("is not valid")))
        {
            return Ok(None);
        }
        let found = self.emr.reply(outcome)?.cluster.ok_or_else(|| CallError::incomplete("cluster"))?;
        let summary = cluster(found.id(), found.name(), found.status()).filter(|cluster| cluster.id == id);
        let groups = found.ec2_instance_attributes().into_iter().flat_map(|it| {
            [
                &it.emr_managed_master_security_group,
                &it.emr_managed_slave_security_group,
                &it.service_access_security_group,
            ]
        });
        let additional = found
            .ec2_instance_attributes()
            .into_iter()
            .flat_map(|it| [it.additional_master_security_groups(), it.additional_slave_security_groups()]);
        let detail = Detail {
            additional_groups: additional.flatten().cloned().collect(),
            managed_groups: groups.flatten().filter(|id| id.starts_with("sg-")).cloned().collect(),
            protected: found.termination_protected() == Some(true),
            tags: aws::tags(found.tags().iter().map(|tag| (tag.key(), tag.value()))),
            has_sessions: found.session_enabled() == Some(true),
            applications: found.applications().iter().filter_map(|application| application.name.clone()).collect(),
        };
        Ok(Some(Cluster {
            detail: Some(detail),
            ..summary.ok_or_else(|| CallError::incomplete("state of this cluster"))?
        }))
    }

    async fn list(&self, filter: ListFilter, marker: Option<String>) -> CallResult<Page<Cluster>> {
        let mut request = self.emr.client.list_clusters().set_marker(marker);
        for &state in filter.states {
            request = request.cluster_states(state.into());
        }
        if let Some((first, last)) = filter.created_between {
            request = request
                .created_after(DateTime::from_secs(first.as_second() - 1))
                .created_before(DateTime::from_secs(last.as_second() + 2));
        }
        let output = self.emr.reply(request.send().await)?;
        let summaries = output.clusters.as_ref().ok_or_else(|| CallError::incomplete("list of clusters"))?;
        Ok(Page::new(
            summaries.iter().filter_map(|found| cluster(found.id(), found.name(), found.status())),
            output.marker(),
        ))
    }

    async fn steps(&self, id: &str, only_active: bool, marker: Option<String>) -> CallResult<Page<Activity>> {
        let states = only_active.then(|| vec![StepState::Pending, StepState::Running, StepState::CancelPending]);
        let request = self.emr.client.list_steps().cluster_id(id).set_step_states(states).set_marker(marker);
        let output = self.emr.reply(request.send().await)?;
        let steps = output.steps.as_ref().ok_or_else(|| CallError::incomplete("list of steps"))?;
        let step = |status: Option<&StepStatus>| Activity {
            is_active: is_unfinished(status.and_then(StepStatus::state).map(StepState::as_str), FINAL_STEP_STATES),
            // A step that was cancelled before it began may have no end.
            ended: aws::timestamp(
                status
                    .and_then(StepStatus::timeline)
                    .and_then(|times| times.end_date_time().or(times.creation_date_time())),
            ),
        };
        Ok(Page::new(steps.iter().map(|summary| step(summary.status())), output.marker()))
    }

    async fn sessions(&self, id: &str, only_active: bool, token: Option<String>) -> CallResult<Page<Activity>> {
        let states = only_active.then(|| UNFINISHED_SESSION_STATES.map(Into::into).into());
        let request = self.emr.client.list_sessions().cluster_id(id).set_session_states(states).set_next_token(token);
        let output = self.emr.reply(request.send().await)?;
        let sessions = output.sessions.as_ref().ok_or_else(|| CallError::incomplete("list of sessions"))?;
        let activities = sessions.iter().map(|session| Activity {
            is_active: is_unfinished(session.state().map(|state| state.as_str()), FINAL_SESSION_STATES),
            ended: aws::timestamp(session.ended_at().or(session.updated_at())),
        });
        Ok(Page::new(activities, output.next_token()))
    }

    async fn notebook_runs(
        &self,
        id: Option<&str>,
        since: Option<Timestamp>,
        marker: Option<String>,
    ) -> CallResult<Page<NotebookRun>> {
        let request = self.emr.client.list_notebook_executions().set_execution_engine_id(id.map(Into::into));
        let request = request.set_from(since.map(|time| DateTime::from_secs(time.as_second()))).set_marker(marker);
        let output = self.emr.reply(request.send().await)?;
        let runs = output.notebook_executions.as_ref().ok_or_else(|| CallError::incomplete("list of notebook runs"))?;
        let read = |run: &NotebookExecutionSummary| {
            let activity = Activity {
                is_active: is_unfinished(run.status().map(|status| status.as_str()), FINAL_NOTEBOOK_STATES),
                ended: aws::timestamp(run.end_time().or(run.start_time())),
            };
            let cluster = run.execution_engine_id().or(id).map(String::from);
            NotebookRun { cluster, started: aws::timestamp(run.start_time()), activity }
        };
        Ok(Page::new(runs.iter().map(read), output.marker()))
    }

    async fn samples(&self, ids: &[String], window: Window, token: Option<String>) -> CallResult<Page<Sample>> {
        metrics::samples(&self.cloudwatch, ids, window, token).await
    }

    async fn unprotect(&self, _: &Permit, ids: &[String]) -> CallResult<()> {
        let request = self.emr.client.set_termination_protection().set_job_flow_ids(Some(ids.into()));
        self.emr.reply(request.termination_protected(false).send().await).map(drop)
    }

    async fn terminate(&self, _: &Permit, ids: &[String]) -> CallResult<()> {
        self.emr.reply(self.emr.client.terminate_job_flows().set_job_flow_ids(Some(ids.into())).send().await).map(drop)
    }
}
