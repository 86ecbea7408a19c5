//! The calls of EMR Serverless, and what must not pass for their replies.

use serde_json::{Value, json};

use super::stub::Stub;
use crate::aws::Session;
use crate::engine::{CallResult, Class, Permit};
use crate::resources::{Connect, Query, Resource, ResourceType, application, job_run, session};

const APPLICATION: &str = "00f1cbsc6anuij25";
const JOB: &str = "00f5k2m9q7r1t309";
const SECONDS: i64 = 1_896_091_200;

fn sample(of: &ResourceType) -> Resource {
    let job = || job_run::of_application(APPLICATION, Resource::named(JOB).unwrap());
    if of.kind == job_run::KIND { job() } else { Resource::named(APPLICATION).unwrap() }
}

pub async fn call_everything(session: &Session) {
    let permit = &Permit::for_test(crate::engine::Action::Create);
    let history = |since| Query::History(APPLICATION.into(), since);
    let since = jiff::Timestamp::new(SECONDS, 500).ok();
    for (of, queries) in [
        (&application::TO_STOP, vec![Query::All]),
        (&application::TO_DELETE, vec![Query::All]),
        (&job_run::TYPE, vec![Query::Named(APPLICATION.into()), history(None), history(since)]),
        (&session::TYPE, vec![Query::Named(APPLICATION.into()), history(None), history(since)]),
    ] {
        let calls = session.calls(of);
        for query in &queries {
            drop(calls.list(query, None).await);
            drop(calls.list(query, Some("PAGE-TOKEN".into())).await);
        }
        drop(calls.details(vec![sample(of)]).await);
        drop(calls.stop(permit, &sample(of)).await);
        drop(calls.delete(permit, &[sample(of)]).await);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Read {
    ListApplications,
    GetApplication,
    ListJobRuns,
    GetJobRun,
}

const READS: [Read; 4] = [Read::ListApplications, Read::GetApplication, Read::ListJobRuns, Read::GetJobRun];

impl Read {
    fn of(self) -> &'static ResourceType {
        if matches!(self, Self::ListJobRuns | Self::GetJobRun) { &job_run::TYPE } else { &application::TO_DELETE }
    }

    fn sound(self, time: Value) -> String {
        let one = json!({
            "id": sample(self.of()).id, "applicationId": APPLICATION, "jobRunId": JOB, "state": "NEVER_HEARD_OF",
            "createdAt": time, "updatedAt": time, "new": {},
        });
        match self {
            Self::ListApplications => json!({"applications": [one]}),
            Self::GetApplication => json!({"application": one}),
            Self::ListJobRuns => json!({"jobRuns": [one]}),
            Self::GetJobRun => json!({"jobRun": one}),
        }
        .to_string()
    }

    async fn given(self, status: u16, body: &str) -> CallResult<Vec<Resource>> {
        let stub = Stub::default();
        stub.reply_with(status, body);
        let calls = stub.session().calls(self.of());
        match self {
            Self::GetApplication | Self::GetJobRun => calls.details(vec![sample(self.of())]).await,
            _ => calls.list(&Query::Named(APPLICATION.into()), None).await.map(|page| page.items),
        }
    }

    async fn is_lost(self, status: u16, body: &str) -> bool {
        let reply = self.given(status, body).await;
        reply.is_err_and(|error| error.class() == Class::OutcomeUnknown && !self.of().is_not_found(&error))
    }
}

#[tokio::test]
async fn a_sound_reply_is_read_with_either_form_of_time_and_an_unknown_state_is_not_the_end() {
    for read in READS {
        for time in [json!(SECONDS), json!(SECONDS as f64 + 0.75), json!("2030-01-31T12:00:00Z")] {
            let found = read.given(200, &read.sound(time)).await.unwrap().remove(0);
            assert_eq!(found.created.unwrap().as_second(), SECONDS, "{read:?}");
            assert!(!matches!((read.of().phase)(&found), crate::resources::Phase::Gone));
        }
    }
}

#[tokio::test]
async fn a_damaged_or_foreign_reply_is_lost() {
    for read in READS {
        let sound = read.sound(json!(SECONDS));
        let mut bodies = Vec::from_iter((0..sound.len()).map(|end| sound[..end].to_owned()));
        bodies.extend(
            ["{}", "[]", "[[]]", "[[],null]", "null", "OK", "<html><p>Sign in</html>", "<a/>"].map(String::from),
        );
        bodies.extend(READS.iter().filter(|other| **other != read).map(|other| other.sound(json!(SECONDS))));
        bodies.extend([json!(1e300), json!("soon"), Value::Null].map(|time| read.sound(time)));
        bodies.extend((read != Read::ListApplications).then(|| sound.replace("00f", "00e")));
        for body in bodies {
            assert!(read.is_lost(200, &body).await, "{read:?} took {body}");
        }
    }
}

#[tokio::test]
async fn only_the_services_own_404_says_that_there_is_no_such_thing() {
    for read in READS {
        for body in ["", "<html>Not found</html>", r#"{"message":"Not Found"}"#, r#"{"code":404}"#] {
            assert!(read.is_lost(404, body).await, "{read:?} took {body}");
        }
        let error = read.given(404, r#"{"__type":"ResourceNotFoundException","message":"no"}"#).await.unwrap_err();
        assert!(read.of().is_not_found(&error));
    }
}
