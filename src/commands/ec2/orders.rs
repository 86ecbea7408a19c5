//! The requests for instances, in an order that every process arrives at by itself.
//!
//! The first order is for `--count` instances, and there is one more for each instance that dies. An order's attempts
//! are numbered, and each asks for what the replies to the earlier ones left short. EC2 replays the reply to a token
//! that it has seen, so a rerun or a second process walks the same attempts and launches nothing twice.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use super::shortfall::{self, Cause};
use super::{Market, Spec};
use crate::engine::{CallError, GraceTimer, doubling_pause};

const FIRST_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub replaces: Option<String>,
    pub number: u32,
    pub count: u32,
    pub market: Market,
}

struct Order {
    number: u32,
    missing: u32,
    /// The market that another process chose for the current attempt.
    taken_market: Option<Market>,
}

pub struct Orders {
    /// By the instance that each replaces; the first order replaces none.
    orders: BTreeMap<Option<String>, Order>,
    market: Market,
    may_fall_back: bool,
    grace: Duration,
    /// For how long nothing has been gained, and how many attempts that has taken.
    dry_spell: Option<(GraceTimer, u32)>,
    not_before: Instant,
}

impl Orders {
    pub fn new(spec: &Spec, grace: Duration) -> Self {
        Self {
            orders: [(None, Order { number: 0, missing: spec.count, taken_market: None })].into(),
            market: spec.market,
            may_fall_back: spec.on_demand_fallback,
            grace,
            dry_spell: None,
            not_before: Instant::now(),
        }
    }

    /// Orders a replacement, unless there is one already. Returns whether the order is new.
    pub fn replace(&mut self, dead: &str) -> bool {
        let before = self.orders.len();
        self.orders.entry(Some(dead.into())).or_insert(Order { number: 0, missing: 1, taken_market: None });
        self.orders.len() > before
    }

    pub fn market(&self) -> Market {
        self.market
    }

    /// Returns whether the market has changed.
    pub fn fall_back(&mut self, cause: Cause) -> bool {
        let falls_back = cause == Cause::Capacity && self.may_fall_back && self.market == Market::Spot;
        if falls_back {
            self.market = Market::OnDemand;
            self.dry_spell = None;
        }
        falls_back
    }

    pub fn missing(&self) -> u32 {
        self.orders.values().map(|order| order.missing).sum()
    }

    /// Whether `--count` instances have ever been handed out.
    pub fn was_filled(&self) -> bool {
        self.orders.get(&None).is_some_and(|order| order.missing == 0)
    }

    pub fn pause(&self) -> Duration {
        self.not_before.saturating_duration_since(Instant::now())
    }

    pub fn postpone(&mut self, pause: Duration) {
        self.not_before = Instant::now() + pause;
    }

    /// The attempt that is due, if any is.
    pub fn due(&self) -> Option<Attempt> {
        let (replaces, order) = self.orders.iter().find(|(_, order)| order.missing > 0)?;
        let market = order.taken_market.unwrap_or(self.market);
        (Instant::now() >= self.not_before).then(|| Attempt {
            replaces: replaces.clone(),
            number: order.number,
            count: order.missing,
            market,
        })
    }

    /// The token has been used with other parameters, which can only be the other market. False if that was tried too.
    pub fn note_mismatch(&mut self, attempt: &Attempt) -> bool {
        let other = if attempt.market == Market::Spot { Market::OnDemand } else { Market::Spot };
        let order = self.orders.get_mut(&attempt.replaces).filter(|_| self.may_fall_back);
        order.is_some_and(|order| order.taken_market.replace(other).is_none())
    }

    /// A reply has used up the attempt's token.
    pub fn note_reply(&mut self, attempt: &Attempt, gained: u32) {
        if let Some(order) = self.orders.get_mut(&attempt.replaces) {
            *order =
                Order { number: attempt.number + 1, missing: attempt.count.saturating_sub(gained), taken_market: None };
        }
        if gained > 0 {
            self.dry_spell = None;
        }
    }

    /// A fresh attempt gained nothing. Returns whether to go on.
    pub fn note_nothing_gained(&mut self, error: &CallError) -> bool {
        let cause = shortfall::cause(error);
        let (timer, attempts) = self.dry_spell.get_or_insert_default();
        *attempts += 1;
        let pause = doubling_pause(FIRST_PAUSE, *attempts);
        if cause == Cause::Passing {
            self.postpone(pause);
            return true;
        }
        let left = self.grace.saturating_sub(timer.extend());
        match cause {
            Cause::Refused | Cause::Denied => return false,
            _ if !left.is_zero() => self.postpone(pause.min(left)),
            _ => return self.fall_back(cause),
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Class;

    #[tokio::test(start_paused = true)]
    async fn throttling_neither_begins_the_grace_nor_restarts_it() {
        let mut orders = Orders::new(&Spec { on_demand_fallback: true, ..Spec::default() }, Duration::from_secs(4));
        let throttled = CallError::relayed(Class::Throttled, "RequestLimitExceeded", "");
        let sold_out = CallError::relayed(Class::Refused, "InsufficientInstanceCapacity", "");
        for error in [&throttled, &throttled, &sold_out, &throttled, &sold_out] {
            assert_eq!(orders.market(), Market::Spot);
            tokio::time::sleep(Duration::from_secs(2)).await;
            assert!(orders.note_nothing_gained(error));
        }
        assert_eq!(orders.market(), Market::OnDemand);
    }

    #[test]
    fn a_token_that_another_process_has_used_is_tried_once_on_the_other_market() {
        for on_demand_fallback in [false, true] {
            let mut orders = Orders::new(&Spec { count: 2, on_demand_fallback, ..Spec::default() }, Duration::ZERO);
            let first = orders.due().unwrap();
            assert_eq!(orders.note_mismatch(&first), on_demand_fallback);
            let second = orders.due().unwrap();
            assert_eq!((second.number, second.market == Market::OnDemand), (first.number, on_demand_fallback));
            assert!(!orders.note_mismatch(&second));
        }
    }
}
