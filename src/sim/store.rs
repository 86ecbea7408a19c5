//! A model of S3, and of stores that only resemble it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::StreamExt;
use jiff::Timestamp;
use tokio::time::Instant;

use super::link::Link;
use super::network::{Network, REGION, Wire, page, refusal};
use super::timeline::Timeline;
use crate::engine::{CallError, CallResult, Class, Page, Permit};
use crate::model::Tags;
use crate::s3::Settings;
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::source::payload::Payload;
use crate::s3::store::api::{
    Condition, Deletion, Detail, EntryPage, Get, Integrity, KeyError, ListRange, Marker, NewObject, ObjectRef, Part,
    Reading, Receipt, Store, Stored, UploadRef, Versioning,
};
use crate::s3::store::settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checksums {
    Checked,
    Ignored,
    Refused,
}

/// What stores other than AWS have been reported to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    FailsQuotedEtags,
    FailsEveryCondition,
    NoSuchKeyIfAbsent,
    HeadWithoutLength,
    OpaqueEtags,
    RefusesCrcOnComplete,
    IgnoresConditions,
    HeadWithoutEtag,
    /// Keys that differ only in letter case are one.
    FoldsCase,
    /// Listings leave out `a/b` while there is an object `a`.
    HidesKeysUnderObjects,
}

#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub quirk: Option<Quirk>,
    pub checksums: Checksums,
    pub takes_conditions: bool,
    pub reads_lag: bool,
    pub may_get: bool,
    pub may_list: bool,
    pub keeps_versions: bool,
}

#[derive(Clone, Debug)]
pub struct Version {
    pub bytes: Bytes,
    pub settings: Settings,
    /// The process that wrote it, unless somebody else did.
    pub writer: Option<u32>,
    pub at: Instant,
    /// Whether it landed after its sender had given up.
    pub is_late: bool,
    number: u32,
    etag: String,
    modified: Timestamp,
}

#[derive(Default)]
pub struct Key {
    pub current: Timeline<Version>,
    pub versions: Vec<Version>,
    /// Until then a read answers 404, as it may on AWS just after versioning is turned on.
    hidden_until: Option<Instant>,
    /// What each deletion removed. One that met nothing has added a needless delete marker.
    pub deleted: Vec<Option<Version>>,
    pub was_deleted: bool,
    /// The processes to which a read has not shown the current version: it was stale, or denied.
    pub misled: RefCell<BTreeSet<u32>>,
}

pub struct Upload {
    pub process: u32,
    settings: Settings,
    pub parts: BTreeMap<i32, Bytes>,
}

pub struct Bucket {
    pub network: Rc<Network>,
    pub traits: Traits,
    pub exists_from: Instant,
    pub keys: RefCell<BTreeMap<String, Key>>,
    pub uploads: RefCell<BTreeMap<String, Upload>>,
    /// By process and key, the completed uploads whose reply never arrived.
    pub unacknowledged: RefCell<BTreeSet<(u32, String)>>,
    pub serial: Cell<u32>,
    /// How many of the next bodies are damaged on the way, besides those that chance picks.
    pub to_damage: Cell<u32>,
    pub damaged: Cell<u32>,
    /// Keys that a rival writes as soon as a write to them arrives, each with whether it gets there first.
    pub contested: RefCell<BTreeMap<String, bool>>,
    /// Keys, "listings" and "batches", whose every call fails. With "protection", a write's settings are dropped.
    pub broken: RefCell<BTreeSet<String>>,
    /// Writes whose sender has given up, and that are still on their way.
    pub late: RefCell<Vec<(String, Version, Condition)>>,
    /// Bytes a second that all bodies share.
    pub link: Option<Link>,
}

fn md5(bytes: &[u8]) -> String {
    hex::encode(digest::of(Algorithm::Md5, bytes))
}

fn crc(bytes: &[u8]) -> u64 {
    digest::crc_from(&digest::of(Algorithm::Crc64Nvme, bytes)).unwrap()
}

impl Bucket {
    fn has(&self, quirk: Quirk) -> bool {
        self.traits.quirk == Some(quirk)
    }

    fn spelled(&self, key: &str) -> String {
        if self.has(Quirk::FoldsCase) { key.to_lowercase() } else { key.into() }
    }

    /// Somebody else writes the key, if it is contested.
    fn let_rival_write(&self, key: &str, size: usize) {
        if self.contested.borrow_mut().remove(key).is_some() {
            self.commit(key, self.version(vec![0xff; size.max(1)].into(), 0));
        }
    }

