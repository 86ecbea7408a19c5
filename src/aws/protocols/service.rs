//! The services that the client speaks to.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// Lists are `Name.1` and `<item>`.
    Ec2,
    /// Lists are `Name.member.1` and `<member>`, and the reply is wrapped in `<ActionResult>`.
    Query,
    Json,
    /// The path names the call, and bodies are XML.
    RestXml,
    /// The method and the path name the call, and replies are JSON.
    RestJson(&'static [Route]),
}

impl Protocol {
    pub fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::RestJson(_))
    }
}

/// A call's name, its method, and its path with `{name}` in the place of a parameter.
pub type Route = (&'static str, &'static str, &'static str);

pub struct Service {
    /// As in `AWS_ENDPOINT_URL_<ID>` and the config file's `services` sections.
    pub id: &'static str,
    /// In host names and signatures.
    pub prefix: &'static str,
    pub version: &'static str,
    pub protocol: Protocol,
}

const fn service(id: &'static str, prefix: &'static str, version: &'static str, protocol: Protocol) -> Service {
    Service { id, prefix, version, protocol }
}

pub static AUTO_SCALING: Service = service("Auto Scaling", "autoscaling", "2011-01-01", Protocol::Query);
pub static CLOUDFORMATION: Service = service("CloudFormation", "cloudformation", "2010-05-15", Protocol::Query);
pub static CLOUDWATCH: Service = service("CloudWatch", "monitoring", "2010-08-01", Protocol::Query);
pub static EC2: Service = service("EC2", "ec2", "2016-11-15", Protocol::Ec2);
pub static ELB: Service = service("Elastic Load Balancing", "elasticloadbalancing", "2012-06-01", Protocol::Query);
pub static ELB_V2: Service =
    service("Elastic Load Balancing v2", "elasticloadbalancing", "2015-12-01", Protocol::Query);
pub static EMR_SERVERLESS: Service = service(
    "EMR Serverless",
    "emr-serverless",
    "2021-07-13",
    Protocol::RestJson(&[
        ("ListApplications", "GET", "/applications"),
        ("GetApplication", "GET", "/applications/{applicationId}"),
        ("StopApplication", "POST", "/applications/{applicationId}/stop"),
        ("DeleteApplication", "DELETE", "/applications/{applicationId}"),
        ("ListJobRuns", "GET", "/applications/{applicationId}/jobruns"),
        ("ListSessions", "GET", "/applications/{applicationId}/sessions"),
        ("GetJobRun", "GET", "/applications/{applicationId}/jobruns/{jobRunId}"),
        ("CancelJobRun", "DELETE", "/applications/{applicationId}/jobruns/{jobRunId}"),
    ]),
);
pub static IAM: Service = service("IAM", "iam", "2010-05-08", Protocol::Query);
pub static LAMBDA: Service =
    service("Lambda", "lambda", "2015-03-31", Protocol::RestJson(&[("ListFunctions", "GET", "/2015-03-31/functions")]));
pub static LOGS: Service = service("CloudWatch Logs", "logs", "Logs_20140328", Protocol::Json);
pub static SSM: Service = service("SSM", "ssm", "AmazonSSM", Protocol::Json);
pub static ROUTE_53: Service = service("Route 53", "route53", "2013-04-01", Protocol::RestXml);
