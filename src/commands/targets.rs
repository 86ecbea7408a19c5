//! How a command line chooses its targets.

use crate::aws::Arn;
use crate::select::{Regions, Selectors};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetRef {
    /// An id or, for EKS, a name.
    pub id: String,
    pub arn: Option<Arn>,
}

pub enum Targets {
    Named(Vec<TargetRef>),
    /// Those that a Terraform state manages.
    InState(Vec<TargetRef>),
    Matching(Selectors, Regions),
}

impl Targets {
    pub fn selectors(&self) -> Option<&Selectors> {
        if let Self::Matching(selectors, _) = self { Some(selectors) } else { None }
    }

    /// Whether the command line itself names each one.
    pub fn are_named(&self) -> bool {
        matches!(self, Self::Named(_))
    }

    /// A region that will do when none is configured.
    pub fn implied_region(&self) -> Option<String> {
        match self {
            Self::Named(named) | Self::InState(named) => Arn::implied_region(named.iter().map(|it| it.arn.as_ref())),
            Self::Matching(_, regions) => regions.first_listed(),
        }
    }
}
