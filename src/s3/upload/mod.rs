//! Gets one object into the store, in one piece or in parts.

mod applied;
pub mod compare;
pub mod history;
pub mod multipart;
pub mod multipart_upload;
pub mod object;
pub mod parts;
pub mod resume;
mod stored_type;
pub mod stream;
