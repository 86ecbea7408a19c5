//! The name of an unfinished download, which no upload sends and no key may take.

pub const PARTIAL_START: &str = ".settle-";
pub const PARTIAL_END: &str = ".part";

pub fn is_partial_name(name: &str) -> bool {
    let middle = name.strip_prefix(PARTIAL_START).and_then(|rest| rest.strip_suffix(PARTIAL_END));
    middle.is_some_and(|middle| middle.len() == 32 && middle.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
