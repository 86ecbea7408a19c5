//! `s3 put` against the model of a store.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use fastrand::Rng;
use tokio::time::Instant;

use super::excuses;
use super::link::Link;
use super::network::{Ending, LAG, Network, Wire, seconds};
use super::store::{Bucket, Checksums, Client, Key, Quirk, Traits, Version};
use crate::commands;
use crate::engine::Mode;
use crate::model::{Changed, Evidence, Level, Status, TargetReport};
use crate::s3::{Item, Options, Overwrite, ReadBack, Request, Settings, Source, Sources, Stream};

const PART_SIZE: u64 = 16;

struct Scene {
    bucket: Rc<Bucket>,
    sources: BTreeMap<String, Bytes>,
    /// The keys that held other content at the start.
    occupied: Vec<String>,
    request: Request,
    began: Instant,
}

fn traits(network: &Network, on_aws: bool) -> Traits {
    use Quirk::*;

    let quirks = [
        FailsQuotedEtags,
        FailsEveryCondition,
        NoSuchKeyIfAbsent,
        HeadWithoutLength,
        OpaqueEtags,
        RefusesCrcOnComplete,
        IgnoresConditions,
        HeadWithoutEtag,
    ];
    let quirk = (!on_aws && network.chance(0.5)).then(|| network.pick(&quirks));
    Traits {
        quirk,
        checksums: if on_aws || quirk == Some(HeadWithoutEtag) {
            Checksums::Checked
        } else if quirk == Some(OpaqueEtags) {
            Checksums::Refused
        } else {
            network.pick(&[Checksums::Checked, Checksums::Ignored, Checksums::Refused])
        },
        takes_conditions: on_aws || network.chance(0.7),
        // Where a look can miss an object and no condition is kept, nothing can protect it.
        reads_lag: !on_aws && quirk != Some(IgnoresConditions) && network.chance(0.5),
        keeps_versions: network.chance(0.6),
        may_get: quirk == Some(IgnoresConditions) || network.chance(0.9),
        may_list: quirk == Some(IgnoresConditions) || network.chance(0.85),
    }
}

fn scene(network: &Rc<Network>) -> Scene {
    let (on_aws, is_new) = (network.chance(0.6), network.chance(0.1));
    let bucket = Rc::new(Bucket {
        network: network.clone(),
        traits: traits(network, on_aws),
        exists_from: if is_new { network.later(0, 20) } else { Instant::now() },
        keys: RefCell::default(),
        uploads: RefCell::default(),
        unacknowledged: RefCell::default(),
        serial: Cell::default(),
        to_damage: Cell::default(),
        contested: RefCell::default(),
        damaged: Cell::default(),
        broken: RefCell::new(network.chance(0.05).then(|| "listings".into()).into_iter().collect()),
        late: RefCell::default(),
        link: network.chance(0.05).then(|| Link::new(Duration::from_millis(500))),
    });
    let (count, is_stream) = (network.pick(&[1, 1, 1, 3, 24]), network.chance(0.3));
    let (mut sources, mut occupied, mut items) = (BTreeMap::new(), Vec::new(), Vec::new());
    for number in 0..count {
        let key = format!("site/{number:02}");
        let size = network.up_to(if count < 10 { 4 * PART_SIZE } else { PART_SIZE + 2 });
        let bytes: Bytes = (0..size).map(|_| network.up_to(200) as u8).collect();
        match network.up_to(if is_new { 0 } else { 7 }) {
            1 => bucket.hold_from_before(&key, bytes.clone()),
            2 | 3 => {
                bucket.hold_from_before(&key, vec![0xfe; network.pick(&[size.max(1), size + 1]) as usize].into());
                occupied.push(key.clone());
            }
            4 => (0..network.up_to(30))
                .for_each(|neighbour| bucket.hold_from_before(&format!("{key}/{neighbour}"), Bytes::new())),
            _ => {}
        }
        if network.chance(0.2 / count as f64) {
            bucket.contested.borrow_mut().insert(key.clone(), network.chance(0.5));
        }
        let source = if is_stream && count == 1 {
            Source::Stream(Stream::Memory(bytes.clone()))
        } else {
            Source::Memory(bytes.clone())
        };
        items.push(Item { key: key.clone(), source });
        sources.insert(key, bytes);
    }
    let settings = Settings {
        cache_control: network.chance(0.15).then(|| "no-cache".into()),
        tags: network.chance(0.1).then(|| ("team".into(), "ci".into())).into_iter().collect(),
        ..Settings::default()
    };
    let options = Options {
        settings,
        overwrite: network.pick(&[
            Overwrite::Never,
            Overwrite::Always,
            Overwrite::IfDifferent,
            Overwrite::IfDifferent,
            Overwrite::IfDifferent,
        ]),
        read_back: if network.chance(0.85) {
            ReadBack::IfAllowed
        } else {
            network.pick(&[ReadBack::Required, ReadBack::Never])
        },
        allow_empty: true,
        part_size: PART_SIZE,
        descriptors: 1024,
        on_aws,
        ..Options::default()
    };
    let request = Request { bucket: "bucket".into(), sources: Sources::of(items), options };
    Scene { bucket, sources, occupied, request, began: Instant::now() }
}

