//! The settings and the type that a source's name gives its object.

use std::path::Path;

use crate::s3::source::content_type;
use crate::s3::store::api::NewObject;
use crate::s3::store::bucket::Bucket;

/// The object to create. Its type is guessed from the file's name, or else from the key.
pub fn new_object<'a>(bucket: &'a Bucket<'a>, key: &'a str, path: Option<&Path>) -> NewObject<'a> {
    let settings = bucket.options.settings_for(key, path);
    let name = path.unwrap_or(key.as_ref());
    let guess =
        || content_type::guess(name, settings.content_encoding.is_some()).filter(|_| !bucket.options.no_type_guess);
    NewObject { key, settings, content_type: settings.content_type.as_deref().or_else(guess) }
}
