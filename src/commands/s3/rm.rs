//! `s3 rm`: deletes keys and folders, and sees each gone.

use futures::{StreamExt, TryStreamExt};

use crate::aws::identity::{self, Account};
use crate::engine::{Mode, Question, Run, Stop};
use crate::model::text::counted;
use crate::model::{Billing, Changed, Code, Problem, Remnant};
use crate::s3::deleter::Deleter;
use crate::s3::erase::{self, Bounds, Scope, Spent, Sweep};
use crate::s3::store::api::Store;
use crate::s3::store::bucket::Bucket;
use crate::s3::{self, OBJECT, PREFIX};

const KEYS_AT_ONCE: usize = 32;
/// Each holds a few pages.
const FOLDERS_AT_ONCE: usize = 4;

pub struct Request {
    /// Each bucket, with scopes that do not overlap.
    pub buckets: Vec<(String, Vec<Scope>)>,
    pub options: s3::Options,
    pub erase: erase::Options,
}

/// A plan and a prompt name their account, which only AWS is sure to have.
pub async fn check_account(bucket: &Bucket<'_>, account: &dyn Account) -> Result<(), Stop> {
    let run = bucket.run;
    if bucket.features.has_accounts() && run.shows_plan() {
        identity::learn(run, account, "S3").await
    } else {
        identity::check_if_named(run, account).await
    }
}

/// Counts what would go, unless nothing would rest on that.
pub async fn survey(sweep: &Sweep<'_>, options: &erase::Options) -> Result<(), Stop> {
    let run = sweep.bucket.run;
    let is_plan = run.shows_plan();
    let has_checks = options.max_delete.is_some() || !options.filter.0.is_empty();
    if is_plan || (has_checks && run.mode == Mode::Apply && run.saved_plan().is_none()) {
        sweep.survey(is_plan).await?;
    }
    Ok(())
}

pub fn check_count<'a>(sweeps: impl Iterator<Item = &'a Sweep<'a>> + Clone, most: Option<u64>) -> Result<(), Problem> {
    let count: u64 = sweeps.clone().map(Sweep::deletions).sum();
    let Some(most) = most.filter(|most| count > *most) else { return Ok(()) };
    sweeps.for_each(|sweep| sweep.target.keep("there are more deletions than --max-delete allows"));
    let message = format!("{count} keys or versions would go, and --max-delete allows {most}. Nothing was changed.");
    Err(Problem::failed(
        Code::TooManyDeletions,
        message,
        format!("Check the URL. To delete them, pass --max-delete {count}."),
    ))
}

/// `stores` are those of the request's buckets.
pub async fn rm(run: &Run, stores: &[&dyn Store], account: &dyn Account, request: &Request) -> Result<(), Stop> {
    let options = &request.erase;
    let buckets =
        stores.iter().zip(&request.buckets).map(|(store, (name, _))| Bucket::new(run, *store, name, &request.options));
    let buckets = buckets.collect::<Result<Vec<_>, _>>()?;
    let deleters = Vec::from_iter(buckets.iter().map(Deleter::new));
    let spent = Spent::default();
    let mut sweeps = Vec::new();
    for (deleter, (_, scopes)) in deleters.iter().zip(&request.buckets) {
        for scope in scopes {
            let bucket = deleter.bucket;
            let kind = if matches!(scope, Scope::Key(_)) { OBJECT } else { PREFIX };
            let target = run.state.add(kind, &bucket.url(scope.name()), &bucket.store.region(), "delete");
            sweeps.push(Sweep::new(deleter, options, &spent, scope, target));
        }
    }
    let outcome = settle(run, account, request, &sweeps).await;
    for sweep in &sweeps {
        if let (Err(stop), true) = (&outcome, sweep.target.is_open()) {
            run.give_up(&sweep.target, stop);
        }
        let has_deleted = sweep.target.changed() != Changed::No || (run.mode == Mode::DryRun && sweep.deletions() > 0);
        if (has_deleted || sweep.has_old_versions.get()) && sweep.leaves_versions() {
            let remnant = sweep.target.read(|row| Remnant {
                kind: row.kind,
                id: row.id.clone(),
                region: row.region.to_string(),
                billing: Some(Billing::Storage),
                hint: sweep.versions_hint(),
            });
            run.state.remains.borrow_mut().get_or_insert_default().extend(remnant);
        }
    }
    outcome
}

