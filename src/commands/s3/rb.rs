//! `s3 rb`: deletes a bucket, and waits until it is seen gone.

use super::rm::{check_account, check_count, found_nothing, survey};
use crate::aws::identity::Account;
use crate::engine::{CallError, Goal, GraceTimer, Mode, Next, Question, Run, Stop, Verdict};
use crate::model::{Changed, Code, Problem};
use crate::s3::deleter::Deleter;
use crate::s3::erase::{self, Bounds, Scope, Spent, Sweep};
use crate::s3::store::api::{DELETE_BUCKET, LIST_OBJECTS, ListRange, Store};
use crate::s3::store::bucket::Bucket;
use crate::s3::{self, BUCKET};

pub struct Request {
    pub bucket: String,
    pub force: bool,
    pub options: s3::Options,
    pub erase: erase::Options,
}

pub async fn rb(run: &Run, store: &dyn Store, account: &dyn Account, request: &Request) -> Result<(), Stop> {
    let bucket = Bucket::new(run, store, &request.bucket, &request.options)?;
    let deleter = Deleter::new(&bucket);
    let spent = Spent::default();
    let everything = Scope::Folder(String::new());
    let target = run.state.add(BUCKET, &format!("s3://{}", request.bucket), &store.region(), "delete");
    let sweep = Sweep::new(&deleter, &request.erase, &spent, &everything, target.clone());
    check_account(&bucket, account).await.inspect_err(|stop| run.give_up(&target, stop))?;
    match settle(&sweep, request).await {
        Err(stop) if stop.has_code("NoSuchBucket") && target.changed() == Changed::No => {
            found_nothing(&sweep, "There is no such bucket.")
        }
        Err(stop) if stop.has_code("NoSuchBucket") => confirm(&sweep),
        Err(stop @ Stop::Usage(_)) => return Err(stop),
        Err(stop) if target.is_open() => run.give_up(&target, &stop),
        outcome => return outcome,
    }
    Ok(())
}

fn confirm(sweep: &Sweep<'_>) {
    sweep.target.saw_effect();
    sweep.target.saw("deleted");
    sweep.target.confirm();
}

fn not_empty(what: &str, hint: &str) -> Stop {
    Problem::failed(Code::BucketNotEmpty, format!("The bucket holds {what}. Nothing was changed."), hint).into()
}

async fn settle(sweep: &Sweep<'_>, request: &Request) -> Result<(), Stop> {
    let run = sweep.bucket.run;
    let options = &request.erase;
    sweep.open().await?;
    sweep.target.saw("present");
    run.check_plan_regions(&[sweep.bucket.store.region()])?;
    if run.mode != Mode::WaitOnly {
        if !options.all_versions && sweep.has_versions().await? {
            let hint = "To delete them for good, pass --force --all-versions.";
            return Err(not_empty("versions or delete markers, or would once its objects are deleted", hint));
        } else if !request.force && sweep.has_objects().await? {
            return Err(not_empty("objects", "To delete them too, pass --force."));
        } else if request.force {
            survey(sweep, options).await?;
        }
    }
    check_count([sweep].into_iter(), options.max_delete)?;
    let question = run.asks().then(|| Question::TypeName(request.bucket.clone()));
    let bounds = sweep.bounds(&run.agree_on_plan(&Vec::from_iter(question)).await?).await?;
    bounds.permit()?;
    check_count([sweep].into_iter(), options.max_delete)?;
    if run.mode == Mode::DryRun {
        bounds.check_covers_all()?;
        sweep.target.plan();
        return Ok(());
    }
    let mut goal = Gone { sweep, bounds, force: request.force, is_accepted: false, refilled: GraceTimer::default() };
    run.converge(&mut goal).await.map(|()| confirm(sweep))
}

struct Gone<'a, 's> {
    sweep: &'s Sweep<'a>,
    bounds: Bounds,
    force: bool,
    /// From then on, a bucket that answers is a stale reply or somebody else's, and gets no write.
    is_accepted: bool,
    refilled: GraceTimer,
}

impl Gone<'_, '_> {
    fn explain(&self, error: &CallError) -> Stop {
        let name = self.sweep.bucket.name;
        let hint = match &*error.code {
            "BucketHasAccessPointsAttached" => format!(
                "Delete its access points first. This lists them: aws s3control list-access-points --account-id ACCOUNT \
                 --bucket {name}"
            ),
            "BucketNotEmpty" => {
                "Stop what writes to it. --force --all-versions also removes unfinished uploads.".into()
            }
            "AccessDenied" => {
                "Allow s3:DeleteBucket for this identity, and check the bucket's policy for a Deny.".into()
            }
            _ => return error.problem().into(),
        };
        Problem { hint, ..error.problem() }.into()
    }
}

impl Goal for Gone<'_, '_> {
    type Seen = bool;
    type Step = ();

    /// Only `NoSuchBucket` in a reply's body means gone. A denial may come from a new owner of the name.
    async fn look(&mut self) -> Result<bool, Stop> {
        let bucket = self.sweep.bucket;
        let range = ListRange { most: 1, ..ListRange::default() };
        match bucket.call(&LIST_OBJECTS, || bucket.store.list(&range)).await {
            Err(stop) if stop.has_code("NoSuchBucket") => Ok(true),
            listed => listed.map(|_| false),
        }
    }

    fn judge(&mut self, is_gone: bool) -> Result<Verdict<()>, Stop> {
        self.sweep.target.waiting_for(Some("the bucket to go".into()));
        Ok(match (is_gone, self.is_accepted) {
            (true, _) => Verdict::Done,
            (false, true) => Verdict::Wait,
            (false, false) => Verdict::Act(()),
        })
    }

    async fn act(&mut self, (): ()) -> Result<Next, Stop> {
        let bucket = self.sweep.bucket;
        let run = self.sweep.bucket.run;
        if self.force {
            self.sweep.empty(&self.bounds).await?;
        }
        let permit = self.bounds.permit()?;
        match run.write(&DELETE_BUCKET, permit, || bucket.store.delete_bucket(permit)).await {
            Ok(()) => self.is_accepted = true,
            Err(stop) if stop.has_code("NoSuchBucket") => self.is_accepted = true,
            Err(Stop::Call(error))
                if error.code == "BucketNotEmpty"
                    && self.force
                    && !self.refilled.outlasts(run.affordable(run.grace)) =>
            {
                return Err(error.not_yet().into());
            }
            Err(Stop::Call(error)) if !error.should_retry() => return Err(self.explain(&error)),
            Err(stop) => return Err(stop),
        }
        Ok(Next::Now)
    }
}