    fn etag(&self, bytes: &[u8]) -> String {
        if self.has(Quirk::OpaqueEtags) { md5(&[bytes, b"salt"].concat()) } else { md5(bytes) }
    }

    fn check_works(&self, what: &str) -> CallResult<()> {
        if self.broken.borrow().contains(what) { Err(self.network.breakdown()) } else { Ok(()) }
    }

    pub fn land_late_writes(&self) {
        self.late.take().into_iter().for_each(|(key, version, condition)| {
            drop(self.write(&key, Version { at: Instant::now(), is_late: true, ..version }, &condition))
        });
    }

    fn version(&self, bytes: Bytes, seconds_ago: i64) -> Version {
        let number = self.serial.replace(self.serial.get() + 1);
        let (etag, modified) = (self.etag(&bytes), self.network.stamp(seconds_ago));
        let (settings, at) = (Settings::default(), Instant::now());
        Version { bytes, settings, writer: None, at, is_late: false, number, etag, modified }
    }

    pub fn hold_from_before(&self, key: &str, bytes: Bytes) {
        self.hold_with(key, bytes, Settings::default());
    }

    pub fn hold_with(&self, key: &str, bytes: Bytes, settings: Settings) {
        let current = Timeline::of(Version { settings, ..self.version(bytes, 3600) });
        self.keys.borrow_mut().insert(key.into(), Key { current, ..Key::default() });
    }

    fn commit(&self, key: &str, version: Version) {
        let mut keys = self.keys.borrow_mut();
        let key = keys.entry(key.into()).or_default();
        if key.current.now().is_none() && self.network.chance(self.network.roughness.get()) {
            key.hidden_until = Some(self.network.later(0, 8));
        }
        key.current.set(Instant::now(), Some(version.clone()));
        key.versions.push(version);
    }

    fn write(&self, key: &str, version: Version, condition: &Condition) -> CallResult<Receipt> {
        let key = &self.spelled(key);
        let condition = if self.has(Quirk::IgnoresConditions) { &Condition::Always } else { condition };
        if *condition != Condition::Always && !self.traits.takes_conditions {
            return refusal(501, "NotImplemented", "");
        }
        match (self.traits.quirk, condition) {
            (Some(Quirk::FailsQuotedEtags), Condition::IfEtag(_)) => return refusal(412, "PreconditionFailed", ""),
            (Some(Quirk::FailsEveryCondition), _) if *condition != Condition::Always => {
                return refusal(412, "PreconditionFailed", "");
            }
            (Some(Quirk::NoSuchKeyIfAbsent), Condition::IfAbsent) => return refusal(404, "NoSuchKey", ""),
            _ => {}
        }
        // Nothing can tell of a rival that comes between the last look and a write whose condition is ignored.
        if self.contested.borrow().get(key) == Some(&true) && !self.has(Quirk::IgnoresConditions) {
            self.let_rival_write(key, version.bytes.len());
        }
        let current = self.keys.borrow().get(key).and_then(|key| Some(key.current.now()?.etag.clone()));
        match (condition, current) {
            (Condition::IfEtag(_) | Condition::IfBareEtag(_), _) if !self.traits.may_get => {
                return refusal(403, "AccessDenied", "");
            }
            (Condition::IfAbsent, Some(_)) => return refusal(412, "PreconditionFailed", ""),
            (Condition::IfEtag(wanted) | Condition::IfBareEtag(wanted), current)
                if Some(wanted) != current.as_ref() =>
            {
                return refusal(412, "PreconditionFailed", "");
            }
            _ => self.commit(key, version.clone()),
        }
        self.let_rival_write(key, version.bytes.len());
        Ok(Receipt {
            version_id: self.traits.keeps_versions.then(|| version.number.to_string()),
            etag: Some(version.etag),
            ..self.receipt(&version.bytes)
        })
    }

    /// Somebody else writes the key.
    pub fn rewrite(&self, key: &str, bytes: Bytes) {
        let version = self.version(bytes, 0);
        self.keys.borrow_mut().entry(key.into()).or_default().current.set(Instant::now(), Some(version));
    }