async fn settle(run: &Run, account: &dyn Account, request: &Request, sweeps: &[Sweep<'_>]) -> Result<(), Stop> {
    let options = &request.erase;
    if let Some(first) = sweeps.first() {
        check_account(first.bucket, account).await?;
    }
    let open = || sweeps.iter().filter(|sweep| sweep.target.is_open());
    let has_folders = sweeps.iter().any(|sweep| matches!(sweep.scope, Scope::Folder(_)));
    let at_once = if has_folders { FOLDERS_AT_ONCE } else { KEYS_AT_ONCE };
    // One scope's failure is its own, but wrong usage ends the run.
    let own = |sweep: &Sweep<'_>, stop: Stop| {
        match stop {
            Stop::Usage(_) | Stop::Deadline => return Err(stop),
            _ if stop.has_code("NoSuchBucket") && options.missing_ok => {
                found_nothing(sweep, "There is no such bucket.")
            }
            _ if stop.has_code("NoSuchBucket") => {
                let hint = "Check the bucket's name. If it may be gone already, pass --missing-ok.".into();
                sweep.target.fail(Problem { hint, ..sweep.bucket.missing() });
            }
            _ => run.give_up(&sweep.target, &stop),
        }
        Ok(())
    };
    let look = async |sweep: &Sweep<'_>| {
        sweep.open().await?;
        if sweep.may_be_suspended() {
            let message = format!(
                "Versioning of {} is or may be suspended, so an object that was written without it is deleted for good.",
                sweep.bucket.name
            );
            run.state.warn(Code::VersioningSuspended, message);
        }
        survey(sweep, options).await?;
        match sweep.deletions() {
            0 if run.shows_plan() => conclude(sweep, false, options).await,
            _ => Ok(()),
        }
    };
    let looks = futures::stream::iter(sweeps).map(Ok);
    looks.try_for_each_concurrent(at_once, async |sweep| look(sweep).await.or_else(|stop| own(sweep, stop))).await?;
    run.check_plan_regions(&Vec::from_iter(sweeps.iter().map(|sweep| sweep.bucket.store.region())))?;
    check_count(open(), options.max_delete)?;
    let count = open().map(Sweep::deletions).sum::<u64>() as usize;
    let what = if options.all_versions {
        format!("Delete for good {}", counted(count, "version, marker or upload", "versions, markers and uploads"))
    } else {
        format!("Delete {}", counted(count, "object", "objects"))
    };
    let consent =
        run.agree_on_plan(&Vec::from_iter((count > 0 && run.asks()).then_some(Question::YesOrNo(what)))).await?;
    let mut agreed: Vec<(&Sweep<'_>, Bounds)> = Vec::new();
    for sweep in open() {
        match sweep.bounds(&consent).await {
            Ok(bounds) => agreed.push((sweep, bounds)),
            Err(stop) => own(sweep, stop)?,
        }
    }
    check_count(open(), options.max_delete)?;
    let empty = async |sweep: &Sweep<'_>, bounds: &Bounds| {
        if run.mode == Mode::DryRun {
            bounds.permit()?;
            bounds.check_covers_all()?;
            sweep.target.plan();
            return Ok(());
        }
        conclude(sweep, sweep.empty(bounds).await?, options).await
    };
    let each =
        async |(sweep, bounds): &(&Sweep<'_>, Bounds)| empty(sweep, bounds).await.or_else(|stop| own(sweep, stop));
    futures::stream::iter(&agreed).map(Ok).try_for_each_concurrent(at_once, each).await
}

pub fn found_nothing(sweep: &Sweep<'_>, message: &str) {
    sweep.target.warn(Code::NothingFound, message);
    sweep.target.saw("absent");
    sweep.target.confirm();
}

async fn conclude(sweep: &Sweep<'_>, has_found: bool, options: &erase::Options) -> Result<(), Stop> {
    sweep.check_nothing_is_hidden().await?;
    if has_found {
        sweep.target.saw(if sweep.target.changed() == Changed::Yes { "deleted" } else { "absent" });
        sweep.target.confirm();
    } else if sweep.names_folder().await? && !options.missing_ok {
        let message = "There is no such key, but there are keys under it as a folder.";
        return Err(Problem::failed(Code::KeyIsFolder, message, "To delete those, pass --recursive.").into());
    } else {
        sweep.look_for_old_versions().await?;
        // A version of the key, or a plan that has counted it, shows that its name is literal.
        if !options.missing_ok && !sweep.has_old_versions.get() && sweep.bucket.run.saved_plan().is_none() {
            check_is_literal(sweep).await?;
        }
        found_nothing(sweep, "There was nothing to delete.");
    }
    Ok(())
}

/// For a name that no key has. Other tools read a wildcard or a version's ID in it.
async fn check_is_literal(sweep: &Sweep<'_>) -> Result<(), Stop> {
    let meanings = [
        ("?versionId=", "To delete every version of the key, name it alone and pass --all-versions."),
        ("*", "To delete by pattern, name the folder and pass --recursive --exclude '*' --include PATTERN."),
    ];
    for (mark, hint) in meanings {
        if sweep.has_keys_before(mark).await? {
            let message = format!("There is no such key: {mark} is taken as part of its name. Nothing was deleted.");
            let hint = format!("{hint} If that is its name, and it may be gone, pass --missing-ok.");
            return Err(Problem::failed(Code::KeyTakenLiterally, message, hint).into());
        }
    }
    Ok(())
}
