//! No damaged or foreign reply may be read as "nothing there", and none may panic.

use futures::FutureExt;
use proptest::prelude::*;

use super::calls::{queries, types};
use super::fields::{CALLED, Fields};
use super::stub::Stub;
use crate::aws::protocols::Protocol;
use crate::engine::{CallResult, Class, Page};
use crate::resources::{Connect, Resource, ResourceType, instance, instance_profile, volume};
use crate::seeded::cases;

fn list(of: &'static ResourceType, status: u16, body: impl Into<Vec<u8>>) -> CallResult<Page<Resource>> {
    let (stub, runtime) =
        (Stub::default(), tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap());
    stub.reply_with(status, body);
    runtime.block_on(async { stub.session().calls(of).list(&queries(of)[0], None).boxed_local().await })
}

/// XML with one value for each of `fields` that lies under `path`.
fn elements(fields: &Fields, path: &str) -> String {
    let mut names: Vec<_> = fields.keys().filter_map(|field| field.strip_prefix(path)?.split('/').next()).collect();
    names.dedup();
    let element = |name: &str| {
        let inside = match fields.get(&format!("{path}{name}")) {
            Some(&"timestamp") => "2030-01-31T12:00:00.000Z".into(),
            Some(&"boolean") => "true".into(),
            Some(&"integer") => "1".into(),
            Some(_) => format!("some-{name}"),
            None => elements(fields, &format!("{path}{name}/")),
        };
        format!("<{name}>{inside}</{name}>")
    };
    names.into_iter().map(element).collect()
}

/// A sound reply to the type's listing, with something in it.
fn sound(of: &'static ResourceType) -> String {
    drop(list(of, 500, ""));
    let (service, action, fields) = CALLED.take().pop().unwrap();
    let inside = match service.protocol {
        Protocol::Json | Protocol::RestJson(_) => {
            return r#"{"logGroups":[{"logGroupName":"a"}],"nextToken":"b"}"#.into();
        }
        Protocol::Ec2 | Protocol::RestXml => elements(&fields, ""),
        Protocol::Query => format!("<{action}Result>{}</{action}Result>", elements(&fields, "")),
    };
    let inside = inside.replacen("<groups><item><groupId>some", "<groups><item><groupId>other", 1);
    format!("<?xml version=\"1.0\"?>\n<{action}Response xmlns=\"urn:x\"><new><a/></new>{inside}</{action}Response>")
}

fn any_type() -> impl Strategy<Value = &'static ResourceType> {
    (0..types().count()).prop_map(|index| types().nth(index).unwrap())
}

impl std::fmt::Debug for ResourceType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.kind.0)
    }
}

fn is_lost(reply: CallResult<Page<Resource>>) -> bool {
    reply.is_err_and(|error| error.class() == Class::OutcomeUnknown)
}

#[test]
fn a_sound_reply_is_read_and_one_to_another_call_is_lost() {
    let replies: Vec<_> = types().map(sound).collect();
    for (of, own) in types().zip(&replies) {
        assert_eq!(list(of, 200, &**own).unwrap().items.len(), 1, "{own}");
        for other in replies.iter().filter(|other| *other != own) {
            assert!(is_lost(list(of, 200, &**other)), "{of:?} took {other}");
        }
    }
}

#[test]
fn an_empty_body_a_page_or_a_bare_document_is_a_lost_reply() {
    for of in types() {
        let bare = format!("<{0}Response><{0}Result/></{0}Response>", of.list.name);
        let error = "<Response><Errors><Error><Code>InternalError</Code></Error></Errors></Response>";
        for body in
            ["", " \n", "{}", "[]", "null", "OK", "<!DOCTYPE html><html><p>Sign in</html>", "<a/>", error, &bare]
        {
            assert!(is_lost(list(of, 200, body)), "{of:?} took {body}");
        }
        assert!(is_lost(list(of, 404, "<html>Not found</html>")), "{of:?}");
    }
}

