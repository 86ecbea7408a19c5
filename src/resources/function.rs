//! Lambda functions, which settle only reads. Lambda takes the interfaces away from one that has long been idle.

use async_trait::async_trait;
use serde::Deserialize;

use super::{Calls, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, LAMBDA};
use crate::engine::{Api, CallResult, Page};
use crate::model::Kind;

pub const KIND: Kind = Kind("lambda:function");

pub static TYPE: ResourceType = ResourceType::read_only(KIND, &Api::read("lambda", "ListFunctions"), |session| {
    Box::new(Functions(Client::new(session, &LAMBDA)))
});

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    functions: Vec<Function>,
    next_marker: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Function {
    function_name: String,
    version: Option<String>,
    vpc_config: Option<VpcConfig>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct VpcConfig {
    vpc_id: Option<String>,
}

/// A published version has the id `NAME:VERSION`. Its label is the function's name.
fn resource(function: Function) -> CallResult<Resource> {
    let name = function.function_name;
    let version = function.version.filter(|version| version != "$LATEST");
    let id = version.map_or_else(|| name.clone(), |version| format!("{name}:{version}"));
    Ok(Resource { label: name, vpc: function.vpc_config.unwrap_or_default().vpc_id, ..Resource::named(&id)? })
}

struct Functions(Client);

#[async_trait(?Send)]
impl Calls for Functions {
    /// A published version keeps the VPC that it was published with.
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let form = Form::new().set("FunctionVersion", "ALL").set("Marker", token);
        let page: Listing = self.0.call_json(TYPE.list, form).await?;
        Page::of(page.functions.into_iter().map(resource), page.next_marker.as_deref())
    }
}
