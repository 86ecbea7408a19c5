//! `--delete`: the keys under the destination that have no source.

mod folder;
mod goal;
mod guards;
mod sender;
mod stale;

pub use goal::Mirror;
