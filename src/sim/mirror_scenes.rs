//! One scene for each rule that keeps a key or a local file, over real folders.

use std::cell::Cell;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::rc::Rc;

use tempfile::TempDir;

use super::mirror::{SOUND, bucket, holds, options, rewrite_during_uploads, run, without_logs};
use super::network::{Ending, LAG, Network, Wire};
use super::protection::protections;
use super::store::{Bucket, Client, Quirk, Traits};
use crate::commands;
use crate::engine::{Approver, Mode, Run};
use crate::s3::{Destination, Options, Overwrite, Request, Search, Settings};

struct Scene {
    bucket: Rc<Bucket>,
    home: TempDir,
    follow_symlinks: bool,
    options: Options,
}

impl Scene {
    async fn mirror(keys: &[&str]) -> Self {
        let scene = Self::moving(SOUND).await;
        keys.iter().for_each(|key| scene.bucket.hold_from_before(key, "older".into()));
        Self { options: Options { delete: true, ..options() }, ..scene }
    }

    async fn on_store(quirk: Quirk, options: Options) -> Self {
        Self {
            options: Options { on_aws: false, ..options },
            ..Self::moving(Traits { quirk: Some(quirk), ..SOUND }).await
        }
    }

    /// Lets something happen just before the call that starts so, after `skip` of them.
    fn before(&self, call: &'static str, skip: usize, action: impl Fn(&Bucket) + 'static) {
        let (bucket, mut seen) = (Rc::downgrade(&self.bucket), 0..);
        self.bucket.network.script(move |made| {
            if made.starts_with(&format!("(\"{call}")) && seen.next() == Some(skip) {
                action(&*bucket.upgrade()?);
            }
            None
        });
    }

