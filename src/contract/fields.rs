//! Finds out which fields of a reply a type reads, by offering it every one that it asks for.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use crate::aws::protocols::Service;

/// The type of each, by its path.
pub type Fields = BTreeMap<String, &'static str>;

thread_local! {
    /// One entry for each call that has been made.
    pub static CALLED: RefCell<Vec<(&'static Service, &'static str, Fields)>> = RefCell::default();
}

pub fn note_fields<T: DeserializeOwned>(service: &'static Service, action: &'static str) {
    let fields = RefCell::default();
    T::deserialize(Tracer { path: String::new(), fields: &fields }).unwrap();
    CALLED.with_borrow_mut(|called| called.push((service, action, fields.take())));
}

struct Tracer<'a> {
    path: String,
    fields: &'a RefCell<Fields>,
}

impl<'de> IntoDeserializer<'de> for Tracer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! leaves {
    ($($method:ident: $kind:literal, $visit:ident($value:expr);)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.fields.borrow_mut().insert(self.path, $kind);
            visitor.$visit($value)
        }
    )+};
}

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Error;

    leaves! {
        deserialize_string: "string", visit_str("");
        deserialize_str: "timestamp", visit_str("2030-01-31T12:00:00Z");
        deserialize_bool: "boolean", visit_bool(true);
        deserialize_i32: "integer", visit_i32(0);
        deserialize_f64: "double", visit_f64(0.0);
        deserialize_u64: "integer", visit_u64(0);
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(std::iter::once(self)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let field = |&name: &&'static str| {
            (name, Tracer { path: format!("{}/{name}", self.path).trim_start_matches('/').into(), fields: self.fields })
        };
        visitor.visit_map(MapDeserializer::new(names.iter().map(field)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.fields.borrow_mut().insert(self.path, "map");
        visitor.visit_map(MapDeserializer::new(std::iter::empty::<(&str, &str)>()))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Error> {
        assert_eq!(name, "JsonTime", "{} has a type that the tracer does not know", self.path);
        self.fields.borrow_mut().insert(self.path, "timestamp");
        visitor.visit_newtype_struct(0f64.into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        panic!("{} has a type that the tracer does not know", self.path)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i64 u8 u16 u32 f32 char bytes byte_buf unit unit_struct tuple tuple_struct enum identifier
    }
}
