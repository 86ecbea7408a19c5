//! The services of one region.

use super::kubernetes::{self, Kubernetes};
use crate::aws::Session;
use crate::resources::record::{self, Dns};
use crate::resources::{Connect, Resource};

/// One region, and the way into its clusters.
pub trait Region: Connect {
    /// The error says why the cluster's description gives no usable address.
    fn kubernetes(&self, cluster: &Resource) -> Result<Box<dyn Kubernetes>, String>;

    fn dns(&self) -> Box<dyn Dns>;
}

impl Region for Session {
    fn kubernetes(&self, cluster: &Resource) -> Result<Box<dyn Kubernetes>, String> {
        Ok(Box::new(kubernetes::ApiServer::new(self, cluster)?))
    }

    fn dns(&self) -> Box<dyn Dns> {
        record::connect(self)
    }
}
