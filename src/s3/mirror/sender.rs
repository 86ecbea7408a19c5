//! Sends deletions, in the safest form that the store takes.

use std::collections::BTreeMap;

use futures::StreamExt;
use tokio::time::Instant;

use super::stale::{Form, Stage, Stale};
use crate::engine::{Batches, CallError, Class, Part, Stop};
use crate::model::Changed;
use crate::s3::store::api::{Condition, DELETE_OBJECT, DELETE_OBJECTS, Deletion, HEAD_OBJECT};
use crate::s3::store::bucket::{Bucket, Work};
use crate::s3::store::features::may_be_about_header;

const KEYS_PER_CALL: usize = 1000;
const CALLS_AT_ONCE: usize = 16;

pub type Keys = BTreeMap<String, Stale>;

enum Answer {
    /// The whole call was refused, which says nothing of any one key.
    BatchRefused,
    Each(Vec<Result<(), Stop>>),
}

pub struct Sender<'a> {
    bucket: &'a Bucket<'a>,
    part: Part,
    batches: bool,
    conditions: bool,
    /// A batch was refused, and one key goes alone to find out why.
    probing: bool,
    /// Whether the role may read objects, as a condition needs. Asked at the first denial.
    may_read: Option<bool>,
}

/// XML cannot carry most control characters, and a parser that trims space would name another key.
fn fits_xml(key: &str) -> bool {
    key.trim() == key && !key.contains(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'))
}

impl<'a> Sender<'a> {
    pub fn new(bucket: &'a Bucket<'a>, part: Part) -> Self {
        Self { bucket, part, batches: true, conditions: true, probing: false, may_read: None }
    }

    /// Sends each deletion at most once. The error is a fault that may pass, or one that ends them all.
    pub async fn send(&mut self, keys: &mut Keys, mut due: Vec<String>) -> Result<(), Stop> {
        if std::mem::take(&mut self.probing) {
            due.truncate(1);
        }
        let (mut batched, mut alone) = (Vec::new(), Vec::new());
        for key in due {
            let Some(stale) = keys.get(&key) else { continue };
            // A condition that has failed once is not dropped on account of another key.
            let is_conditional = self.conditions || stale.form == Form::Bare;
            let condition = if is_conditional { stale.condition() } else { Condition::Always };
            let list = if self.batches && fits_xml(&key) { &mut batched } else { &mut alone };
            list.push(Deletion { key, condition });
        }
        let calls =
            batched.chunks(KEYS_PER_CALL).map(|call| (call, true)).chain(alone.chunks(1).map(|call| (call, false)));
        let answers: Vec<_> = {
            let (sender, keys) = (&*self, &*keys);
            futures::stream::iter(calls)
                .map(|(call, is_batch)| async move { (call, sender.call(keys, call, is_batch).await) })
                .buffer_unordered(CALLS_AT_ONCE)
                .collect()
                .await
        };
        let mut outcome = Ok(());
        for (call, answer) in answers {
            let Answer::Each(results) = answer? else {
                (self.batches, self.probing) = (false, true);
                continue;
            };
            for (deletion, result) in call.iter().zip(results) {
                let Some(stale) = keys.get_mut(&deletion.key) else { continue };
                match result {
                    Ok(()) => self.note_accepted(stale),
                    Err(Stop::Call(error)) if error.should_retry() => outcome = Err(Stop::Call(error)),
                    Err(Stop::Call(error)) if error.code == "ConditionalRequestConflict" => {
                        outcome = Err(Stop::Call(error.not_yet()));
                    }
                    Err(Stop::Call(error)) => self.note_refused(stale, deletion, error).await?,
                    Err(stop) => return Err(stop),
                }
            }
        }
        outcome
    }

    async fn call(&self, keys: &Keys, call: &[Deletion], is_batch: bool) -> Result<Answer, Stop> {
        let bucket = self.bucket;
        let mut joint = Batches::default();
        let mut before = Vec::new();
        for deletion in call {
            let stale = keys.get(&deletion.key).ok_or_else(crate::model::not_in_plan)?;
            let own = self.part.permit(&stale.target, stale.first.as_ref().and_then(|first| first.modified))?;
            joint.add((), usize::MAX, (), own);
            before.push((&stale.target, stale.target.changed()));
        }
        let permit = joint.into_vec().pop().map(|batch| batch.permit);
        let (Some(permit), Some(first)) = (&permit, call.first()) else { return Ok(Answer::Each(Vec::new())) };
        if !is_batch {
            let send = || bucket.store.delete(permit, first);
            return Ok(Answer::Each(vec![bucket.attempt(&DELETE_OBJECT, Work::Brief, Some(permit), send).await]));
        }
        let send = || bucket.store.delete_many(permit, call);
        let errors: BTreeMap<_, _> = match bucket.attempt(&DELETE_OBJECTS, Work::Brief, Some(permit), send).await {
            Ok(errors) => errors.into_iter().collect(),
            Err(stop) if stop.refusal().is_some() => return Ok(Answer::BatchRefused),
            Err(stop) => return Ok(Answer::Each(vec![Err(stop); call.len()])),
        };
        // An error under a name that was not sent may be any key's.
        let is_clear = call.iter().filter(|deletion| errors.contains_key(&deletion.key)).count() == errors.len();
        let mut results = Vec::new();
        for (deletion, (target, changed)) in call.iter().zip(before) {
            let unclear = || (!is_clear).then(|| CallError::incomplete("key for one of its errors"));
            let Some(mut error) = errors.get(&deletion.key).cloned().or_else(unclear) else {
                results.push(Ok(()));
                continue;
            };
            error.api = Some(&DELETE_OBJECTS);
            target.set_changed(if error.may_have_applied() { changed.max(Changed::Unknown) } else { changed });
            results.push(Err(Stop::Call(error)));
        }
        Ok(Answer::Each(results))
    }

    fn note_accepted(&mut self, stale: &mut Stale) {
        stale.stage = Stage::Accepted;
        self.bucket.run.state.transfer.other_progress.update(|count| count + 1);
        if stale.form == Form::Plain && self.conditions {
            // It may have been only the conditions that a batch was refused for.
            (self.conditions, self.batches) = (false, true);
        }
        if matches!(stale.form, Form::Plain | Form::Overruled) {
            let message = "Deletions go without conditions, which the store or this role cannot use. \
                           A key that is rewritten just after the last listing would be deleted.";
            self.bucket.run.state.warn("ConditionsDropped", message);
        }
    }

    async fn note_refused(&mut self, stale: &mut Stale, sent: &Deletion, error: Box<CallError>) -> Result<(), Stop> {
        let (on_aws, is_conditional) = (self.bucket.options.on_aws, sent.condition != Condition::Always);
        let has_failed = error.status == Some(412) || error.code.replace(' ', "").contains("PreconditionFailed");
        let lacks_conditions = !on_aws && may_be_about_header(&error);
        if error.code == "NoSuchKey" && !is_conditional {
            stale.stage = Stage::Accepted;
        } else if is_conditional && has_failed && stale.form == Form::Quoted {
            stale.form = Form::Bare;
        } else if is_conditional
            && (has_failed || error.code == "NoSuchKey" || (stale.form == Form::Bare && lacks_conditions))
        {
            stale.stage = Stage::Contested(Instant::now());
        } else if is_conditional
            && (lacks_conditions || (error.class() == Class::Denied && !self.may_read(&sent.key).await?))
        {
            (stale.form, self.probing) = (Form::Plain, !self.batches);
        } else if error.is_about_credentials() {
            return Err(error.into());
        } else {
            self.bucket.run.give_up(&stale.target, &Stop::Call(error));
        }
        Ok(())
    }

    async fn may_read(&mut self, key: &str) -> Result<bool, Stop> {
        if let Some(known) = self.may_read {
            return Ok(known);
        }
        let bucket = self.bucket;
        let is_denied = match bucket.call(&HEAD_OBJECT, || bucket.store.head(key, false)).await {
            Ok(_) => false,
            Err(stop) => stop.refusal().ok_or_else(|| stop.clone())?.status == Some(403),
        };
        self.may_read = Some(!is_denied);
        Ok(!is_denied)
    }
}