impl Scene {
    async fn run(&self, mode: Mode) -> Ending {
        let command = async |run: &_, wire: &Wire| {
            commands::s3::put(run, &Client(self.bucket.clone(), wire.clone()), wire, &self.request).await
        };
        let ending = self.bucket.network.process(mode, command).await;
        self.check(&ending);
        self.bucket.land_late_writes();
        self.check_versions(&ending);
        ending
    }

    fn keeps_conditions(&self) -> bool {
        let Traits { takes_conditions, quirk, .. } = self.bucket.traits;
        takes_conditions && !matches!(quirk, Some(Quirk::FailsEveryCondition | Quirk::NoSuchKeyIfAbsent))
    }

    /// Whether a write that lands late meets a condition that stops it.
    fn stops_late_writes(&self) -> bool {
        let is_unguarded = matches!(self.bucket.traits.quirk, Some(Quirk::IgnoresConditions | Quirk::HeadWithoutEtag));
        self.keeps_conditions() && self.can_read_everything() && !is_unguarded
    }

    /// Whether other content at a key must stay: under `--no-overwrite`, or as the only copy that a pipe would replace.
    fn must_spare(&self) -> bool {
        match self.request.options.overwrite {
            Overwrite::Never => true,
            Overwrite::IfDifferent => self.is_stream() && !self.bucket.traits.keeps_versions,
            Overwrite::Always => false,
        }
    }

    fn can_read_everything(&self) -> bool {
        self.bucket.traits.may_get && self.bucket.traits.may_list
    }

    /// Whether the store shows a checksum or an ETag that can be computed from the source.
    fn can_compare(&self, key: &str) -> bool {
        let is_in_parts = self.sources[key].len() as u64 >= PART_SIZE;
        self.bucket.traits.quirk != Some(Quirk::OpaqueEtags) || !is_in_parts
    }

    fn is_stream(&self) -> bool {
        matches!(self.request.sources.items[0].source, Source::Stream(_))
    }

    /// Checks a target that has failed, or was given up on although there was time.
    fn check_failure(&self, ending: &Ending, key: &str, stored: &Key, has_failed: bool) {
        let Options { overwrite, read_back, .. } = self.request.options;
        let traits = self.bucket.traits;
        let spares = self.must_spare();
        let lacks_settings =
            stored.current.at(self.began).is_some() && self.request.options.settings != Settings::default();
        let needs_reads = read_back == ReadBack::Required || ending.mode == Mode::WaitOnly;
        let is_true = stored.versions.iter().any(|version| version.writer.is_none())
            || (spares && (self.occupied.iter().any(|occupied| occupied == key) || !self.keeps_conditions()))
            || (overwrite == Overwrite::Never && lacks_settings)
            || (needs_reads && !self.can_read_everything())
            || (ending.mode == Mode::DryRun && ending.began < self.bucket.exists_from)
            || (self.is_stream() && traits.quirk == Some(Quirk::RefusesCrcOnComplete));
        let was_misled = stored.misled.borrow().contains(&ending.process);
        let is_held = stored.current.now().is_some();
        let has_odd_etags = traits.quirk == Some(Quirk::OpaqueEtags);
        let excuses = [
            (
                "what must be spared is an object that the role may not read",
                spares && was_misled && !self.can_read_everything(),
            ),
            ("what must be spared is an object with nothing to compare", spares && is_held && !self.can_compare(key)),
            (
                "a stream's last reply was lost, and the role may not read",
                !has_failed
                    && !traits.may_get
                    && self.is_stream()
                    && self.bucket.unacknowledged.borrow().contains(&(ending.process, key.into())),
            ),
            ("the ETag is no MD5, and the role may not read", has_odd_etags && is_held && !traits.may_get),
        ];
        let promise = if has_failed { "no false failure" } else { "nothing is given up on" };
        excuses::check(promise, key, !has_failed && !ending.had_time || is_true, &excuses);
    }

