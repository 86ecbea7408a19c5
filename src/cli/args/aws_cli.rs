//! Flags of the AWS CLI that have nothing to change here. They are accepted, so that its command lines work as they are.

use clap::Args;

#[derive(Args)]
pub struct OfEveryCommand {
    #[arg(long, global = true, hide = true)]
    no_cli_pager: bool,
    #[arg(long, global = true, hide = true)]
    no_cli_auto_prompt: bool,
    #[arg(long, global = true, hide = true)]
    no_paginate: bool,
    #[arg(long, global = true, hide = true, value_name = "SECONDS")]
    cli_read_timeout: Option<u32>,
    #[arg(long, global = true, hide = true, value_name = "SECONDS")]
    cli_connect_timeout: Option<u32>,
    #[arg(long, global = true, hide = true, value_parser = ["base64", "raw-in-base64-out"])]
    cli_binary_format: Option<String>,
    #[arg(long, global = true, hide = true, value_name = "FORMAT")]
    cli_error_format: Option<String>,
}

fn only_crc64nvme(name: &str) -> Result<String, &'static str> {
    let why = "every upload carries a CRC64NVME checksum, and no other; leave the flag out";
    if name.eq_ignore_ascii_case("CRC64NVME") { Ok(name.into()) } else { Err(why) }
}

#[derive(Args)]
pub struct OfCopy {
    #[arg(long, hide = true, value_parser = only_crc64nvme)]
    checksum_algorithm: Option<String>,
    #[arg(long, hide = true, value_parser = ["ENABLED"])]
    checksum_mode: Option<String>,
    #[arg(long, hide = true, value_parser = ["COPY", "REPLACE"])]
    metadata_directive: Option<String>,
    #[arg(long, hide = true, value_parser = ["none", "metadata-directive", "default", "all"])]
    copy_props: Option<String>,
    #[arg(long, hide = true, value_parser = ["ignore", "skip", "warn", "error"])]
    case_conflict: Option<String>,
    #[arg(long, hide = true, value_name = "REGION")]
    source_region: Option<String>,
    #[arg(long, hide = true, value_name = "COUNT")]
    page_size: Option<u32>,
    #[arg(long, hide = true, value_name = "SECONDS")]
    progress_frequency: Option<u32>,
    #[arg(long, hide = true)]
    progress_multiline: bool,
    #[arg(long, hide = true)]
    ignore_glacier_warnings: bool,
    #[arg(long, hide = true)]
    force_glacier_transfer: bool,
}