    fn delete(&self, Deletion { key, condition, .. }: &Deletion) -> CallResult<()> {
        if self.contested.borrow_mut().remove(key).is_some() {
            self.rewrite(key, "a rival's".into());
        }
        let mut keys = self.keys.borrow_mut();
        let key = keys.entry(key.clone()).or_default();
        let current = key.current.now().cloned();
        if let Condition::IfEtag(wanted) | Condition::IfBareEtag(wanted) = condition {
            let is_misjudged = self.has(Quirk::FailsEveryCondition)
                || (self.has(Quirk::FailsQuotedEtags) && matches!(condition, Condition::IfEtag(_)));
            match &current {
                _ if !self.traits.takes_conditions => return refusal(501, "NotImplemented", ""),
                _ if !self.traits.may_get => return refusal(403, "AccessDenied", ""),
                None => return refusal(404, "NoSuchKey", ""),
                Some(held) if is_misjudged || held.etag != *wanted => return refusal(412, "PreconditionFailed", ""),
                Some(_) => {}
            }
        }
        key.current.set(Instant::now(), None);
        key.deleted.push(current);
        key.was_deleted = true;
        Ok(())
    }

    fn receipt(&self, bytes: &[u8]) -> Receipt {
        Receipt {
            etag: Some(self.etag(bytes)),
            crc: (self.traits.checksums == Checksums::Checked).then(|| crc(bytes)),
            ..Receipt::default()
        }
    }

    /// Damage that goes on and on is a failure, and a true one.
    fn damages_by_chance(&self) -> bool {
        self.network.chance(self.network.roughness.get() / 4.0) && self.damaged.replace(self.damaged.get() + 1) < 2
    }

    fn check_exists(&self) -> CallResult<()> {
        if Instant::now() < self.exists_from { refusal(404, "NoSuchBucket", "") } else { Ok(()) }
    }

    /// The body as it arrives, unless a checksum shows that it was damaged on the way.
    fn receive(&self, body: &Payload, integrity: Integrity) -> CallResult<Bytes> {
        self.check_exists()?;
        let mut bytes = body.piece.read().unwrap().to_vec();
        let is_damaged = self.to_damage.replace(self.to_damage.get().saturating_sub(1)) > 0;
        if let Some(byte) = bytes.first_mut().filter(|_| is_damaged || self.damages_by_chance()) {
            *byte ^= 1;
        }
        match (self.traits.checksums, integrity.crc) {
            (Checksums::Refused, Some(_)) => refusal(403, "SignatureDoesNotMatch", ""),
            (Checksums::Checked, Some(sent)) if sent != crc(&bytes) => refusal(400, "BadDigest", ""),
            _ if integrity.md5.is_some_and(|sent| hex::encode(sent) != md5(&bytes)) => refusal(400, "BadDigest", ""),
            _ => Ok(bytes.into()),
        }
    }

    fn shown(&self, key: &Key, at: Instant) -> Option<Stored> {
        let version = key.current.at(if self.traits.reads_lag { at } else { Instant::now() })?;
        let checksums = (self.traits.checksums == Checksums::Checked)
            .then(|| (Algorithm::Crc64Nvme, crc(&version.bytes).to_be_bytes().into()));
        key.hidden_until.is_none_or(|until| Instant::now() >= until).then(|| Stored {
            size: Some(version.bytes.len() as u64),
            etag: Some(version.etag.clone()),
            version_id: Some(version.number.to_string()),
            modified: Some(version.modified),
            detail: Some(Box::new(Detail {
                composite: None,
                checksums: checksums.into_iter().collect(),
                settings: version.settings.clone(),
            })),
        })
    }
}

pub struct Client(pub Rc<Bucket>, pub Wire);

impl Client {
    fn version(&self, bytes: Bytes, settings: &Settings) -> Version {
        let settings =
            if self.0.broken.borrow().contains("protection") { Settings::default() } else { settings.clone() };
        Version { writer: Some(self.1.0.number), settings, ..self.0.version(bytes, 0) }
    }

    /// What a read shows of `key`, if the role may make it.
    fn sees(&self, key: &Key, at: Instant, is_allowed: bool) -> Option<Stored> {
        let stored = self.0.shown(key, at).filter(|_| is_allowed);
        let current = key.current.now().map(|version| version.number.to_string());
        if current != stored.as_ref().and_then(|stored| stored.version_id.clone()) {
            key.misled.borrow_mut().insert(self.1.0.number);
        }
        stored.map(|it| Stored { version_id: it.version_id.filter(|_| self.0.traits.keeps_versions), ..it })
    }

    fn in_upload<T>(&self, id: &str, serve: impl FnOnce(&mut Upload) -> CallResult<T>) -> CallResult<T> {
        let mut uploads = self.0.uploads.borrow_mut();
        let Some(upload) = uploads.get_mut(id) else { return refusal(404, "NoSuchUpload", "") };
        assert_eq!(upload.process, self.1.0.number, "somebody else's upload was touched");
        serve(upload)
    }
}

#[async_trait(?Send)]
impl Store for Client {
    fn region(&self) -> String {
        REGION.into()
    }

