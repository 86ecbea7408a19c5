//! One key that has no source, and what a look at it means. There is no I/O here.

use tokio::time::Instant;

use crate::model::{Changed, Code, Target};
use crate::s3::deleter::EtagCheck;
use crate::s3::store::api::Stored;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyState {
    Due,
    /// It is never sent again, which could add a second delete marker.
    Accepted,
    /// Its condition has failed, so a listing should soon show why.
    Contested(Instant),
}

pub struct Stale {
    pub target: Target,
    /// The object in the run's first listing, which is the only one that may be deleted.
    pub first: Option<Stored>,
    pub check: EtagCheck,
    pub state: KeyState,
}

impl Stale {
    pub fn new(target: Target, first: Option<Stored>) -> Self {
        Self { target, first, check: EtagCheck::Quoted, state: KeyState::Due }
    }

    /// Ends the target, unless the object is still the first one. The time tells a rewrite with the same bytes.
    pub fn note(&self, now: Option<&Stored>) {
        let Some(now) = now else {
            self.target.saw_effect();
            self.target.saw(if self.target.changed() == Changed::Yes { "deleted" } else { "absent" });
            return self.target.confirm();
        };
        let is_same =
            |first: &Stored| first.etag == now.etag && first.modified == now.modified && first.size == now.size;
        if !self.first.as_ref().is_some_and(is_same) {
            self.keep_rewritten();
        }
    }

    pub fn keep_rewritten(&self) {
        self.keep(Code::WrittenMeanwhile, "it was written during the run");
    }

    pub fn keep(&self, code: Code, reason: &str) {
        self.target.saw("present");
        self.target.warn(code, format!("It has no source, and was kept because {reason}."));
        self.target.keep(reason);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{RunState, Status};
    use crate::s3::OBJECT;

    #[test]
    fn only_the_object_of_the_first_listing_stays_open_to_deletion() {
        let first = || Stored { size: Some(1), etag: Some("a".into()), ..Stored::default() };
        for (now, status) in [
            (Some(first()), Status::Unconfirmed),
            (Some(Stored { size: Some(2), ..first() }), Status::Kept),
            (Some(Stored { etag: Some("b".into()), ..first() }), Status::Kept),
            (Some(Stored { modified: Some(jiff::Timestamp::UNIX_EPOCH), ..first() }), Status::Kept),
            (None, Status::Confirmed),
        ] {
            let stale = Stale::new(RunState::silent(false).add(OBJECT, "key", "region", "delete"), Some(first()));
            stale.note(now.as_ref());
            let state = stale.target.read(|row| row.state.clone()).unwrap();
            assert_eq!((stale.target.status(), state.as_deref() == Some("absent")), (Some(status), now.is_none()));
        }
    }
}
