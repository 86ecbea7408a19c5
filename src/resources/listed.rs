//! A stand-in for AWS in unit tests.

use std::rc::Rc;

use async_trait::async_trait;

use super::{Calls, Connect, Query, Resource, ResourceType};
use crate::engine::{CallResult, Page};
use crate::model::Kind;

/// Every search for the kind shows these, and any other search nothing.
#[derive(Clone)]
pub struct Listed(Kind, Vec<Resource>);

impl Listed {
    pub fn only(kind: Kind, resources: Vec<Resource>) -> Rc<dyn Connect> {
        Rc::new(Self(kind, resources))
    }
}

impl Connect for Listed {
    fn calls(&self, of: &'static ResourceType) -> Box<dyn Calls> {
        Box::new(if of.kind == self.0 { self.clone() } else { Self(of.kind, Vec::new()) })
    }
}

#[async_trait(?Send)]
impl Calls for Listed {
    async fn list(&self, _: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
        Ok(Page { items: self.1.clone(), next: None })
    }
}
