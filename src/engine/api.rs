//! The calls of a service.

/// A token bucket that the service enforces.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub burst: f64,
    pub per_second: f64,
}

/// What a write does. It is sent only with a permit for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Tag,
    Stop,
    /// Also what that needs first, such as lifting protection.
    Delete,
    /// Of an S3 object's version, which no versioning can undo.
    DeleteVersion,
}

impl Action {
    /// From a row's `action`.
    pub(super) fn of_row(word: &str) -> Self {
        match word {
            "cancel" | "delete" | "release" | "revoke" | "terminate" => Self::Delete,
            "stop" => Self::Stop,
            _ => Self::Create,
        }
    }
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
    /// Nothing for a read.
    pub does: Option<Action>,
    pub quota: Option<Quota>,
    /// The quota that the service's calls share.
    pub service_quota: Option<Quota>,
}

impl Api {
    pub const fn read(service: &'static str, name: &'static str) -> Self {
        Self { service, name, permission: None, also_needs: &[], does: None, quota: None, service_quota: None }
    }

    pub const fn write(service: &'static str, name: &'static str, action: Action) -> Self {
        Self { does: Some(action), ..Self::read(service, name) }
    }

    pub const fn delete(service: &'static str, name: &'static str) -> Self {
        Self::write(service, name, Action::Delete)
    }

    pub const fn create(service: &'static str, name: &'static str) -> Self {
        Self::write(service, name, Action::Create)
    }

    pub fn writes(&self) -> bool {
        self.does.is_some()
    }

    pub const fn allowed_by(self, permission: &'static str) -> Self {
        Self { permission: Some(permission), ..self }
    }

    pub const fn also_needing(self, also_needs: &'static [&'static str]) -> Self {
        Self { also_needs, ..self }
    }

    /// Whether a name means the same resource in every region, and the service has one quota for them all.
    pub fn is_global(&self) -> bool {
        matches!(self.service, "iam" | "route53" | "s3")
    }

    pub fn actions(&self) -> impl Iterator<Item = String> {
        std::iter::once(self.action()).chain(self.also_needs.iter().map(|&action| action.into()))
    }

    pub fn action(&self) -> String {
        format!("{}:{}", self.service, self.permission.unwrap_or(self.name))
    }
}
