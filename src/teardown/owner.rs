//! What a teardown must say for the driver to carry it out.

use super::{Finder, Inventory};
use crate::engine::Stop;
use crate::model::Kind;
use crate::resources::ResourceType;

/// One kind's removal, or a hook of the owner's, and when it may start.
#[derive(Clone, Copy)]
pub struct Stage {
    pub kind: Kind,
    /// Nothing for a hook.
    pub of: Option<&'static ResourceType>,
    /// A round starts only once a whole search shows all of the earlier ones gone.
    pub round: u8,
    /// The stages of its round that must have done what they can first. Each is listed before it.
    pub after: &'static [Kind],
    /// The kinds of which nothing may be left. What waits for this stage to take it along gives up if one of them fails.
    pub needs_gone: &'static [Kind],
}

impl Stage {
    pub const fn remove(of: &'static ResourceType, round: u8) -> Self {
        Self { kind: of.kind, of: Some(of), round, after: &[], needs_gone: &[] }
    }
}

/// A cluster, a launch or an application: it knows where to search, and whose each resource is.
pub trait Owner {
    fn finder(&self) -> &Finder;
    fn inventory(&self) -> &Inventory;
    fn stages(&self) -> &[Stage];

    /// Searches for one type, and records each verdict in the inventory.
    async fn survey(&self, of: &'static ResourceType) -> Result<(), Stop>;

    /// The same for every type.
    async fn survey_all(&self) -> Result<(), Stop>;

    /// Fails or keeps rows in the light of a whole search. It is called before each round.
    fn review(&self) {}

    /// Stops the teardown if the owner is no longer the one that it began with. It is called before each write.
    async fn check_identity(&self) -> Result<(), Stop> {
        Ok(())
    }

    /// Writes what a rerun will need, before anything of the round is deleted.
    async fn begin_round(&self, _round: u8) -> Result<(), Stop> {
        Ok(())
    }

    async fn hook(&self, _kind: Kind) -> Result<(), Stop> {
        Ok(())
    }

    /// Settles rows of its own that are not in the inventory, once the driver has settled the rest.
    fn after_close(&self) {}

    /// Those of the owners that go after this one, under the same consent.
    fn later_inventories(&self) -> Vec<&Inventory> {
        Vec::new()
    }

    /// Tears those down, once this one's rows have their outcome.
    async fn carry_on(&self, _outcome: &Result<(), Stop>) {}

    fn has_work(&self) -> bool {
        self.inventory().has_work() || self.later_inventories().iter().any(|later| later.has_work())
    }

    fn lifts_protection(&self) -> bool {
        false
    }

    /// The kinds that something keeps making, so that a plan also covers those that come after it.
    fn late_kinds(&self) -> &'static [Kind] {
        &[]
    }
}
