//! Decides which calls a rule acts on.

use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::call::Call;
use crate::effect::Effect;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    effect: Effect,
    /// Globs over `Action` and `service:Action`. None means every call.
    #[serde(default)]
    actions: Vec<String>,
    contains: Option<String>,
    /// A header that the call must have, as `name` or `name: part of its value`.
    header: Option<String>,
    /// Lets the server carry the call out before the effect strikes.
    #[serde(default)]
    applied: bool,
    #[serde(default)]
    skip: usize,
    times: Option<usize>,
    /// Counted from the rule's first hit.
    seconds: Option<f64>,
    probability: Option<f64>,
    #[serde(default)]
    seed: u64,
    /// Sleeps until the rule with this id has had a hit.
    after: Option<usize>,
}

/// A rule's hit on one call.
pub struct Hit {
    pub rule: usize,
    pub effect: Effect,
    pub applied: bool,
    pub released: CancellationToken,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub hits: usize,
    /// Calls that have reached a `hold`, and wait there until it is released.
    pub held: usize,
}

struct Rule {
    spec: Spec,
    actions: GlobSet,
    random: fastrand::Rng,
    released: CancellationToken,
    counts: Counts,
    matches: usize,
    first_hit_at: Option<f64>,
    /// For a quota: the tokens that were missing at a time, and that time.
    spent: (f64, f64),
}

#[derive(Default)]
pub struct Rules(Vec<Rule>);

impl Rules {
    pub fn add(&mut self, spec: Spec) -> Result<usize, globset::Error> {
        let mut actions = GlobSetBuilder::new();
        for action in &spec.actions {
            actions.add(Glob::new(action)?);
        }
        self.0.push(Rule {
            actions: actions.build()?,
            random: fastrand::Rng::with_seed(spec.seed),
            released: CancellationToken::new(),
            counts: Counts::default(),
            matches: 0,
            first_hit_at: None,
            spent: (0.0, 0.0),
            spec,
        });
        Ok(self.0.len() - 1)
    }

    pub fn counts(&mut self, id: usize) -> Option<&mut Counts> {
        self.0.get_mut(id).map(|rule| &mut rule.counts)
    }

    /// Ends a rule, and lets go of the calls that it holds.
    pub fn release(&self, id: usize) -> Option<()> {
        self.0.get(id).map(|rule| rule.released.cancel())
    }

    pub fn release_all(&self) {
        self.0.iter().for_each(|rule| rule.released.cancel());
    }

    /// The rules that act on `call`, oldest first, up to the first that settles its outcome.
    pub fn hits(&mut self, call: &Call) -> Vec<Hit> {
        let had_hit: Vec<bool> = self.0.iter().map(|rule| rule.counts.hits > 0).collect();
        let mut hits = Vec::new();
        for (id, rule) in self.0.iter_mut().enumerate() {
            let is_awake = rule.spec.after.is_none_or(|other| had_hit.get(other) == Some(&true));
            if !(is_awake && rule.is_live(call.at) && rule.selects(call) && rule.fires(call.at)) {
                continue;
            }
            let (effect, applied) = (rule.spec.effect.clone(), rule.spec.applied);
            hits.push(Hit { rule: id, effect, applied, released: rule.released.clone() });
            if rule.spec.effect.is_final(call) {
                break;
            }
        }
        hits
    }
}

impl Rule {
    fn is_live(&self, now: f64) -> bool {
        let ends_at = self.first_hit_at.zip(self.spec.seconds).map(|(first, seconds)| first + seconds);
        !self.released.is_cancelled()
            && self.spec.times.is_none_or(|times| self.counts.hits < times)
            && ends_at.is_none_or(|end| now < end)
    }

    fn selects(&self, call: &Call) -> bool {
        let is_named = self.actions.is_empty()
            || self.actions.is_match(&call.action)
            || self.actions.is_match(format!("{}:{}", call.service, call.action));
        let has_header = |wanted: &str| {
            let (name, part) = wanted.split_once(": ").unwrap_or((wanted, ""));
            call.headers.get(name).is_some_and(|value| value.contains(part))
        };
        is_named
            && self.spec.contains.as_deref().is_none_or(|text| call.contains(text))
            && self.spec.header.as_deref().is_none_or(has_header)
    }

    fn fires(&mut self, now: f64) -> bool {
        self.matches += 1;
        let is_spared = self.matches <= self.spec.skip
            || self.spec.probability.is_some_and(|probability| self.random.f64() >= probability)
            || self.takes_token(now);
        if !is_spared {
            self.counts.hits += 1;
            self.first_hit_at.get_or_insert(now);
        }
        !is_spared
    }

    fn takes_token(&mut self, now: f64) -> bool {
        let Effect::Quota { burst, per_second } = self.spec.effect else {
            return false;
        };
        let (missing, since) = self.spent;
        let missing = (missing - (now - since) * per_second).max(0.0) + 1.0;
        if missing <= burst {
            self.spent = (missing, now);
        }
        missing <= burst
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Which rule answers each call, given as its action and its time.
    fn answers(specs: &[Value], calls: &[(&str, f64)]) -> Vec<Option<usize>> {
        let mut rules = Rules::default();
        for spec in specs {
            rules.add(serde_json::from_value(spec.clone()).unwrap()).unwrap();
        }
        let calls = calls.iter().map(|&(action, at)| Call { action: action.into(), at, ..Call::default() });
        calls.map(|call| rules.hits(&call).last().map(|hit| hit.rule)).collect()
    }

    #[test]
    fn skip_and_times_count_only_the_selected_calls() {
        let rule = json!({"effect": {"kind": "reset"}, "actions": ["Put*"], "skip": 1, "times": 1});
        let calls = [("Get", 0.0), ("PutA", 0.0), ("PutB", 0.0), ("PutC", 0.0)];
        assert_eq!(answers(&[rule], &calls), [None, None, Some(0), None]);
    }

    #[test]
    fn an_outage_starts_after_another_rule_and_ends_on_time() {
        let write = json!({"effect": {"kind": "watch"}, "actions": ["Put"]});
        let outage = json!({"effect": {"kind": "reset"}, "after": 0, "seconds": 2});
        let calls = [("Get", 0.0), ("Put", 1.0), ("Get", 5.0), ("Get", 6.9), ("Get", 7.0)];
        assert_eq!(answers(&[write, outage], &calls), [None, Some(0), Some(1), Some(1), None]);
    }

    #[test]
    fn a_quota_allows_its_burst_and_then_its_rate() {
        let quota = json!({"effect": {"kind": "quota", "burst": 2, "per_second": 0.5}});
        let calls = [("A", 0.0), ("A", 0.0), ("A", 1.0), ("A", 2.0), ("A", 2.0)];
        assert_eq!(answers(&[quota], &calls), [None, None, Some(0), None, Some(0)]);
    }
}
