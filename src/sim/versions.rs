//! A model of a bucket on AWS with all its versions, for the commands that only read and delete.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::StreamExt;
use tokio::time::Instant;

use super::network::{Network, REGION, Wire, page, refusal};
use crate::engine::{CallResult, Page, Permit};
use crate::model::Tags;
use crate::s3::Settings;
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::source::payload::Payload;
use crate::s3::store::api::{
    Condition, Deletion, Detail, Entry, EntryKind, EntryPage, Get, Integrity, KeyError, ListRange, Marker, NewObject,
    ObjectRef, Part, Reading, Receipt, Store, Stored, UploadRef, Versioning,
};

/// Small, so that a key's versions often span two pages.
const PAGE: usize = 7;

/// The best that an object offers to compare its bytes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Digests {
    Crc,
    Md5,
    Nothing,
}

#[derive(Clone, Copy, Debug)]
pub enum Lock {
    RetainedUntil(Instant),
    LegalHold,
}

#[derive(Clone)]
pub struct Item {
    pub entry: Entry,
    /// As they were written, and as the object's digests describe them.
    pub bytes: Bytes,
    /// True if the store has damaged the bytes since.
    pub is_damaged: bool,
    pub at: Instant,
    pub lock: Option<Lock>,
}

impl Item {
    /// The bytes that a GET reads.
    pub fn stored(&self) -> Bytes {
        if !self.is_damaged {
            return self.bytes.clone();
        }
        let mut bytes = self.bytes.to_vec();
        *bytes.last_mut().unwrap() ^= 0x40;
        Bytes::from(bytes)
    }

    pub fn is_locked(&self) -> bool {
        match self.lock {
            Some(Lock::RetainedUntil(end)) => Instant::now() < end,
            Some(Lock::LegalHold) => true,
            None => false,
        }
    }
}

/// By key and id, which puts a key's newest first.
type Items = RefCell<BTreeMap<String, Item>>;

pub struct History {
    pub network: Rc<Network>,
    keeps_versions: bool,
    digests: Digests,
    pub exists: Cell<bool>,
    pub versions: Items,
    pub uploads: Items,
    /// What each deletion took from view, and whether it named an id.
    pub removed: RefCell<Vec<(Item, bool)>>,
    /// How many more bodies may be damaged on the way.
    pub to_damage: Cell<u64>,
    next_id: Cell<u32>,
}

impl History {
    pub fn new(network: &Rc<Network>, keeps_versions: bool, digests: Digests) -> Rc<Self> {
        Rc::new(Self {
            network: network.clone(),
            keeps_versions,
            digests,
            exists: Cell::new(true),
            versions: RefCell::default(),
            uploads: RefCell::default(),
            removed: RefCell::default(),
            to_damage: Cell::default(),
            next_id: Cell::new(u32::MAX),
        })
    }

    pub fn add(&self, key: &str, kind: EntryKind, bytes: Bytes, seconds_ago: i64) {
        let id = self.next_id.replace(self.next_id.get() - 1).to_string();
        let mut items = if kind == EntryKind::Upload { self.uploads.borrow_mut() } else { self.versions.borrow_mut() };
        if !self.keeps_versions && kind != EntryKind::Upload {
            items.retain(|_, item| item.entry.key != key);
        }
        let etag = match self.digests {
            Digests::Md5 => hex::encode(digest::of(Algorithm::Md5, &bytes)),
            _ => format!("opaque{id}"),
        };
        let entry = Entry {
            key: key.into(),
            kind,
            id: Some(id.clone()),
            is_latest: false,
            size: bytes.len() as u64,
            etag: (kind == EntryKind::Object).then_some(etag),
            modified: Some(self.network.stamp(seconds_ago)),
        };
        if self.exists.get() {
            items.insert(
                format!("{key}\0{id}"),
                Item { entry, bytes, is_damaged: false, at: Instant::now(), lock: None },
            );
        }
    }

    /// Damages the key's stored bytes, if it has any. Its ETag and its checksum stay.
    pub fn damage(&self, key: &str) {
        for item in self.versions.borrow_mut().values_mut().filter(|item| item.entry.key == key) {
            item.is_damaged = !item.bytes.is_empty();
        }
    }

    /// Somebody else writes the key, after so many more calls.
    pub fn write_after(self: &Rc<Self>, calls: u64, key: &'static str, bytes: Bytes) {
        let (weak, mut seen) = (Rc::downgrade(self), 0..);
        self.network.script(move |_| {
            if seen.next() == Some(calls) {
                weak.upgrade()?.add(key, EntryKind::Object, bytes.clone(), 0);
            }
            None
        });
    }

    fn latest(&self, key: &str) -> Option<Item> {
        self.versions.borrow().values().find(|item| item.entry.key == key).cloned()
    }

