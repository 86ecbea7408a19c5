//! The flags for a customer's key and Object Lock.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use jiff::Timestamp;

use crate::cli::{file_url, text_file, values};
use crate::s3::{CustomerKey, Retention};

const HEADING: &str = "Customer keys and Object Lock";

#[derive(Args)]
pub struct KeyFlags {
    // The parser quotes a value that it refuses, so these two are checked afterwards.
    /// The objects are encrypted with the key in --sse-c-key; the only method is AES256
    #[arg(long, value_name = "METHOD", num_args = 0..=1, default_missing_value = "AES256", help_heading = HEADING)]
    sse_c: Option<String>,
    /// The key's 32 bytes, not in base64; fileb://PATH keeps them out of the process list
    #[arg(long, value_name = "KEY", allow_hyphen_values = true, help_heading = HEADING)]
    sse_c_key: Option<OsString>,
}

#[derive(Args)]
pub struct LockFlags {
    /// Lock each object in this mode
    #[arg(long, value_name = "MODE", value_parser = ["GOVERNANCE", "COMPLIANCE"], help_heading = HEADING)]
    #[arg(requires = "object_lock_retain_until_date")]
    object_lock_mode: Option<String>,
    /// When the lock ends, such as 2030-01-31T12:00:00Z
    #[arg(long, value_name = "TIME", value_parser = values::expiry, help_heading = HEADING)]
    #[arg(requires = "object_lock_mode")]
    object_lock_retain_until_date: Option<Timestamp>,
    /// Put a legal hold on each object
    #[arg(long, value_name = "STATUS", value_parser = ["ON", "OFF"], help_heading = HEADING)]
    pub object_lock_legal_hold_status: Option<String>,
}

impl KeyFlags {
    /// It may read a pipe, so it is to be called once. No message holds any of the key.
    pub fn customer_key(&self) -> Result<Option<CustomerKey>, String> {
        let given = match (self.sse_c.as_deref(), &self.sse_c_key) {
            (None, None) => return Ok(None),
            (Some("AES256"), Some(given)) => given,
            (Some("AES256"), None) => return Err("--sse-c needs --sse-c-key".into()),
            (None, Some(_)) => return Err("--sse-c-key needs --sse-c".into()),
            (Some(_), _) => return Err("--sse-c takes only AES256; the key goes in --sse-c-key".into()),
        };
        let bytes = match given.to_str().and_then(file_url::after_scheme) {
            Some(_) => text_file::read_bytes(Path::new(given), 4096).map_err(|why| format!("--sse-c-key: {why}"))?,
            None => given.as_encoded_bytes().to_vec(),
        };
        let advice = match bytes.len() {
            33 | 34 if bytes.ends_with(b"\n") => "; it ends in a line break",
            44 | 45 | 64 | 65 => "; decode it if it is base64 or hex",
            _ => "",
        };
        let key = CustomerKey::new(&bytes);
        key.map(Some).ok_or_else(|| format!("--sse-c-key must be 32 bytes, and has {}{advice}", bytes.len()))
    }

    /// The real path of the file that holds the key.
    pub fn key_file(&self) -> Option<PathBuf> {
        let url = self.sse_c_key.as_ref()?.to_str().filter(|given| file_url::after_scheme(given).is_some())?;
        fs::canonicalize(file_url::path(Path::new(url))).ok()
    }
}

impl LockFlags {
    pub fn retention(&self) -> Result<Option<Retention>, String> {
        let (Some(mode), Some(until)) = (&self.object_lock_mode, self.object_lock_retain_until_date) else {
            return Ok(None);
        };
        if until <= Timestamp::now() {
            return Err(format!("--object-lock-retain-until-date must be in the future, and is {until}"));
        }
        Ok(Some(Retention { mode: mode.clone(), until: until.as_second() }))
    }
}
