//! The calls of a service.

/// A token bucket that the service enforces.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub burst: f64,
    pub per_second: f64,
}

/// One operation of a service.
#[derive(Debug)]
pub struct Api {
    pub service: &'static str,
    pub name: &'static str,
    /// The IAM action that allows the call, when it is not the call's own name.
    pub permission: Option<&'static str>,
    /// Further IAM actions that some uses of the call need.
    pub also_needs: &'static [&'static str],
    pub writes: bool,
    pub quota: Option<Quota>,
    /// The quota that the service's calls share.
    pub service_quota: Option<Quota>,
}

impl Api {
    pub const fn read(service: &'static str, name: &'static str) -> Self {
        Self { service, name, permission: None, also_needs: &[], writes: false, quota: None, service_quota: None }
    }

    pub const fn write(service: &'static str, name: &'static str) -> Self {
        Self { writes: true, ..Self::read(service, name) }
    }

    pub const fn allowed_by(self, permission: &'static str) -> Self {
        Self { permission: Some(permission), ..self }
    }

    pub const fn also_needing(self, also_needs: &'static [&'static str]) -> Self {
        Self { also_needs, ..self }
    }

    /// Whether the service has one quota for all regions.
    pub fn is_global(&self) -> bool {
        matches!(self.service, "iam" | "route53")
    }

    pub fn actions(&self) -> impl Iterator<Item = String> {
        std::iter::once(self.action()).chain(self.also_needs.iter().map(|&action| action.into()))
    }

    pub fn action(&self) -> String {
        format!("{}:{}", self.service, self.permission.unwrap_or(self.name))
    }
}
