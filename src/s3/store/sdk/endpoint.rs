//! Resolves a bucket's endpoint once for all of its objects.

use std::sync::OnceLock;

use aws_sdk_s3::config::endpoint::{DefaultResolver, Endpoint, EndpointFuture, Params, ResolveEndpoint};

/// The SDK's own cache holds one answer and compares the key too, though no rule reads it. So each object would miss.
#[derive(Debug, Default)]
pub struct BucketEndpoint {
    rules: DefaultResolver,
    of_objects: OnceLock<Endpoint>,
}

impl ResolveEndpoint for BucketEndpoint {
    fn resolve_endpoint<'a>(&'a self, params: &'a Params) -> EndpointFuture<'a> {
        // A call on the bucket itself can differ: CreateSession is signed in another way.
        if params.key().is_none() {
            return self.rules.resolve_endpoint(params);
        }
        match self.of_objects.get() {
            Some(endpoint) => EndpointFuture::ready(Ok(endpoint.clone())),
            None => EndpointFuture::new(async move {
                let endpoint = self.rules.resolve_endpoint(params).await?;
                Ok(self.of_objects.get_or_init(|| endpoint).clone())
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn every_call_gets_what_the_rules_give() {
        let access_point = "arn:aws:s3:eu-west-1:123456789012:accesspoint/site";
        for bucket in ["plain", "with.dots", "fast--euw1-az1--x-s3", access_point] {
            let (cached, rules) = (BucketEndpoint::default(), DefaultResolver::new());
            for key in [Some("a"), None, Some("b/../c d"), Some("/")] {
                let params = Params::builder().region("eu-west-1").bucket(bucket).set_key(key.map(Into::into));
                let params = params.set_disable_s3_express_session_auth(key.is_none().then_some(true)).build().unwrap();
                let (ours, theirs) = (cached.resolve_endpoint(&params).await, rules.resolve_endpoint(&params).await);
                assert_eq!(ours.unwrap(), theirs.unwrap(), "{bucket} {key:?}");
            }
        }
    }
}