    async fn moving(traits: Traits) -> Self {
        let (bucket, home) = (bucket(&Network::calm_one().await, traits), tempfile::tempdir().unwrap());
        let scene = Self { bucket, home, follow_symlinks: true, options: Options { remove_source: true, ..options() } };
        for (folder, file) in [("site", "site/page"), ("outside", "outside/real")] {
            fs::create_dir(scene.path(folder)).unwrap();
            fs::write(scene.path(file), "content").unwrap();
        }
        scene
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn link(&self, name: &str, to: &str) {
        symlink(self.path(to), self.path(name)).unwrap();
    }

    fn request(&self) -> Request {
        let (destination, filter) = (Destination::parse("s3://bucket/site").unwrap(), without_logs());
        let (follow_symlinks, moves) = (self.follow_symlinks, self.options.remove_source);
        let search = Search {
            destination: &destination,
            filter: &filter,
            recursive: true,
            follow_symlinks,
            moves,
            only_reads: false,
            patterns: &[],
        };
        let sources = search.find(&[self.path("site")]).unwrap();
        Request { bucket: "bucket".into(), sources, options: self.options.clone() }
    }

    async fn run(&self, mode: Mode) -> Ending {
        run(&self.bucket, &self.request(), mode).await
    }

    async fn leaves(&self, exit: u8, kept: &[&str], deleted: &[&str]) {
        assert_eq!(self.run(Mode::Apply).await.exit(), Some(exit));
        assert!(kept.iter().all(|key| holds(&self.bucket, key)), "one of {kept:?} was deleted");
        assert!(!deleted.iter().any(|key| holds(&self.bucket, key)), "one of {deleted:?} is there");
    }
}

#[tokio::test(start_paused = true)]
async fn an_unfollowed_link_keeps_its_keys() {
    let scene = Scene { follow_symlinks: false, ..Scene::mirror(&["site/media/a", "site/media.txt"]).await };
    scene.link("site/media", "outside");
    scene.leaves(0, &["site/media/a"], &["site/media.txt"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_loop_and_an_excluded_dangling_link_keep_their_keys() {
    let scene = Scene::mirror(&["site/up/a", "site/disk.log/a", "site/old"]).await;
    scene.link("site/up", "site");
    scene.link("site/disk.log", "not-mounted");
    scene.leaves(0, &["site/up/a", "site/disk.log/a"], &["site/old"]).await;
}

#[tokio::test(start_paused = true)]
async fn an_empty_source_deletes_nothing() {
    let scene = Scene::mirror(&["site/old"]).await;
    fs::remove_file(scene.path("site/page")).unwrap();
    scene.leaves(1, &["site/old"], &[]).await;
}

#[tokio::test(start_paused = true)]
async fn too_many_deletions_stop_every_write() {
    let mut scene = Scene::mirror(&["site/a", "site/b"]).await;
    scene.options.max_delete = Some(1);
    scene.leaves(1, &["site/a", "site/b"], &["site/page"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_rewrite_with_the_same_bytes_stays() {
    let scene = Scene::mirror(&["site/a", "site/b"]).await;
    rewrite_during_uploads(&scene.bucket, "site/a", "older");
    scene.leaves(0, &["site/a"], &["site/b"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_name_that_another_store_may_misread_stays() {
    let mut scene = Scene::mirror(&["site/a/../page", "site/b"]).await;
    scene.options.on_aws = false;
    scene.leaves(0, &["site/a/../page"], &["site/b"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_plan_bounds_the_deletions() {
    let scene = Scene::mirror(&["site/planned", "site/replaced"]).await;
    let plan = serde_json::to_value(scene.run(Mode::DryRun).await.report.unwrap()).unwrap();
    // The clock has not moved a second, so only its ETag tells the new object from the planned one.
    ["site/replaced", "site/unplanned"].into_iter().for_each(|key| scene.bucket.hold_from_before(key, "newer".into()));
    scene.bucket.network.approver.replace(Some(Approver::SavedPlan(Rc::new(serde_json::from_value(plan).unwrap()))));
    scene.leaves(0, &["site/page", "site/replaced", "site/unplanned"], &["site/planned"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_move_removes_a_link_and_never_what_it_leads_to() {
    let scene = Scene::moving(SOUND).await;
    scene.link("site/file", "outside/real");
    scene.link("site/folder", "outside");
    scene.link("site/twin", "site/page");
    scene.leaves(0, &["site/file", "site/folder/real", "site/page", "site/twin"], &[]).await;
    assert!(scene.path("outside/real").exists());
    let left: Vec<_> = fs::read_dir(scene.path("site")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["folder"]);
}

#[tokio::test(start_paused = true)]
async fn a_receipt_removes_no_file() {
    let scene = Scene::moving(Traits { may_get: false, may_list: false, ..SOUND }).await;
    scene.leaves(4, &["site/page"], &[]).await;
    assert!(scene.path("site/page").exists());
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_removes_no_file() {
    let scene = Scene::moving(SOUND).await;
    scene.bucket.hold_from_before("site/page", "content".into());
    assert_eq!(scene.run(Mode::DryRun).await.exit(), Some(0));
    assert!(scene.path("site/page").exists());
}

#[tokio::test(start_paused = true)]
async fn a_file_that_changes_after_it_was_sent_stays() {
    let scene = Scene::moving(SOUND).await;
    let (page, mut is_sent) = (scene.path("site/page"), false);
    scene.bucket.network.script(move |call| {
        if is_sent {
            fs::write(&page, "changed").unwrap();
        }
        is_sent |= call.starts_with("(\"put");
        None
    });
    scene.leaves(1, &["site/page"], &[]).await;
    assert!(scene.path("site/page").exists());
}

#[tokio::test(start_paused = true)]
async fn a_file_stays_if_its_object_lacks_the_protection() {
    for settings in protections() {
        let mut scene = Scene::moving(SOUND).await;
        scene.options.settings = settings;
        scene.bucket.broken.borrow_mut().insert("protection".into());
        scene.leaves(1, &["site/page"], &[]).await;
        assert!(scene.path("site/page").exists());
    }
}

#[tokio::test(start_paused = true)]
async fn as_many_deletions_as_are_allowed_go_ahead() {
    let mut scene = Scene::mirror(&["site/a", "site/b"]).await;
    scene.options.max_delete = Some(2);
    scene.leaves(0, &["site/page"], &["site/a", "site/b"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_source_that_the_store_lists_in_another_case_is_not_deleted() {
    let scene = Scene::on_store(Quirk::FoldsCase, Options { delete: true, ..options() }).await;
    fs::write(scene.path("site/LOGO"), "picture").unwrap();
    scene.bucket.hold_from_before("site/logo", "picture".into());
    scene.bucket.hold_from_before("site/old", "older".into());
    scene.leaves(0, &["site/logo", "site/page"], &["site/old"]).await;
}

#[tokio::test(start_paused = true)]
async fn two_names_that_are_one_key_both_fail_and_both_stay() {
    for twin in ["content", "other"] {
        let scene = Scene::on_store(Quirk::FoldsCase, Options { remove_source: true, ..options() }).await;
        if fs::File::create_new(scene.path("site/PAGE")).is_ok() {
            fs::write(scene.path("site/PAGE"), twin).unwrap();
            for _ in 0..2 {
                scene.leaves(1, &[], &[]).await;
                assert!(scene.path("site/PAGE").exists() && scene.path("site/page").exists());
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn keys_that_an_upload_hides_from_listings_are_really_deleted() {
    let scene = Scene::on_store(Quirk::HidesKeysUnderObjects, Options { delete: true, ..options() }).await;
    scene.bucket.hold_from_before("site/page/private", "older".into());
    scene.leaves(0, &["site/page"], &["site/page/private"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_source_that_another_deploy_deletes_or_replaces_stops_the_deletions() {
    for is_replaced in [false, true] {
        let scene = Scene::mirror(&["site/old"]).await;
        scene.before("list", 1, move |bucket| match is_replaced {
            true => bucket.rewrite("site/page", "theirs".into()),
            false => drop(bucket.keys.borrow_mut().remove("site/page")),
        });
        scene.leaves(1, &["site/old"], &[]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_key_whose_file_has_come_back_stays() {
    let scene = Scene::mirror(&["site/back", "site/old"]).await;
    let back = scene.path("site/back");
    scene.before("put", 0, move |_| fs::write(&back, "content").unwrap());
    scene.leaves(0, &["site/back"], &["site/old"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_folder_that_looks_unmounted_stops_every_write() {
    for (count, exists, exit) in [(101, true, 1), (100, true, 0), (101, false, 0)] {
        let keys: Vec<_> = (0..count).map(|number| format!("site/photos/{number}")).collect();
        let scene = Scene::mirror(&Vec::from_iter(keys.iter().map(String::as_str))).await;
        (0..60).for_each(|number| fs::write(scene.path(&format!("site/{number}")), "content").unwrap());
        if exists {
            fs::create_dir(scene.path("site/photos")).unwrap();
        }
        let (kept, gone) = if exit == 1 { ("site/photos/0", "site/page") } else { ("site/page", "site/photos/0") };
        scene.leaves(exit, &[kept], &[gone]).await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test(start_paused = true)]
async fn a_file_that_is_open_for_writing_stays() {
    let scene = Scene::moving(SOUND).await;
    let log = fs::File::options().append(true).open(scene.path("site/page")).unwrap();
    scene.leaves(1, &["site/page"], &[]).await;
    assert!(scene.path("site/page").exists());
    drop(log);
}

#[tokio::test(start_paused = true)]
async fn a_rerun_moves_what_a_crash_left_aside() {
    let scene = Scene::moving(SOUND).await;
    crate::s3::source::aside::Aside::take(&scene.path("site/page")).unwrap();
    scene.leaves(0, &["site/page"], &[]).await;
    assert_eq!(fs::read_dir(scene.path("site")).unwrap().count(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_broken_encoding_is_mended_and_all_else_is_kept() {
    let kept = Settings {
        cache_control: Some("no-cache".into()),
        tags: [("team".into(), "web".into())].into(),
        acl: Some("public-read".into()),
        ..Settings::default()
    };
    for overwrite in [Overwrite::IfDifferent, Overwrite::Never] {
        let scene = Scene { options: Options { overwrite, ..options() }, ..Scene::moving(SOUND).await };
        let broken = Settings { content_encoding: Some("gzip".into()), ..kept.clone() };
        scene.bucket.hold_with("site/page", "content".into(), broken.clone());
        scene.leaves(u8::from(overwrite == Overwrite::Never), &["site/page"], &[]).await;
        let now = scene.bucket.keys.borrow()["site/page"].current.now().unwrap().settings.clone();
        assert_eq!(now, if overwrite == Overwrite::Never { broken } else { kept.clone() });
    }
}

#[tokio::test(start_paused = true)]
async fn an_archived_object_is_not_sent_again() {
    let class = |name: &str| Settings { storage_class: Some(name.into()), ..Settings::default() };
    let scene =
        Scene { options: Options { settings: class("STANDARD_IA"), ..options() }, ..Scene::moving(SOUND).await };
    scene.bucket.hold_with("site/page", "content".into(), class("GLACIER"));
    scene.leaves(0, &["site/page"], &[]).await;
    assert!(scene.bucket.keys.borrow()["site/page"].versions.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_plan_confirms_what_has_gone_and_serves_a_rerun() {
    let scene = Scene::mirror(&["site/gone", "site/old", "site/revived"]).await;
    let plan = serde_json::to_value(scene.run(Mode::DryRun).await.report.unwrap()).unwrap();
    scene.bucket.keys.borrow_mut().remove("site/gone");
    fs::write(scene.path("site/revived"), "content").unwrap();
    scene.bucket.network.approver.replace(Some(Approver::SavedPlan(Rc::new(serde_json::from_value(plan).unwrap()))));
    let ending = scene.run(Mode::Apply).await;
    let deletions = ending.targets().iter().filter(|row| row.action == "delete");
    let states: Vec<_> = deletions.map(|row| (&*row.id, row.state.as_deref().unwrap())).collect();
    assert_eq!(states, [("s3://bucket/site/old", "deleted"), ("s3://bucket/site/gone", "absent")]);
}

#[tokio::test(start_paused = true)]
async fn a_file_stays_while_a_link_that_may_lead_to_it_is_not_uploaded() {
    let mut scene = Scene::moving(SOUND).await;
    scene.link("site/twin", "site/page");
    scene.bucket.hold_from_before("site/twin", "older".into());
    scene.options.overwrite = Overwrite::Never;
    scene.leaves(1, &["site/page"], &[]).await;
    assert!(scene.path("site/twin").exists());
}

#[tokio::test(start_paused = true)]
async fn a_failed_condition_holds_until_a_lagging_listing_shows_the_rewrite() {
    let mut scene = Scene::moving(Traits { reads_lag: true, ..SOUND }).await;
    scene.options = Options { delete: true, on_aws: false, ..options() };
    scene.bucket.hold_from_before("site/old", "older".into());
    scene.bucket.contested.borrow_mut().insert("site/old".into(), true);
    scene.bucket.network.lag_behind(2 * LAG);
    scene.leaves(0, &["site/old"], &[]).await;
}

#[tokio::test(start_paused = true)]
async fn the_listing_after_an_accepted_deletion_counts_as_progress() {
    let scene = Scene::mirror(&["site/old"]).await;
    let (request, network) = (scene.request(), &scene.bucket.network);
    let command = async |run: &Run, wire: &Wire| {
        let (state, at_last_call) = (run.state.clone(), Rc::new(Cell::new(0)));
        let noted = at_last_call.clone();
        network.script(move |_| {
            noted.set(state.transfer.activity());
            None
        });
        let outcome = commands::s3::put(run, &Client(scene.bucket.clone(), wire.clone()), wire, &request).await;
        assert!(run.state.transfer.activity() > at_last_call.get());
        outcome
    };
    assert!(network.process(Mode::Apply, command).await.succeeded());
}
