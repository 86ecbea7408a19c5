//! Names the AWS call that an HTTP request makes.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{HeaderMap, Request};
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::{Map, Value};

type Params = Map<String, Value>;

/// One entry of the log.
#[derive(Clone, Default, Serialize)]
pub struct Call {
    pub action: String,
    /// The signing name, such as `elasticmapreduce`.
    pub service: String,
    pub region: String,
    pub access_key: String,
    pub method: String,
    pub path: String,
    pub params: Params,
    pub headers: BTreeMap<String, String>,
    pub body_size: usize,
    /// Seconds since the proxy started.
    pub at: f64,
    /// What the client was told; none if it got no whole reply.
    pub status: Option<u16>,
    /// Whether the server carried the call out, whatever the client was told.
    pub applied: bool,
    pub rules: Vec<usize>,
}

impl Call {
    pub fn of(request: &Request<Bytes>) -> Self {
        let mut call = Self {
            method: request.method().to_string(),
            path: decode(request.uri().path()),
            params: form(request.uri().query().unwrap_or("").as_bytes()),
            headers: header_texts(request.headers()),
            body_size: request.body().len(),
            ..Self::default()
        };
        call.read_credential_scope();
        if call.service == "s3" {
            call.name_s3();
        } else if call.header("content-type").contains("x-www-form-urlencoded") {
            call.params.extend(form(request.body()));
            call.action = call.param("Action").to_owned();
        } else {
            call.params.extend(serde_json::from_slice::<Params>(request.body()).unwrap_or_default());
            match call.header("x-amz-target").rsplit_once('.') {
                Some((_, action)) => call.action = action.to_owned(),
                None if call.service == "eks" => call.name_eks(),
                None if call.service == "emr-serverless" => call.name_emr_serverless(),
                None if call.service == "lambda" && call.method == "GET" => call.action = "ListFunctions".into(),
                None if call.service == "route53" => call.name_route_53(),
                None => call.action = call.method.clone(),
            }
        }
        call
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    fn param(&self, name: &str) -> &str {
        self.params.get(name).and_then(Value::as_str).unwrap_or("")
    }

    /// Whether the path or a parameter holds `text`. An object's bytes are not searched.
    pub fn contains(&self, text: &str) -> bool {
        self.path.contains(text)
            || self.params.iter().any(|(name, value)| match value {
                Value::String(value) => format!("{name}={value}").contains(text),
                other => format!("{name}={other}").contains(text),
            })
    }

    fn read_credential_scope(&mut self) {
        let credential = match self.header("authorization").split_once("Credential=") {
            Some((_, rest)) => rest.to_owned(),
            None => self.param("X-Amz-Credential").to_owned(),
        };
        if let [key, _date, region, service, ..] = credential.split('/').collect::<Vec<_>>()[..] {
            (self.access_key, self.region, self.service) = (key.into(), region.into(), service.into());
        }
    }

    fn name_s3(&mut self) {
        let path = self.path.strip_prefix('/').unwrap_or("").to_owned();
        let (bucket, key) = path.split_once('/').unwrap_or((path.as_str(), ""));
        let has = |name: &str| self.params.contains_key(name);
        let action = match (self.method.as_str(), !key.is_empty()) {
            ("GET", false) if bucket.is_empty() => "ListBuckets",
            ("GET", false) if has("uploads") => "ListMultipartUploads",
            ("GET", false) if has("versions") => "ListObjectVersions",
            ("GET", false) if has("location") => "GetBucketLocation",
            ("GET", false) if has("versioning") => "GetBucketVersioning",
            ("GET", false) if has("session") => "CreateSession",
            ("GET", false) if has("list-type") => "ListObjectsV2",
            ("GET", false) => "ListObjects",
            ("HEAD", false) => "HeadBucket",
            ("PUT", false) if has("versioning") => "PutBucketVersioning",
            ("PUT", false) => "CreateBucket",
            ("POST", false) => "DeleteObjects",
            ("DELETE", false) => "DeleteBucket",
            ("HEAD", true) => "HeadObject",
            ("GET", true) if has("uploadId") => "ListParts",
            ("GET", true) if has("tagging") => "GetObjectTagging",
            ("GET", true) if has("attributes") => "GetObjectAttributes",
            ("GET", true) => "GetObject",
            ("PUT", true) if has("uploadId") => "UploadPart",
            ("PUT", true) if has("tagging") => "PutObjectTagging",
            ("PUT", true) if has("acl") => "PutObjectAcl",
            ("PUT", true) if self.headers.contains_key("x-amz-copy-source") => "CopyObject",
            ("PUT", true) => "PutObject",
            ("POST", true) if has("uploads") => "CreateMultipartUpload",
            ("POST", true) if has("uploadId") => "CompleteMultipartUpload",
            ("DELETE", true) if has("uploadId") => "AbortMultipartUpload",
            ("DELETE", true) => "DeleteObject",
            (method, _) => method,
        };
        self.action = action.to_owned();
        self.params.insert("Bucket".into(), bucket.into());
        self.params.insert("Key".into(), key.into());
    }

    fn name_eks(&mut self) {
        let path = self.path.clone();
        let segments: Vec<&str> = path.trim_matches('/').split('/').collect();
        let (collection, is_one) = match segments[..] {
            ["tags", ..] => ("tags", true),
            [collection] | [_, _, collection] => (collection, false),
            [collection, _] | [_, _, collection, _, ..] => (collection, true),
            [] => ("", false),
        };
        let (one, many) = match collection {
            "clusters" => ("Cluster", "Clusters"),
            "node-groups" => ("Nodegroup", "Nodegroups"),
            "fargate-profiles" => ("FargateProfile", "FargateProfiles"),
            "capabilities" => ("Capability", "Capabilities"),
            "addons" => ("Addon", "Addons"),
            "updates" => ("Update", "Updates"),
            "access-entries" => ("AccessEntry", "AccessEntries"),
            other => (other, other),
        };
        self.action = match (self.method.as_str(), collection) {
            ("POST", "update-config") => "UpdateClusterConfig".into(),
            ("POST", "updates") => "UpdateClusterVersion".into(),
            ("DELETE", "cluster-registrations") => "DeregisterCluster".into(),
            ("POST", "tags") => "TagResource".into(),
            ("DELETE", "tags") => "UntagResource".into(),
            ("GET", "tags") => "ListTagsForResource".into(),
            ("GET", _) if is_one => format!("Describe{one}"),
            ("GET", _) => format!("List{many}"),
            ("DELETE", _) => format!("Delete{one}"),
            _ if is_one => format!("Update{one}"),
            _ => format!("Create{one}"),
        };
        for (name, position) in [("cluster", 1), ("child", 3)] {
            if let Some(segment) = segments.get(position) {
                self.params.insert(name.into(), (*segment).into());
            }
        }
    }

    fn name_emr_serverless(&mut self) {
        let segments: Vec<&str> = self.path.trim_matches('/').split('/').collect();
        let action = match (self.method.as_str(), segments.as_slice()) {
            ("GET", ["applications"]) => "ListApplications",
            ("GET", ["applications", _]) => "GetApplication",
            ("DELETE", ["applications", _]) => "DeleteApplication",
            ("POST", ["applications", _, "stop"]) => "StopApplication",
            ("GET", ["applications", _, "sessions"]) => "ListSessions",
            ("GET", ["applications", _, "jobruns"]) => "ListJobRuns",
            ("GET", ["applications", _, "jobruns", _]) => "GetJobRun",
            ("DELETE", ["applications", _, "jobruns", _]) => "CancelJobRun",
            (method, _) => method,
        };
        self.action = action.to_owned();
    }

    fn name_route_53(&mut self) {
        // The first segment is the API's version.
        let segments: Vec<&str> = self.path.trim_matches('/').split('/').skip(1).collect();
        let action = match (self.method.as_str(), segments.as_slice()) {
            ("GET", ["hostedzonesbyname"]) => "ListHostedZonesByName",
            ("GET", ["hostedzone", _]) => "GetHostedZone",
            ("GET", ["hostedzone", _, "rrset"]) => "ListResourceRecordSets",
            ("POST", ["hostedzone", _, "rrset"]) => "ChangeResourceRecordSets",
            (method, _) => method,
        };
        self.action = action.to_owned();
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn form(encoded: &[u8]) -> Params {
    url::form_urlencoded::parse(encoded).into_owned().map(|(name, value)| (name, value.into())).collect()
}

fn header_texts(headers: &HeaderMap) -> BTreeMap<String, String> {
    let texts = headers.iter().map(|(name, value)| (name, String::from_utf8_lossy(value.as_bytes())));
    texts.map(|(name, value)| (name.to_string(), value.into_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(service: &str, method: &str, uri: &str) -> Call {
        let scope = format!("AWS4-HMAC-SHA256 Credential=KEY/20260101/eu-west-1/{service}/aws4_request");
        let request = Request::builder().method(method).uri(uri).header("authorization", scope);
        Call::of(&request.body(Bytes::new()).unwrap())
    }

    #[test]
    fn rest_calls_are_named_by_method_and_path() {
        for (service, method, uri, action) in [
            ("s3", "PUT", "/bucket/a/b", "PutObject"),
            ("s3", "PUT", "/bucket/a?partNumber=1&uploadId=u", "UploadPart"),
            ("s3", "POST", "/bucket/a?uploads", "CreateMultipartUpload"),
            ("s3", "GET", "/bucket/?list-type=2", "ListObjectsV2"),
            ("eks", "GET", "/clusters/shop", "DescribeCluster"),
            ("eks", "GET", "/clusters/shop/capabilities", "ListCapabilities"),
            ("eks", "DELETE", "/clusters/shop/node-groups/web", "DeleteNodegroup"),
            ("eks", "POST", "/clusters/shop/update-config", "UpdateClusterConfig"),
            ("emr-serverless", "GET", "/applications?states=STARTED", "ListApplications"),
            ("emr-serverless", "POST", "/applications/00a/stop", "StopApplication"),
            ("emr-serverless", "DELETE", "/applications/00a", "DeleteApplication"),
            ("emr-serverless", "DELETE", "/applications/00a/jobruns/00b", "CancelJobRun"),
            ("route53", "GET", "/2013-04-01/hostedzone/Z1", "GetHostedZone"),
            ("route53", "GET", "/2013-04-01/hostedzone/Z1/rrset?name=www", "ListResourceRecordSets"),
            ("route53", "POST", "/2013-04-01/hostedzone/Z1/rrset/", "ChangeResourceRecordSets"),
        ] {
            assert_eq!(call(service, method, uri).action, action);
        }
    }

    #[test]
    fn the_scope_and_the_key_are_decoded() {
        let call = call("s3", "HEAD", "/bucket/a%20b+c");
        assert_eq!((call.access_key.as_str(), call.region.as_str()), ("KEY", "eu-west-1"));
        assert_eq!(call.param("Key"), "a b+c");
    }
}