    pub fn current(&self, key: &str) -> Option<Item> {
        self.latest(key).filter(|item| item.entry.kind == EntryKind::Object)
    }

    pub fn is_latest(&self, item: &Item) -> bool {
        self.latest(&item.entry.key).is_some_and(|latest| latest.entry.id == item.entry.id)
    }

    pub fn is_current(&self, item: &Item) -> bool {
        item.entry.kind == EntryKind::Object && self.is_latest(item)
    }

    /// As a HEAD or a GET shows it. A range's reply has no checksum.
    fn shown(&self, item: &Item, is_whole: bool) -> Stored {
        let crc = (is_whole && self.digests == Digests::Crc)
            .then(|| (Algorithm::Crc64Nvme, digest::of(Algorithm::Crc64Nvme, &item.bytes)));
        Stored {
            detail: Some(Box::new(Detail { checksums: Vec::from_iter(crc), ..Detail::default() })),
            ..listed(item)
        }
    }

    fn entries(&self, items: &Items, prefix: &str, after: Option<&Marker>) -> EntryPage {
        let items = items.borrow();
        let entries = items
            .iter()
            .filter(|(_, item)| item.entry.key.starts_with(prefix))
            .map(|(name, item)| (name.clone(), Entry { is_latest: self.is_latest(item), ..item.entry.clone() }));
        let found = page(entries, after.map(|(token, _)| token.as_str()), PAGE);
        EntryPage { entries: found.items, next: found.next.map(|token| (token, None)) }
    }

    fn delete(&self, Deletion { key, version, condition }: &Deletion) -> CallResult<()> {
        if let Some(id) = version {
            let name = format!("{key}\0{id}");
            if self.versions.borrow().get(&name).is_some_and(Item::is_locked) {
                return refusal(403, "AccessDenied", "Access Denied because object protected by object lock.");
            }
            let before = self.latest(key).map(|item| item.entry.id);
            let removed = self.versions.borrow_mut().remove(&name);
            let after = self.latest(key).map(|item| item.entry.id);
            assert!(after.is_none() || after == before, "an older version of {key} came back to view");
            self.removed.borrow_mut().extend(removed.map(|item| (item, true)));
            return Ok(());
        }
        let current = self.current(key);
        if let Condition::IfEtag(wanted) | Condition::IfBareEtag(wanted) = condition {
            let Some(held) = &current else { return refusal(404, "NoSuchKey", "") };
            if held.entry.etag.as_ref() != Some(wanted) {
                return refusal(412, "PreconditionFailed", "");
            }
        }
        if self.keeps_versions {
            assert!(current.is_some(), "{key} got a needless delete marker");
            self.add(key, EntryKind::Marker, Bytes::new(), 0);
        } else {
            self.versions.borrow_mut().retain(|_, item| item.entry.key != *key);
        }
        self.removed.borrow_mut().extend(current.map(|item| (item, false)));
        Ok(())
    }

    fn if_there<T>(&self, serve: impl FnOnce() -> CallResult<T>) -> CallResult<T> {
        if self.exists.get() { serve() } else { refusal(404, "NoSuchBucket", "") }
    }
}

fn listed(item: &Item) -> Stored {
    let entry = &item.entry;
    Stored { size: Some(entry.size), etag: entry.etag.clone(), modified: entry.modified, ..Stored::default() }
}

pub struct Client(pub Rc<History>, pub Wire);

impl Client {
    async fn read<T: Debug>(&self, what: impl Debug, serve: impl FnOnce() -> CallResult<T>) -> CallResult<T> {
        self.1.read(what, |_| self.0.if_there(serve)).await
    }

    async fn write<T: Debug>(&self, what: impl Debug, serve: impl FnOnce() -> CallResult<T>) -> CallResult<T> {
        self.1.write(what, || self.0.if_there(serve)).await
    }
}

#[async_trait(?Send)]
impl Store for Client {
    fn region(&self) -> String {
        REGION.into()
    }

    async fn head(&self, key: &str, _: bool) -> CallResult<Option<Stored>> {
        self.1.read(("head", key), |_| Ok(self.0.current(key).map(|item| self.0.shown(&item, true)))).await
    }

    async fn head_of(&self, object: ObjectRef<'_>, _: Option<i32>) -> CallResult<Option<Stored>> {
        self.head(object.key, true).await
    }