    /// Checks a write that followed an earlier one of the same source.
    fn check_repeat(&self, key: &str, stored: &Key, earlier: &[Version], repeat: &Version) {
        let writers = || earlier.iter().filter_map(|version| version.writer);
        let is_own_repeat = writers().any(|writer| Some(writer) == repeat.writer);
        let follows_rival = earlier.last().is_some_and(|version| version.writer.is_none());
        let is_needed = writers().next().is_none() || (follows_rival && !is_own_repeat);
        let was_misled = repeat.writer.is_some_and(|writer| stored.misled.borrow().contains(&writer));
        let had_the_bytes = stored.current.at(self.began).is_some_and(|first| first.bytes == repeat.bytes);
        let is_forced = self.request.options.overwrite == Overwrite::Always;
        let excuses = [
            ("--force, once in each run", is_forced && !is_own_repeat),
            ("--force in a bucket that keeps no versions", is_forced && !self.bucket.traits.keeps_versions),
            (
                "a late write over the same bytes, whose ETag stops nothing",
                repeat.is_late && (had_the_bytes || is_forced),
            ),
            ("a late write that could carry no condition", repeat.is_late && !self.stops_late_writes()),
            ("a read was denied", was_misled && !self.can_read_everything()),
            ("a read was stale, on a store other than AWS", was_misled && !self.request.options.on_aws),
            ("the object has nothing to compare", !self.can_compare(key)),
        ];
        excuses::check("exactly once", key, is_needed, &excuses);
    }

    fn check_target(&self, ending: &Ending, target: &TargetReport) {
        let (key, options) = (target.id.strip_prefix("s3://bucket/").unwrap(), &self.request.options);
        let (mut keys, source) = (self.bucket.keys.borrow_mut(), &self.sources[key]);
        let stored = keys.entry(key.into()).or_default();
        let ours = || stored.versions.iter().filter(|version| version.writer == Some(ending.process));
        assert!(ours().count() == 0 || target.changed != Changed::No, "{key} was written, and is reported unchanged");
        match (target.status, &target.evidence) {
            (Status::Confirmed, Evidence::Object(evidence)) => {
                let mut held = stored.current.since(ending.began - LAG).filter(|version| version.bytes == *source);
                let was_unseen = options.overwrite == Overwrite::Never && !self.bucket.traits.may_get;
                assert!(
                    held.any(|version| was_unseen
                        || options.settings == Settings::default()
                        || version.settings == options.settings),
                    "false success for {key}"
                );
                let may_be_receipt = options.read_back == ReadBack::Never
                    || (options.read_back == ReadBack::IfAllowed && !self.can_read_everything());
                assert!(evidence.level == Level::ReadBack || may_be_receipt, "{key} was not read back");
                let was_overwritten_at_once =
                    stored.versions.last().is_some_and(|last| last.writer.is_none() && last.at >= ending.began);
                assert!(
                    evidence.level == Level::Receipt
                        || !was_overwritten_at_once
                        || self.bucket.traits.reads_lag
                        || !self.can_read_everything(),
                    "a rival's write to {key} went unnoticed"
                );
            }
            (Status::Confirmed | Status::Kept, _) => panic!("{key} has no evidence"),
            (Status::Failed | Status::Unconfirmed, _) => {
                self.check_failure(ending, key, stored, target.status == Status::Failed)
            }
            (Status::Planned, _) => assert_eq!(ending.mode, Mode::DryRun),
        }
    }

    fn check(&self, ending: &Ending) {
        ending.targets().iter().for_each(|target| self.check_target(ending, target));
        assert!(ending.report.is_none() || ending.targets().len() == self.sources.len());
        let is_calm = self.bucket.network.roughness.get() == 0.0 && self.bucket.broken.borrow().is_empty();
        assert!(!(is_calm && ending.gave_up_on_silence), "a slow call was taken for a silent one");
    }

