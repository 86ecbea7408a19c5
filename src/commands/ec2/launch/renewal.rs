//! A launch that is past its `--ttl` is renewed before it is confirmed, or the next sweep would take it.

use super::{Launch, Proof};
use crate::commands::ec2::instances::is_dead;
use crate::commands::ec2::marks;
use crate::engine::{Next, Stop};
use crate::resources::ec2::{CREATE_TAGS, VALUES_PER_FILTER};
use crate::resources::{Resource, instance, launch_template, security_group};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Renewal {
    NotDue,
    Due,
    /// Once is enough, however short the `--ttl` is.
    Done,
}

impl Launch<'_> {
    /// An instance that replaces another gets the template's first expiry, so each one's own tag counts.
    pub(super) fn note_expiry(&mut self, instances: &[Resource]) {
        let mut all = instances.iter().filter(|instance| !is_dead(instance)).chain(self.template());
        let has_expired = all.any(|resource| marks::has_expired(resource, self.run.clock.now()));
        if self.renewal != Renewal::Done {
            self.renewal = if has_expired { Renewal::Due } else { Renewal::NotDue };
        }
    }

    pub(super) async fn renew(&mut self) -> Result<Next, Stop> {
        let expiry = marks::expiry(self.spec, self.run.clock.now());
        let made =
            [(&launch_template::TYPE, &self.preparation.template), (&security_group::TYPE, &self.preparation.group)];
        let made = made.map(|(of, made)| (of, Vec::from_iter(made.iter().map(|made| made.resource.id.clone()))));
        for (of, ids) in made.into_iter().chain([(&instance::TYPE, self.instances.ids())]) {
            let calls = self.finder.calls(of);
            let permit = &self.permit;
            for (ids, expiry) in ids.chunks(VALUES_PER_FILTER).filter_map(|ids| Some((ids, expiry.as_ref()?))) {
                match self.run.write(&CREATE_TAGS, permit, || calls.tag(permit, ids, marks::EXPIRES, expiry)).await {
                    // The next look shows whether it has gone, or is too new for EC2 to know.
                    Err(Stop::Call(error)) if of.is_not_found(&error) && of.kind != security_group::KIND => {
                        if of.kind == launch_template::KIND {
                            self.proof = Proof::NotFound;
                        }
                        return Ok(Next::AfterPause);
                    }
                    Err(Stop::Call(error)) if of.is_not_found(&error) => {}
                    outcome => outcome?,
                }
            }
        }
        self.renewal = Renewal::Done;
        Ok(Next::Now)
    }

    /// The checks of `--wait-for` may take longer than is left of the `--ttl`.
    pub(super) fn has_expired_since_look(&self) -> bool {
        self.renewal == Renewal::NotDue
            && self.template().is_some_and(|it| marks::has_expired(it, self.run.clock.now()))
    }
}
