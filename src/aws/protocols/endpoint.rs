//! Where a service's requests go, and for which region they are signed.

use aws_sdk_sts::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};

use super::service::{CLOUDWATCH, EMR_SERVERLESS, LAMBDA, Service};
use crate::aws::{Session, root_cause};

pub struct Endpoint {
    pub url: String,
    pub signing_region: String,
}

/// IAM has one endpoint in each partition: how the partition's regions start, the signing region, and the hosts for
/// plain, FIPS, dual-stack and both.
#[rustfmt::skip]
const IAM: [(&str, &str, [&str; 4]); 8] = [
    ("cn-", "cn-north-1", ["iam.cn-north-1.amazonaws.com.cn", "iam-fips.amazonaws.com.cn", "iam.global.api.amazonwebservices.com.cn", "iam-fips.api.amazonwebservices.com.cn"]),
    ("us-gov-", "us-gov-west-1", ["iam.us-gov.amazonaws.com", "iam.us-gov.amazonaws.com", "iam.us-gov.api.aws", "iam.us-gov.api.aws"]),
    ("eusc-", "eusc-de-east-1", ["iam.eusc-de-east-1.amazonaws.eu", "iam-fips.amazonaws.eu", "iam.global.api.amazonwebservices.eu", "iam-fips.api.amazonwebservices.eu"]),
    ("us-iso-", "us-iso-east-1", ["iam.us-iso-east-1.c2s.ic.gov", "iam-fips.us-iso-east-1.c2s.ic.gov", "iam.api.aws.ic.gov", "iam-fips.api.aws.ic.gov"]),
    ("us-isob-", "us-isob-east-1", ["iam.us-isob-east-1.sc2s.sgov.gov", "iam-fips.us-isob-east-1.sc2s.sgov.gov", "iam.api.aws.scloud", "iam-fips.api.aws.scloud"]),
    ("eu-isoe-", "eu-isoe-west-1", ["iam.eu-isoe-west-1.cloud.adc-e.uk", "iam-fips.cloud.adc-e.uk", "iam.api.cloud-aws.adc-e.uk", "iam-fips.api.cloud-aws.adc-e.uk"]),
    ("us-isof-", "us-isof-south-1", ["iam.us-isof-south-1.csp.hci.ic.gov", "iam-fips.csp.hci.ic.gov", "iam.api.aws.hci.ic.gov", "iam-fips.api.aws.hci.ic.gov"]),
    ("", "us-east-1", ["iam.amazonaws.com", "iam-fips.amazonaws.com", "iam.global.api.aws", "iam-fips.global.api.aws"]),
];

/// Route 53's one endpoint in each partition.
#[rustfmt::skip]
const ROUTE_53: [(&str, &str, [&str; 4]); 8] = [
    ("cn-", "cn-northwest-1", ["route53.amazonaws.com.cn", "route53-fips.amazonaws.com.cn", "route53.global.api.amazonwebservices.com.cn", "route53-fips.api.amazonwebservices.com.cn"]),
    ("us-gov-", "us-gov-west-1", ["route53.us-gov.amazonaws.com", "route53.us-gov.amazonaws.com", "route53.us-gov.api.aws", "route53.us-gov.api.aws"]),
    ("eusc-", "eusc-de-east-1", ["route53.amazonaws.eu", "route53-fips.amazonaws.eu", "route53.global.api.amazonwebservices.eu", "route53-fips.api.amazonwebservices.eu"]),
    ("us-iso-", "us-iso-east-1", ["route53.c2s.ic.gov", "route53-fips.c2s.ic.gov", "route53.api.aws.ic.gov", "route53-fips.api.aws.ic.gov"]),
    ("us-isob-", "us-isob-east-1", ["route53.sc2s.sgov.gov", "route53-fips.sc2s.sgov.gov", "route53.api.aws.scloud", "route53-fips.api.aws.scloud"]),
    ("eu-isoe-", "eu-isoe-west-1", ["route53.cloud.adc-e.uk", "route53-fips.cloud.adc-e.uk", "route53.api.cloud-aws.adc-e.uk", "route53-fips.api.cloud-aws.adc-e.uk"]),
    ("us-isof-", "us-isof-south-1", ["route53.csp.hci.ic.gov", "route53-fips.csp.hci.ic.gov", "route53.api.aws.hci.ic.gov", "route53-fips.api.aws.hci.ic.gov"]),
    ("", "us-east-1", ["route53.amazonaws.com", "route53-fips.amazonaws.com", "route53.global.api.aws", "route53-fips.global.api.aws"]),
];

/// AWS's own endpoint. Those of regional services follow the same rules as STS's, whose resolver is public.
pub async fn of_aws(service: &Service, region: &str, fips: bool, dual_stack: bool) -> Result<Endpoint, String> {
    let partitions: &[(&str, &str, [&str; 4])] = match service.prefix {
        "iam" => &IAM,
        "route53" => &ROUTE_53,
        _ => &[],
    };
    let global = partitions.iter().find(|(start, ..)| region.starts_with(start));
    if let Some((_, signing_region, hosts)) = global {
        let host = hosts[usize::from(fips) + 2 * usize::from(dual_stack)];
        return Ok(Endpoint { url: format!("https://{host}"), signing_region: (*signing_region).into() });
    }
    let params = Params::builder().region(region).use_fips(fips).use_dual_stack(dual_stack).build();
    let resolver = DefaultResolver::new();
    let params = params.map_err(|error| error.to_string())?;
    let of_sts = resolver.resolve_endpoint(&params).await.map_err(|error| root_cause(&*error))?;
    // In GovCloud the plain host of STS is its FIPS host too. EMR Serverless and Lambda have one of each.
    let needs_suffix =
        fips && [EMR_SERVERLESS.id, LAMBDA.id].contains(&service.id) && !of_sts.url().contains("sts-fips");
    // CloudWatch's dual-stack host in GovCloud is its FIPS host too.
    if service.id == CLOUDWATCH.id && region.starts_with("us-gov-") && dual_stack {
        return Ok(Endpoint { url: format!("https://monitoring.{region}.api.aws"), signing_region: region.into() });
    }
    let label = format!("{}{}", service.prefix, if needs_suffix { "-fips" } else { "" });
    Ok(Endpoint { url: of_sts.url().replacen("sts", &label, 1), signing_region: region.into() })
}

pub async fn resolve(session: &Session, service: &Service) -> Result<Endpoint, String> {
    let fips = session.config().use_fips() == Some(true);
    let dual_stack = session.config().use_dual_stack() == Some(true);
    match session.custom_endpoint(service.id) {
        None => of_aws(service, &session.region, fips, dual_stack).await,
        Some(url) => {
            crate::aws::session::check_endpoint(&url)?;
            Ok(Endpoint { url, signing_region: session.region.clone() })
        }
    }
}
