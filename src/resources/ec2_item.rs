//! The calls of the EC2 types that differ only in their names.

use std::marker::PhantomData;

use async_trait::async_trait;
use serde::de::{self, DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::resource::undeclared;
use super::{Calls, Query, Resource, ResourceType, ec2};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::Kind;

/// The request that takes one of a resource's `contents` out of it.
pub type TakeOut = fn(&Resource, &str) -> Form;

/// One item of an EC2 listing.
pub trait Ec2Item: DeserializeOwned + 'static {
    const DESCRIBE: &Api;
    /// The reply's field for the items, and the one for the next page if the call has pages.
    const REPLY: &[&str];
    /// Without a filter by id, every search lists the whole region.
    const ID_FILTER: Option<&str> = None;
    const PAGE_SIZE: Option<u32> = None;
    /// True if EC2 hides those that a service manages, unless it is asked for them.
    const MAY_BE_MANAGED: bool = false;
    /// The call, and its parameter for the id.
    const DELETE: Option<(&Api, &str)> = None;
    const TAKE_OUT: Option<(&Api, TakeOut)> = None;

    fn resource(self) -> CallResult<Resource>;

    /// `form` has the id.
    async fn delete(ec2: &Client, permit: &Permit, api: &Api, form: Form, _: &Resource) -> CallResult<()> {
        ec2.send(permit, api, form).await
    }
}

pub const fn ec2_type<T: Ec2Item>(kind: Kind) -> ResourceType {
    ResourceType {
        ids_per_query: if T::ID_FILTER.is_some() { ec2::VALUES_PER_FILTER } else { 0 },
        delete: if let Some((api, _)) = T::DELETE { api } else { T::DESCRIBE },
        empty: if let Some((api, _)) = T::TAKE_OUT { Some(api) } else { None },
        ..ResourceType::read_only(kind, T::DESCRIBE, |session| {
            Box::new(Ec2Calls::<T>(ec2::connect(session), PhantomData))
        })
    }
}

struct Listing<T>(Page<T>);

impl<'de, T: Ec2Item> Deserialize<'de> for Listing<T> {
    fn deserialize<D: Deserializer<'de>>(reply: D) -> Result<Self, D::Error> {
        reply.deserialize_struct("Listing", T::REPLY, Self(Page::new([], None)))
    }
}

impl<'de, T: Ec2Item> Visitor<'de> for Listing<T> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a listing")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut items = None;
        let mut token = None::<String>;
        while let Some(name) = fields.next_key::<String>()? {
            match T::REPLY.iter().position(|known| *known == name) {
                Some(0) if items.is_some() => return Err(de::Error::duplicate_field(T::REPLY[0])),
                Some(0) => items = Some(fields.next_value::<Items<T>>()?),
                Some(_) => token = fields.next_value()?,
                None => fields.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(Self(Page::new(items.ok_or_else(|| de::Error::missing_field(T::REPLY[0]))?, token.as_deref())))
    }
}

pub async fn list<T: Ec2Item>(ec2: &Client, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
    let (query, by_id) = T::ID_FILTER.map_or((&Query::All, ""), |filter| (query, filter));
    let token = token.filter(|_| T::REPLY.len() > 1);
    let form = ec2::search(query, by_id, token).set("IncludeManagedResources", T::MAY_BE_MANAGED.then_some(true));
    let Listing::<T>(page) = ec2.call(T::DESCRIBE, form.set("MaxResults", T::PAGE_SIZE)).await?;
    Page::of(page.items.into_iter().map(T::resource), page.next.as_deref())
}

struct Ec2Calls<T>(Client, PhantomData<T>);

#[async_trait(?Send)]
impl<T: Ec2Item> Calls for Ec2Calls<T> {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        list::<T>(&self.0, query, token).await
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        let (Some((api, id)), [resource]) = (T::DELETE, batch) else { return undeclared() };
        T::delete(&self.0, permit, api, Form::new().set(id, &*resource.id), resource).await
    }

    async fn take_out(&self, permit: &Permit, resource: &Resource, content: &str) -> CallResult<()> {
        let Some((api, form)) = T::TAKE_OUT else { return undeclared() };
        self.0.send(permit, api, form(resource, content)).await
    }

    async fn tag(&self, permit: &Permit, ids: &[String], key: &str, value: &str) -> CallResult<()> {
        ec2::tag(&self.0, permit, ids, key, value).await
    }
}
