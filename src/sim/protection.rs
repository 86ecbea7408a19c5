//! `s3 put` with a customer's key, a lock, a header, tags or an ACL, against a store that may accept and drop them.

use fastrand::Rng;

use super::mirror::{SOUND, bucket, options, run};
use super::network::{Ending, Network};
use super::store::Bucket;
use crate::engine::Mode;
use crate::model::Status;
use crate::s3::{Item, Options, Request, Retention, Settings, Source, Sources};

pub fn protections() -> [Settings; 3] {
    [
        Settings { customer_key: Some("the key's MD5".into()), ..Settings::default() },
        Settings { retention: Some(Retention { mode: "GOVERNANCE".into(), until: 1 << 32 }), ..Settings::default() },
        Settings { legal_hold: Some(true), ..Settings::default() },
    ]
}

fn others() -> [Settings; 3] {
    [
        Settings { cache_control: Some("no-store".into()), ..Settings::default() },
        Settings { tags: [("team".into(), "web".into())].into(), ..Settings::default() },
        Settings { acl: Some("public-read".into()), ..Settings::default() },
    ]
}

fn check(bucket: &Bucket, ending: &Ending, drops: bool) {
    for row in ending.targets() {
        let keys = bucket.keys.borrow();
        let held = keys.get(row.id.strip_prefix("s3://bucket/").unwrap()).and_then(|key| key.current.now());
        let is_protected = held.is_some_and(|version| version.settings != Settings::default());
        assert!(row.status != Status::Confirmed || is_protected, "false success for {}", row.id);
        let code = row.error.as_ref().map_or("", |error| &error.code);
        assert!(code != "NotApplied" || drops, "false failure for {}", row.id);
    }
    bucket.land_late_writes();
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let (bucket, drops) = (bucket(&network, SOUND), network.chance(0.3));
    bucket.broken.borrow_mut().extend(drops.then(|| "protection".into()));
    let keys: Vec<_> = (0..network.pick(&[1, 3, 24])).map(|number| format!("site/{number:02}")).collect();
    // The right bytes are not enough: they must be sent again, with the protection.
    let (held, new): (Vec<_>, Vec<_>) = keys.iter().partition(|_| network.chance(0.3));
    held.into_iter().for_each(|key| bucket.hold_from_before(key, key.clone().into()));
    let items = keys.iter().map(|key| Item { key: key.clone(), source: Source::Memory(key.clone().into()) }).collect();
    let request = Request {
        bucket: "bucket".into(),
        sources: Sources::of(items),
        options: Options {
            settings: [protections(), others()].concat().swap_remove(network.up_to(5) as usize),
            on_aws: !drops,
            ..options()
        },
    };
    network.trace(|| format!("{:?}, drops: {drops}", request.options.settings));
    for _ in 0..2 {
        check(&bucket, &run(&bucket, &request, network.mode()).await, drops);
    }
    network.calm().await;
    let last = run(&bucket, &request, Mode::Apply).await;
    check(&bucket, &last, drops);
    assert_eq!(last.exit(), Some(u8::from(drops)), "the rerun did not end as it should");
    // Over the same bytes the ETag stays as it was, so there no condition stops a late copy of a write.
    assert!(drops || new.iter().all(|&key| bucket.keys.borrow()[key].versions.len() == 1), "a second version was made");
}
