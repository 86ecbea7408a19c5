//! What only some types of resource have.

use std::collections::BTreeMap;
use std::rc::Rc;

use jiff::Timestamp;

use crate::model::InstanceEvidence;

#[derive(Clone, Debug, Default)]
pub enum Facts {
    #[default]
    None,
    /// `border_group` is the zones from which it is advertised.
    Address {
        border_group: Option<String>,
    },
    AutoScalingGroup {
        subnets: Vec<String>,
    },
    Cluster(Rc<ControlPlane>),
    /// Of a node group or a Fargate profile: the names of the IAM roles that it runs with.
    Compute {
        roles: Vec<String>,
    },
    Instance {
        image: Option<String>,
        evidence: Box<InstanceEvidence>,
    },
    /// Of a VPC, an interface, a network ACL or a route table.
    Network {
        account: Option<String>,
        is_default: bool,
    },
    Object(Box<Object>),
    Record {
        zone: String,
        record: Box<Record>,
    },
    SecurityGroup {
        account: Option<String>,
        description: Option<String>,
    },
    /// Of an EMR Serverless application, job run or session. Notebooks are EMR Studio's and Livy's.
    Serverless {
        updated: Timestamp,
        has_sessions: bool,
        has_notebooks: bool,
    },
    /// `exports` are names.
    Stack {
        exports: Vec<String>,
        outputs: BTreeMap<String, String>,
    },
}

impl Facts {
    /// The account that owns it.
    pub fn account(&self) -> Option<&String> {
        let (Self::Network { account, .. } | Self::SecurityGroup { account, .. }) = self else { return None };
        account.as_ref()
    }

    pub fn is_default(&self) -> bool {
        matches!(self, Self::Network { is_default: true, .. })
    }

    pub fn control_plane(&self) -> Option<&Rc<ControlPlane>> {
        if let Self::Cluster(control_plane) = self { Some(control_plane) } else { None }
    }

    pub fn roles(&self) -> &[String] {
        match self {
            Self::Cluster(control_plane) => &control_plane.roles,
            Self::Compute { roles } => roles,
            _ => &[],
        }
    }

    pub fn subnets(&self) -> &[String] {
        if let Self::AutoScalingGroup { subnets } = self { subnets } else { &[] }
    }

    pub fn exports(&self) -> &[String] {
        if let Self::Stack { exports, .. } = self { exports } else { &[] }
    }

    pub fn output(&self, key: &str) -> Option<&String> {
        if let Self::Stack { outputs, .. } = self { outputs.get(key) } else { None }
    }
}

#[derive(Debug, Default)]
pub struct ControlPlane {
    pub name: String,
    /// Of its Kubernetes API, and the certificate authority for it in base64.
    pub endpoint: Option<String>,
    pub authority: Option<String>,
    /// Of its OIDC tokens.
    pub issuer: Option<String>,
    /// What a local cluster on an Outpost goes by in tokens.
    pub outpost_id: Option<String>,
    pub is_auto_mode: bool,
    /// Whether it is only registered, through the EKS connector.
    pub is_connected: bool,
    pub roles: Vec<String>,
}

/// A Kubernetes object.
#[derive(Clone, Debug, Default)]
pub struct Object {
    pub cluster: Rc<ControlPlane>,
    pub version: &'static str,
    pub namespace: Option<String>,
    pub name: String,
    pub uid: String,
    /// The DNS names of the load balancers that serve it.
    pub addresses: Vec<String>,
}

/// A Route 53 record set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// In lower case, and without the final dot.
    pub name: String,
    pub record_type: String,
    /// Tells apart the shares of a weighted name, and the like.
    pub identifier: Option<String>,
    pub alias: Option<String>,
    pub values: Vec<String>,
    pub has_traffic_policy: bool,
    /// Its fields as they were listed. A deletion repeats them, so it cannot remove a record that has changed since.
    pub listed: String,
}

impl Record {
    /// `ZONE/NAME/TYPE`, and `/IDENTIFIER` if it has one. Route 53 escapes a slash in a name.
    pub fn id(&self, zone: &str) -> String {
        let share = self.identifier.as_ref().map_or(String::new(), |identifier| format!("/{identifier}"));
        format!("{zone}/{}/{}{share}", self.shown_name(), self.record_type)
    }

    pub fn shown_name(&self) -> String {
        self.name.replace("\\052", "*")
    }
}