    async fn head(&self, key: &str, _: bool) -> CallResult<Option<Stored>> {
        let key = &*self.0.spelled(key);
        let serve = |at| {
            self.0.check_works(key)?;
            let mut stored = self.0.keys.borrow().get(key).and_then(|key| self.sees(key, at, self.0.traits.may_get));
            if let Some(stored) = &mut stored {
                stored.size.take_if(|_| self.0.has(Quirk::HeadWithoutLength));
                stored.etag.take_if(|_| self.0.has(Quirk::HeadWithoutEtag));
            }
            let is_allowed = self.0.traits.may_get && (stored.is_some() || self.0.traits.may_list);
            if is_allowed {
                Ok(stored)
            } else {
                Err(CallError::relayed(Class::Refused, "Http403", "").with_status(403))
            }
        };
        self.1.read(("head", key), serve).await
    }

    async fn head_of(&self, _: ObjectRef<'_>, _: Option<i32>) -> CallResult<Option<Stored>> {
        panic!("an upload looks with `head`")
    }

    async fn get(&self, get: &Get<'_>) -> CallResult<Reading> {
        let serve = |_| {
            let version =
                self.0.keys.borrow().get(&self.0.spelled(get.object.key)).and_then(|key| key.current.now().cloned());
            version.map_or_else(|| refusal(404, "NoSuchKey", ""), Ok)
        };
        let Version { bytes, etag, .. } = self.1.read(("get", get.object.key), serve).await?;
        let stored = Stored { etag: Some(etag), ..Stored::default() };
        Ok(Reading { stored, range: None, body: futures::stream::iter([Ok(bytes)]).boxed() })
    }

    async fn list_versions(&self, _: &str, _: Option<&Marker>) -> CallResult<EntryPage> {
        panic!("an upload lists no versions")
    }

    async fn list_uploads(&self, _: &str, _: Option<&Marker>) -> CallResult<EntryPage> {
        panic!("an upload knows its own")
    }

    async fn delete_bucket(&self, _: &Permit) -> CallResult<()> {
        panic!("an upload deletes no bucket")
    }

    async fn list(&self, range: &ListRange) -> CallResult<Page<(String, Stored)>> {
        let serve = |at| {
            self.0.check_exists()?;
            self.0.check_works("listings")?;
            if !self.0.traits.may_list {
                return refusal(403, "AccessDenied", "");
            }
            let keys = self.0.keys.borrow();
            let hides = |name: &str| {
                let is_object = |(end, _)| keys.get(&name[..end]).is_some_and(|key: &Key| key.current.now().is_some());
                self.0.has(Quirk::HidesKeysUnderObjects) && name.match_indices('/').any(is_object)
            };
            let listed = keys.iter().filter(|(name, _)| name.starts_with(&range.prefix) && !hides(name)).filter_map(
                |(name, key)| {
                    Some((
                        name.clone(),
                        (name.clone(), Stored { detail: None, version_id: None, ..self.sees(key, at, true)? }),
                    ))
                },
            );
            Ok(page(listed, range.token.as_deref().or(range.start_after.as_deref()), range.most.min(20) as usize))
        };
        self.1.read(("list", range), serve).await
    }

    async fn versioning(&self) -> CallResult<Versioning> {
        let versioning = if self.0.traits.keeps_versions { Versioning::Enabled } else { Versioning::Off };
        self.1.read("versioning", |_| Ok(versioning)).await
    }

    async fn tags(&self, key: &str) -> CallResult<Tags> {
        self.1.read(("tags", key), |_| Ok(self.0.keys.borrow()[key].current.now().unwrap().settings.tags.clone())).await
    }

    async fn grants(&self, key: &str) -> CallResult<BTreeSet<String>> {
        let acl = || self.0.keys.borrow()[key].current.now().unwrap().settings.acl.clone();
        self.1.read(("acl", key), |_| Ok(settings::grants(&acl().unwrap_or_default()))).await
    }

    async fn put(
        &self,
        _: &Permit,
        object: NewObject<'_>,
        body: Payload,
        integrity: Integrity,
        condition: &Condition,
    ) -> CallResult<Receipt> {
        if let Some(link) = &self.0.link {
            link.carry(body.piece.size()).await;
        }
        let serve = || {
            self.0.check_works(object.key)?;
            let version = self.version(self.0.receive(&body, integrity)?, object.settings);
            if self.0.network.chance(self.0.network.roughness.get() / 2.0) {
                self.0.late.borrow_mut().push((object.key.into(), version, condition.clone()));
                return Err(self.0.network.breakdown());
            }
            self.0.write(object.key, version, condition)
        };
        self.1.write(("put", object.key, condition), serve).await
    }