    fn check_versions(&self, ending: &Ending) {
        for (key, stored) in self.bucket.keys.borrow().iter().filter(|(_, stored)| !stored.versions.is_empty()) {
            let written: Vec<_> = stored.versions.iter().filter(|version| version.writer.is_some()).collect();
            assert!(
                written.iter().all(|version| Some(&version.bytes) == self.sources.get(key)),
                "{key} was given wrong bytes"
            );
            if self.must_spare() {
                let has_replaced = |pair: &[&Version]| pair[1].writer.is_some() && pair[0].bytes != pair[1].bytes;
                let all: Vec<_> = stored.current.at(self.began).into_iter().chain(&stored.versions).collect();
                let pair = all.windows(2).find(|pair| has_replaced(pair));
                let replacing = pair.map(|pair| pair[1]);
                let was_raced = pair.is_some_and(|pair| pair[0].writer.is_none() && pair[0].at == pair[1].at);
                let is_late = replacing.is_some_and(|version| version.is_late && !self.stops_late_writes());
                let was_misled =
                    replacing.and_then(|it| it.writer).is_some_and(|it| stored.misled.borrow().contains(&it));
                let excuses = [
                    ("a late write whose condition the store ignores", is_late),
                    ("a rival's write after the last look, and no conditions", was_raced && !self.keeps_conditions()),
                    ("a stale read, on a store that keeps no conditions", was_misled && !self.stops_late_writes()),
                ];
                excuses::check("what must be spared is not replaced", key, replacing.is_none(), &excuses);
            }
            for (index, version) in stored.versions.iter().enumerate() {
                if version.writer == Some(ending.process) {
                    self.check_repeat(key, stored, &stored.versions[..index], version);
                }
            }
        }
        if ending.had_time && ending.report.is_some() {
            let uploads = self.bucket.uploads.borrow();
            assert!(
                uploads.values().all(|upload| upload.process != ending.process || upload.parts.is_empty()),
                "parts were left behind"
            );
        }
    }
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let scene = scene(&network);
    network.trace(|| format!("{:?} {:?}", scene.bucket.traits, scene.request.options));
    for _ in 0..3 {
        if scene.run(network.mode()).await.succeeded() {
            break;
        }
    }
    network.calm().await;
    scene.bucket.contested.take();
    let last = scene.run(Mode::Apply).await;
    let options = &scene.request.options;
    let is_hopeless = match scene.bucket.traits.quirk {
        Some(Quirk::RefusesCrcOnComplete) => scene.is_stream(),
        Some(Quirk::OpaqueEtags) => !scene.can_read_everything(),
        _ => false,
    };
    if !is_hopeless && !scene.must_spare() && (options.read_back != ReadBack::Required || scene.can_read_everything()) {
        assert!(last.succeeded(), "the rerun did not finish");
        let keys = scene.bucket.keys.borrow();
        assert!(
            scene.sources.iter().all(|(key, bytes)| keys[key].current.now().unwrap().bytes == *bytes),
            "the rerun left other content"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn parts_that_are_damaged_on_the_way_to_a_store_that_ignores_checksums_are_sent_again() {
    let network = Network::calm_one().await;
    for damaged in 0..16 {
        let mut scene = scene(&network);
        let traits = Traits {
            checksums: Checksums::Ignored,
            may_get: true,
            may_list: damaged % 2 == 0,
            keeps_versions: true,
            ..traits(&network, true)
        };
        let bucket = Rc::get_mut(&mut scene.bucket).unwrap();
        (bucket.traits, bucket.to_damage, bucket.contested) = (traits, Cell::new(damaged % 4), RefCell::default());
        scene.request.options = Options {
            settings: Settings::default(),
            overwrite: Overwrite::IfDifferent,
            read_back: ReadBack::IfAllowed,
            on_aws: false,
            ..scene.request.options
        };
        assert!(scene.run(Mode::Apply).await.succeeded());
    }
}

#[tokio::test(start_paused = true)]
async fn no_number_of_failing_keys_holds_up_the_rest() {
    let network = Network::calm_one().await;
    let mut scene = scene(&network);
    let bucket = Rc::get_mut(&mut scene.bucket).unwrap();
    let keys = || (0..1500).map(|number| format!("key/{number:04}"));
    bucket.traits = Traits { may_get: true, may_list: true, ..traits(&network, true) };
    (bucket.broken, bucket.link, bucket.exists_from) =
        (RefCell::new(keys().take(1490).collect()), None, Instant::now());
    scene.request.sources.items = keys().map(|key| Item { key, source: Source::Memory("x".into()) }).collect();
    scene.request.options = Options { part_size: PART_SIZE, descriptors: 1024, on_aws: true, ..Options::default() };
    let command = async |run: &_, wire: &Wire| {
        commands::s3::put(run, &Client(scene.bucket.clone(), wire.clone()), wire, &scene.request).await
    };
    drop(tokio::time::timeout(seconds(30), network.process(Mode::Apply, command)).await);
    assert!(keys().skip(1490).all(|key| scene.bucket.keys.borrow().contains_key(&key)));
}
