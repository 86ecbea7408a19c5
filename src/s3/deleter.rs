//! Sends deletions of keys and versions, with the safest ETag check that the store takes.

use std::cell::Cell;
use std::collections::BTreeMap;

use futures::StreamExt;

use super::store::api::{
    Condition, DELETE_OBJECT, DELETE_OBJECTS, DELETE_VERSION, DELETE_VERSIONS, Deletion, HEAD_OBJECT,
};
use super::store::bucket::{Bucket, Work};
use super::store::features::may_be_about_header;
use crate::engine::{Batch, Batches, CallError, Class, Permit, Stop};
use crate::model::{Changed, Code};

const KEYS_PER_CALL: usize = 1000;
const CALLS_AT_ONCE: usize = 16;

/// How a deletion names the object that it is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EtagCheck {
    Quoted,
    /// Ceph fails every condition whose ETag has its quotes.
    Bare,
    /// The condition was refused, as every other will be if the deletion works without it.
    Plain,
    /// The condition failed, though it holds. That says nothing of any other key.
    Overruled,
}

pub struct Order<'o> {
    pub key: &'o str,
    pub version: Option<&'o str>,
    /// The only content that may go. A version's id needs none.
    pub etag: Option<&'o str>,
    pub check: EtagCheck,
    pub permit: Permit,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// It was not carried out, and can be sent at once with this check.
    Again(EtagCheck),
    Accepted,
    /// Its condition has failed, so a listing should soon show why.
    Contested,
    /// A fault that may pass. Only a look can tell whether it was carried out.
    Fault(Box<CallError>),
    Refused(Box<CallError>),
}

enum Answer {
    /// The whole call was refused, which says nothing of any one key.
    BatchRefused,
    Each(Vec<Result<(), Stop>>),
}

pub struct Deleter<'a> {
    pub bucket: &'a Bucket<'a>,
    /// Whether `DeleteObjects` is still used. On a store that refuses it, each key gets a call of its own.
    batches: Cell<bool>,
    conditions: Cell<bool>,
    /// A batch was refused, and one key goes alone to find out why.
    probing: Cell<bool>,
    /// Whether the role may read objects, as a condition needs. Asked at the first denial.
    may_read: Cell<Option<bool>>,
}

