//! The regions that have EMR Serverless. Elsewhere its host name does not resolve, which looks like an outage.

use crate::engine::{CallError, Stop};
use crate::model::Code;
use crate::resources::{Query, ResourceType};
use crate::teardown::Finder;

/// From botocore's `endpoints.json`.
pub const REGIONS: &str = "af-south-1 ap-east-1 ap-east-2 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 \
    ap-south-2 ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4 ap-southeast-5 ap-southeast-6 \
    ap-southeast-7 ca-central-1 ca-west-1 eu-central-1 eu-central-2 eu-north-1 eu-south-1 eu-south-2 eu-west-1 \
    eu-west-2 eu-west-3 il-central-1 me-central-1 me-south-1 mx-central-1 sa-east-1 us-east-1 us-east-2 us-west-1 \
    us-west-2 cn-north-1 cn-northwest-1 us-gov-east-1 us-gov-west-1 us-iso-east-1 us-isob-east-1 eu-isoe-west-1 \
    us-isof-east-1 us-isof-south-1 eusc-de-east-1";

/// Whether no reply came, or only a proxy's page.
fn is_unanswered(error: &CallError) -> bool {
    error.may_have_applied()
        && (error.code == Code::ConnectionFailed || error.is_silence() || error.code.starts_with("Http"))
}

/// A region that is not in the list may have got the service since, so it is asked all the same. It is left out, with
/// a warning, only if the service never answers there.
pub async fn is_offered(finder: &Finder, of: &'static ResourceType) -> Result<bool, Stop> {
    let run = &finder.run;
    let calls = finder.calls(of);
    if REGIONS.split(' ').any(|region| *region == *run.region) {
        return Ok(true);
    }
    let ask = async || match run.attempt(of.list, &drop, None, || calls.list(&Query::All, None)).await {
        Err(Stop::Call(error)) if !is_unanswered(&error) => Ok(()),
        outcome => outcome.map(drop),
    };
    let outcome = run.retry_briefly(ask).await;
    let Err(Stop::Call(error)) = outcome else { return outcome.map(|()| true) };
    run.forget_trouble();
    let message = format!(
        "{} was left out: it is not known to have EMR Serverless, and the service did not answer there ({error}). \
         Name it in --regions to insist on it, or in --exclude-regions to silence this.",
        run.region
    );
    run.state.warn(Code::ServiceNotInRegion, message);
    Ok(false)
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;
    use std::time::Duration;

    use async_trait::async_trait;

    use super::*;
    use crate::engine::{CallResult, Class, Limits, Mode, Page, Run};
    use crate::resources::{Calls, Connect, Resource, application};

    #[derive(Clone, Copy)]
    struct Failing(Class, &'static str);

    impl Connect for Failing {
        fn calls(&self, _: &'static ResourceType) -> Box<dyn Calls> {
            Box::new(*self)
        }
    }

    #[async_trait(?Send)]
    impl Calls for Failing {
        async fn list(&self, _: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
            Err(CallError::relayed(self.0, self.1, ""))
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_region_is_left_out_only_if_it_is_not_listed_and_the_service_never_answers() {
        for (region, class, code, is_searched) in [
            ("sa-west-1", Class::OutcomeUnknown, "ConnectionFailed", false),
            ("sa-west-1", Class::OutcomeUnknown, "Http502", false),
            ("sa-west-1", Class::OutcomeUnknown, "InternalServerException", true),
            ("sa-west-1", Class::Denied, "AccessDeniedException", true),
            ("sa-east-1", Class::OutcomeUnknown, "ConnectionFailed", true),
        ] {
            for timeout in [None, Some(Duration::ZERO)] {
                let run = Run::for_test(Mode::Apply, Limits { timeout, ..Limits::default() }, region);
                let finder = Finder::new(&run, Rc::new(Failing(class, code)));
                assert_eq!(is_offered(&finder, &application::TO_STOP).await.unwrap(), is_searched, "{region} {code}");
                let warnings = run.state.finish(&Stop::Deadline.problem(), None).warnings;
                assert_eq!(warnings.is_empty(), is_searched);
            }
        }
    }
}