    async fn get(&self, get: &Get<'_>) -> CallResult<Reading> {
        let (history, network) = (&self.0, &self.0.network);
        let serve = || {
            let Some(item) = history.current(get.object.key) else { return refusal(404, "NoSuchKey", "") };
            if get.if_etag.is_some() && get.if_etag != item.entry.etag.as_deref() {
                return refusal(412, "PreconditionFailed", "");
            }
            let range = get.range.clone().unwrap_or(0..item.entry.size);
            let mut bytes = item.stored()[range.start as usize..range.end as usize].to_vec();
            if !bytes.is_empty() && history.to_damage.get() > 0 && network.chance(0.4) {
                history.to_damage.update(|left| left - 1);
                bytes[0] ^= 0x80;
            }
            if network.chance(network.roughness.get()) {
                bytes.truncate(network.up_to(range.end - range.start) as usize);
            }
            Ok((history.shown(&item, get.range.is_none()), Bytes::from(bytes)))
        };
        let (stored, bytes) = self.read(("get", get), serve).await?;
        Ok(Reading { stored, range: get.range.clone(), body: futures::stream::iter([Ok(bytes)]).boxed() })
    }

    async fn list_versions(&self, prefix: &str, after: Option<&Marker>) -> CallResult<EntryPage> {
        self.read(("list versions", prefix, after), || Ok(self.0.entries(&self.0.versions, prefix, after))).await
    }

    async fn list_uploads(&self, prefix: &str, after: Option<&Marker>) -> CallResult<EntryPage> {
        self.read(("list uploads", prefix, after), || Ok(self.0.entries(&self.0.uploads, prefix, after))).await
    }

    async fn delete_bucket(&self, _: &Permit) -> CallResult<()> {
        let serve = || {
            if !self.0.versions.borrow().is_empty() {
                return refusal(409, "BucketNotEmpty", "");
            }
            self.0.exists.set(false);
            self.0.uploads.borrow_mut().clear();
            Ok(())
        };
        self.write("delete bucket", serve).await
    }

    async fn list(&self, range: &ListRange) -> CallResult<Page<(String, Stored)>> {
        let serve = || {
            let versions = self.0.versions.borrow();
            let objects = versions
                .values()
                .filter(|item| item.entry.key.starts_with(&range.prefix) && self.0.is_current(item))
                .map(|item| (item.entry.key.clone(), (item.entry.key.clone(), listed(item))));
            Ok(page(objects, range.token.as_deref(), PAGE.min(range.most as usize)))
        };
        self.read(("list", range), serve).await
    }

    async fn versioning(&self) -> CallResult<Versioning> {
        let versioning = if self.0.keeps_versions { Versioning::Enabled } else { Versioning::Off };
        self.read("versioning", || Ok(versioning)).await
    }

    async fn abort(&self, _: &Permit, upload: UploadRef<'_>) -> CallResult<()> {
        let serve = || {
            let removed = self.0.uploads.borrow_mut().remove(&format!("{}\0{}", upload.key, upload.id));
            let Some(item) = removed else { return refusal(404, "NoSuchUpload", "") };
            self.0.removed.borrow_mut().push((item, true));
            Ok(())
        };
        self.write(("abort", upload), serve).await
    }

    async fn delete(&self, _: &Permit, deletion: &Deletion) -> CallResult<()> {
        self.write(("delete", deletion), || self.0.delete(deletion)).await
    }

    async fn delete_many(&self, _: &Permit, deletions: &[Deletion]) -> CallResult<Vec<KeyError>> {
        let network = &self.0.network;
        let serve = || {
            let each = deletions.iter().filter_map(|deletion| {
                let is_unlucky = network.chance(network.roughness.get() / 2.0);
                let outcome = if is_unlucky { refusal(200, "InternalError", "") } else { self.0.delete(deletion) };
                Some(((deletion.key.clone(), deletion.version.clone()), outcome.err()?))
            });
            Ok(each.collect::<Vec<KeyError>>())
        };
        self.write(("delete", deletions), serve).await
    }

    async fn tags(&self, _: &str) -> CallResult<Tags> {
        panic!("only an upload reads tags")
    }

    async fn grants(&self, _: &str) -> CallResult<BTreeSet<String>> {
        panic!("only an upload reads an ACL")
    }

    async fn lock(&self, _: &str, _: bool) -> CallResult<Settings> {
        panic!("only an upload reads a lock")
    }

    async fn put(&self, _: &Permit, _: NewObject<'_>, _: Payload, _: Integrity, _: &Condition) -> CallResult<Receipt> {
        panic!("nothing is uploaded")
    }

    async fn create_upload(&self, _: &Permit, _: NewObject<'_>, _: bool) -> CallResult<(String, bool)> {
        panic!("nothing is uploaded")
    }

    async fn put_part(&self, _: &Permit, _: UploadRef<'_>, _: i32, _: Payload, _: Integrity) -> CallResult<Receipt> {
        panic!("nothing is uploaded")
    }

    async fn list_parts(&self, _: UploadRef<'_>, _: Option<String>) -> CallResult<Page<Part>> {
        panic!("nothing is uploaded")
    }

    async fn complete(
        &self,
        _: &Permit,
        _: UploadRef<'_>,
        _: &[Part],
        _: Option<u64>,
        _: &Condition,
    ) -> CallResult<Receipt> {
        panic!("nothing is uploaded")
    }
}