/// XML cannot carry most control characters, and a parser that trims space would name another key.
fn fits_xml(key: &str) -> bool {
    key.trim() == key && !key.contains(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'))
}

/// A store that keeps objects as files may take `a//b` or `a/../b` for another key.
pub fn is_ambiguous(relative: &str) -> bool {
    relative.split('/').any(|part| matches!(part, "" | "." | ".."))
}

impl<'a> Deleter<'a> {
    pub fn new(bucket: &'a Bucket<'a>) -> Self {
        let batches = Cell::new(true);
        let conditions = Cell::new(true);
        Self { bucket, batches, conditions, probing: Cell::default(), may_read: Cell::default() }
    }

    fn deletion(&self, order: &Order<'_>) -> Deletion {
        let condition = match (order.etag, order.check) {
            (Some(etag), EtagCheck::Quoted) if self.conditions.get() => Condition::IfEtag(etag.into()),
            // A condition that has failed once is not dropped on account of another key.
            (Some(etag), EtagCheck::Bare) => Condition::IfBareEtag(etag.into()),
            _ => Condition::Always,
        };
        Deletion { key: order.key.into(), version: order.version.map(Into::into), condition }
    }

    /// Sends each order at most once, and gives its outcome. The error is one that ends them all.
    pub async fn send(&self, orders: &[Order<'_>]) -> Result<Vec<Outcome>, Stop> {
        let mut batches = Batches::default();
        let most = if self.probing.take() { 1 } else { usize::MAX };
        for (index, order) in orders.iter().enumerate().take(most) {
            let is_batch = self.batches.get() && fits_xml(order.key);
            let limit = if is_batch { KEYS_PER_CALL } else { 1 };
            batches.add((is_batch, order.version.is_some()), limit, index, order.permit.clone());
        }
        let call = async |batch: Batch<(bool, bool), usize>| {
            let sent = Vec::from_iter(batch.members.iter().map(|&index| self.deletion(&orders[index])));
            let answer = self.call(&batch, &sent, orders).await;
            (batch.members, sent, answer)
        };
        let calls = futures::stream::iter(batches.into_vec()).map(call).buffer_unordered(CALLS_AT_ONCE);
        let mut outcomes = Vec::from_iter(orders.iter().map(|order| Outcome::Again(order.check)));
        for (members, sent, answer) in calls.collect::<Vec<_>>().await {
            let Answer::Each(results) = answer else {
                self.batches.set(false);
                self.probing.set(true);
                continue;
            };
            for ((index, sent), result) in members.into_iter().zip(&sent).zip(results) {
                outcomes[index] = match result {
                    Ok(()) => self.accepted(orders[index].check),
                    Err(Stop::Call(error)) if error.should_retry() => Outcome::Fault(error),
                    Err(Stop::Call(error)) if error.code == "ConditionalRequestConflict" => {
                        Outcome::Fault(error.not_yet())
                    }
                    Err(Stop::Call(error)) => self.refused(orders[index].check, sent, error).await?,
                    Err(stop) => return Err(stop),
                };
            }
        }
        Ok(outcomes)
    }

    async fn call(&self, batch: &Batch<(bool, bool), usize>, sent: &[Deletion], orders: &[Order<'_>]) -> Answer {
        let bucket = self.bucket;
        let permit = &batch.permit;
        let (is_batch, names_versions) = batch.key;
        if let (false, [only]) = (is_batch, sent) {
            let api = if names_versions { &DELETE_VERSION } else { &DELETE_OBJECT };
            let send = || bucket.store.delete(permit, only);
            return Answer::Each(vec![bucket.attempt(api, Work::Brief, Some(permit), send).await]);
        }
        let targets = || batch.members.iter().map(|&index| orders[index].permit.targets());
        let before = Vec::from_iter(targets().map(|own| own.first().map_or(Changed::No, |target| target.changed())));
        let api = if names_versions { &DELETE_VERSIONS } else { &DELETE_OBJECTS };
        let send = || bucket.store.delete_many(permit, sent);
        let errors: BTreeMap<_, _> = match bucket.attempt(api, Work::Brief, Some(permit), send).await {
            Ok(errors) if errors.is_empty() => return Answer::Each(vec![Ok(()); sent.len()]),
            Ok(errors) => errors.into_iter().collect(),
            Err(stop) if stop.refusal().is_some() => return Answer::BatchRefused,
            Err(stop) => return Answer::Each(vec![Err(stop); sent.len()]),
        };
        // An error under a name that was not sent may be any key's.
        let is_clear = errors.keys().all(|(key, _)| sent.iter().any(|deletion| deletion.key == *key));
        let mut results = Vec::new();
        for ((deletion, targets), changed) in sent.iter().zip(targets()).zip(before) {
            let mut of_key =
                errors.range((deletion.key.clone(), None)..).take_while(|((key, _), _)| *key == deletion.key);
            let own = of_key.find(|((_, id), _)| id.is_none() || deletion.version.is_none() || *id == deletion.version);
            let unclear = || (!is_clear).then(|| CallError::incomplete("key for one of its errors"));
            let Some(mut error) = own.map(|(_, error)| error.clone()).or_else(unclear) else {
                results.push(Ok(()));
                continue;
            };
            error.api = Some(api);
            let changed = if error.may_have_applied() { changed.max(Changed::Unknown) } else { changed };
            targets.iter().for_each(|target| target.set_changed(changed));
            results.push(Err(Stop::Call(error)));
        }
        Answer::Each(results)
    }

    fn accepted(&self, check: EtagCheck) -> Outcome {
        self.bucket.run.state.transfer.other_progress.update(|count| count + 1);
        if check == EtagCheck::Plain && self.conditions.replace(false) {
            // It may have been only the conditions that a batch was refused for.
            self.batches.set(true);
        }
        if matches!(check, EtagCheck::Plain | EtagCheck::Overruled) {
            let message = "Deletions go without conditions, which the store or this role cannot use. \
                           A key that is rewritten just after the last listing would be deleted.";
            self.bucket.run.state.warn(Code::ConditionsDropped, message);
        }
        Outcome::Accepted
    }

    async fn refused(&self, check: EtagCheck, sent: &Deletion, error: Box<CallError>) -> Result<Outcome, Stop> {
        let is_conditional = sent.condition != Condition::Always;
        let has_failed = error.status == Some(412) || error.code.replace(' ', "").contains("PreconditionFailed");
        let lacks_conditions = !self.bucket.features.has_whole_api() && may_be_about_header(&error);
        Ok(if matches!(&*error.code, "NoSuchKey" | "NoSuchVersion") && !is_conditional {
            Outcome::Accepted
        } else if is_conditional && has_failed && check == EtagCheck::Quoted {
            Outcome::Again(EtagCheck::Bare)
        } else if is_conditional
            && (has_failed || error.code == "NoSuchKey" || (check == EtagCheck::Bare && lacks_conditions))
        {
            Outcome::Contested
        } else if is_conditional
            && (lacks_conditions || (error.class() == Class::Denied && !self.may_read(&sent.key).await?))
        {
            self.probing.set(!self.batches.get());
            Outcome::Again(EtagCheck::Plain)
        } else if error.is_about_credentials() {
            return Err(error.into());
        } else {
            Outcome::Refused(error)
        })
    }

    async fn may_read(&self, key: &str) -> Result<bool, Stop> {
        if let Some(known) = self.may_read.get() {
            return Ok(known);
        }
        let bucket = self.bucket;
        let is_denied = match bucket.call(&HEAD_OBJECT, || bucket.store.head(key, false)).await {
            Ok(_) => false,
            Err(stop) => stop.refusal().ok_or_else(|| stop.clone())?.status == Some(403),
        };
        self.may_read.set(Some(!is_denied));
        Ok(!is_denied)
    }
}
