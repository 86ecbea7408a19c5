//! `--delete`: the keys under the destination that have no source.

mod folder;
mod goal;
mod guards;
mod stale;

pub use goal::Mirror;
