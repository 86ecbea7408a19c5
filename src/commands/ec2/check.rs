//! One value of `--wait-for`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    Port(u16),
    StatusChecks,
    Ssm,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub typed: String,
    pub probe: Probe,
}

impl Check {
    pub fn parse(text: &str) -> Result<Self, String> {
        let probe = match (text, text.strip_prefix("port:").and_then(|port| port.parse().ok())) {
            ("status-checks", _) => Probe::StatusChecks,
            ("ssm", _) => Probe::Ssm,
            (_, Some(port @ 1..)) => Probe::Port(port),
            _ => return Err("expected port:N with N from 1 to 65535, status-checks, or ssm".into()),
        };
        Ok(Self { typed: text.into(), probe })
    }

    pub fn likely_causes(&self) -> &'static str {
        match self.probe {
            Probe::Port(_) => {
                "no security group lets this machine in (see --allow), there is no route to it (see --public-ip), or nothing listens"
            }
            Probe::StatusChecks => "they often take five minutes, and a guest that fails to boot never passes",
            Probe::Ssm => {
                "its instance profile's role does not allow SSM, the image has no agent, or the subnet has no route to SSM"
            }
        }
    }
}