#[test]
fn nesting_of_any_depth_hides_nothing() {
    for of in types() {
        let (xml, json) = ("<a>".repeat(50_000) + &"</a>".repeat(50_000), "[".repeat(50_000) + &"]".repeat(50_000));
        assert!(is_lost(list(of, 200, &*xml)) && is_lost(list(of, 200, &*json)) && list(of, 400, &*xml).is_err());
        let within =
            sound(of).replace("<new><a/></new>", &xml).replace("\"nextToken", &format!("\"new\":{json},\"nextToken"));
        assert!(list(of, 200, within).map_or(true, |page| page.items.len() == 1), "{of:?}");
    }
}

#[test]
fn values_are_kept_as_they_are_and_an_unknown_state_is_not_the_end() {
    let reply = sound(&instance::TYPE).replace("some-value", " a &amp; &#233;\n ").replace("some-name", "hibernating");
    let found = list(&instance::TYPE, 200, reply).unwrap().items.remove(0);
    assert_eq!(found.tag("some-key"), Some(" a & é\n "));
    assert!(matches!((instance::TYPE.phase)(&found), crate::resources::Phase::Ready));
    let blank = sound(&volume::TYPE).replace("some-value", "  ");
    assert_eq!(list(&volume::TYPE, 200, blank).unwrap().items[0].tag("some-key"), Some("  "));
}

#[test]
fn an_empty_page_may_have_a_successor_and_iam_must_name_it() {
    let empty = "<DescribeVolumesResponse><volumeSet/><nextToken>n</nextToken></DescribeVolumesResponse>";
    assert_eq!(list(&volume::TYPE, 200, empty).unwrap().next.as_deref(), Some("n"));
    let (of, truncated) = (&instance_profile::TYPE, sound(&instance_profile::TYPE));
    assert_eq!(list(of, 200, &*truncated).unwrap().next.as_deref(), Some("some-Marker"));
    assert_eq!(list(of, 200, truncated.replace(">true<", ">false<")).unwrap().next, None);
    assert!(is_lost(list(of, 200, truncated.replace("some-Marker", ""))));
}

#[test]
fn each_form_of_error_gives_its_code() {
    let error = "<Error><Type>Sender</Type><Code>Nope</Code><Message>a &lt; b</Message></Error>";
    for (of, body) in [
        (&volume::TYPE, format!("<Response><Errors>{error}{error}</Errors><RequestID>1</RequestID></Response>")),
        (&instance_profile::TYPE, format!("<ErrorResponse xmlns=\"urn:x\">{error}</ErrorResponse>")),
        (&crate::resources::log_group::TYPE, r#"{"__type":"com.amazonaws.logs#Nope","Message":"a < b"}"#.into()),
    ] {
        let error = list(of, 400, body).unwrap_err();
        assert_eq!((&*error.code, &*error.message, error.class()), ("Nope", "a < b", Class::Refused));
    }
}

proptest! {
    #![proptest_config(cases(400))]

    #[test]
    fn a_reply_that_is_cut_off_is_lost(of in any_type(), end in any::<prop::sample::Index>()) {
        let reply = sound(of);
        prop_assert!(is_lost(list(of, 200, &reply[..end.index(reply.len())])));
    }

    #[test]
    fn noise_is_never_a_listing(
        of in any_type(),
        status in prop::sample::select(&[200, 204, 400, 404, 500][..]),
        noise in prop_oneof![any::<Vec<u8>>(), r#"(</?(item|member|Error|Code)>|<!--|<!\[CDATA\[|&[a#];|[{}\[\]":,<>]){0,30}"#.prop_map(Vec::from)],
    ) {
        prop_assert!(list(of, status, noise).is_err());
    }

    #[test]
    fn a_damaged_byte_never_empties_a_listing(of in any_type(), at in any::<prop::sample::Index>(), byte: u8) {
        let mut reply = sound(of).into_bytes();
        *at.get_mut(&mut reply) = byte;
        let is_of_rules = of.kind == crate::resources::security_group_rule::KIND;
        prop_assert!(list(of, 200, reply).map_or(true, |page| is_of_rules || !page.items.is_empty()));
    }
}