    async fn create_upload(&self, _: &Permit, object: NewObject<'_>, with_crc: bool) -> CallResult<(String, bool)> {
        let serve = || {
            self.0.check_exists()?;
            let id = self.0.serial.replace(self.0.serial.get() + 1).to_string();
            let upload = Upload { process: self.1.0.number, settings: object.settings.clone(), parts: BTreeMap::new() };
            self.0.uploads.borrow_mut().insert(id.clone(), upload);
            let only_pretends = self.0.traits.checksums == Checksums::Ignored && self.0.network.chance(0.5);
            Ok((id, with_crc && (self.0.traits.checksums == Checksums::Checked || only_pretends)))
        };
        self.1.write(("create", object.key), serve).await
    }

    async fn put_part(
        &self,
        _: &Permit,
        upload: UploadRef<'_>,
        number: i32,
        body: Payload,
        integrity: Integrity,
    ) -> CallResult<Receipt> {
        let key = upload.key;
        let serve = |upload: &mut Upload| {
            let bytes = self.0.receive(&body, integrity)?;
            if self.0.has(Quirk::IgnoresConditions) {
                self.0.let_rival_write(key, bytes.len());
            }
            upload.parts.insert(number, bytes.clone());
            Ok(self.0.receipt(&bytes))
        };
        self.1.write(("part", upload, number), || self.in_upload(upload.id, serve)).await
    }

    async fn list_parts(&self, _: UploadRef<'_>, _: Option<String>) -> CallResult<Page<Part>> {
        panic!("a process with no resume cache has no upload to ask about")
    }

    async fn complete(
        &self,
        _: &Permit,
        upload: UploadRef<'_>,
        parts: &[Part],
        whole: Option<u64>,
        condition: &Condition,
    ) -> CallResult<Receipt> {
        let serve = |stored: &mut Upload| {
            assert!(
                parts.iter().all(|part| self.0.etag(&stored.parts[&part.number]) == part.etag),
                "a part is not the one named"
            );
            let bytes: Bytes = parts.iter().flat_map(|part| stored.parts[&part.number].to_vec()).collect();
            assert!(whole.is_none_or(|whole| whole == crc(&bytes)), "the whole checksum is wrong");
            if whole.is_some() && self.0.has(Quirk::RefusesCrcOnComplete) {
                return refusal(400, "BadDigest", "");
            }
            let etag = digest::joined_etag(parts.iter().map(|part| &*part.etag)).unwrap();
            self.0.write(upload.key, Version { etag, ..self.version(bytes, &stored.settings) }, condition)
        };
        let write = (self.1.0.number, upload.key.to_owned());
        let finish = || {
            let receipt = self.in_upload(upload.id, serve)?;
            self.0.uploads.borrow_mut().remove(upload.id);
            self.0.unacknowledged.borrow_mut().insert(write.clone());
            Ok(receipt)
        };
        let reply = self.1.write(("complete", upload, condition), finish).await;
        reply.inspect(|_| self.0.unacknowledged.borrow_mut().retain(|other| *other != write))
    }

    async fn lock(&self, key: &str, _: bool) -> CallResult<Settings> {
        self.1.read(("lock", key), |_| Ok(self.0.keys.borrow()[key].current.now().unwrap().settings.clone())).await
    }

    async fn delete(&self, _: &Permit, deletion: &Deletion) -> CallResult<()> {
        self.1.write(("delete", deletion), || self.0.delete(deletion)).await
    }

    async fn delete_many(&self, _: &Permit, deletions: &[Deletion]) -> CallResult<Vec<KeyError>> {
        let serve = || {
            if self.0.broken.borrow().contains("batches") {
                return refusal(400, "NotImplemented", "");
            }
            let network = &self.0.network;
            let each = deletions.iter().filter_map(|deletion| {
                let is_unlucky = network.chance(network.roughness.get() / 2.0);
                let outcome = if is_unlucky { refusal(200, "InternalError", "") } else { self.0.delete(deletion) };
                Some(((deletion.key.clone(), None), outcome.err()?))
            });
            Ok(each.collect::<Vec<KeyError>>())
        };
        self.1.write(("delete", deletions), serve).await
    }

    async fn abort(&self, _: &Permit, upload: UploadRef<'_>) -> CallResult<()> {
        self.1
            .write(("abort", upload), || {
                self.in_upload(upload.id, |_| Ok(())).map(|()| drop(self.0.uploads.borrow_mut().remove(upload.id)))
            })
            .await
    }
}
