//! Parsers for the values of flags.

use std::time::Duration;

use jiff::civil::DateTime;
use jiff::fmt::rfc2822;
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp};

use crate::aws::Arn;

const LONGEST_DURATION: Duration = Duration::from_secs(3650 * 24 * 3600);

/// `90`, `90s`, `20m`, `1h30m` or `7d`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    if is_number(text) { duration_with_unit(&format!("{text}s")) } else { duration_with_unit(text) }
}

pub fn duration_with_unit(text: &str) -> Result<Duration, String> {
    if is_number(text) {
        return Err(format!("a unit is required, as in {text}m, {text}h or {text}d"));
    }
    let span: Span = text.trim().parse().map_err(|_| "expected a duration such as 90s, 20m, 1h30m or 7d")?;
    let exact = span.to_duration(SpanRelativeTo::days_are_24_hours()).map_err(|_| "months and years vary; use days")?;
    let duration = Duration::try_from(exact).map_err(|_| "a duration cannot be negative")?;
    if duration > LONGEST_DURATION { Err("a duration may be ten years at most".into()) } else { Ok(duration) }
}

fn is_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// `1048576`, `16MiB` or `1.5GB`.
pub fn size(text: &str) -> Result<u64, String> {
    match text.trim().parse::<bytesize::ByteSize>() {
        Ok(size) if size.as_u64() < 1 << 60 => Ok(size.as_u64()),
        _ => Err("expected a size such as 1048576, 16MiB or 2GB".into()),
    }
}

/// Bytes a second: a size, with or without `/s`.
pub fn rate(text: &str) -> Result<u64, String> {
    match size(text.strip_suffix("/s").unwrap_or(text)) {
        Ok(rate) if rate >= 1000 => Ok(rate),
        _ => Err("expected a rate of at least 1KB/s, such as 50MB/s".into()),
    }
}

/// An RFC 3339 time, an HTTP date, or a date and time in UTC.
pub fn time(text: &str) -> Result<Timestamp, String> {
    (text.parse::<Timestamp>().ok())
        .or_else(|| rfc2822::DateTimeParser::new().parse_timestamp(text).ok())
        .or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
        .filter(|time| time.as_second() >= 0)
        .ok_or_else(|| "expected a time such as 2030-01-31T12:00:00Z".into())
}

/// A time, or as in the AWS CLI a number of seconds since 1970.
pub fn expiry(text: &str) -> Result<Timestamp, String> {
    let seconds = || Timestamp::from_second(text.parse::<i64>().ok().filter(|seconds| *seconds >= -1)?).ok();
    let in_utc = || time(text.strip_suffix(" UTC").or(text.strip_suffix(" GMT"))?).ok();
    time(text).or_else(|why| seconds().or_else(in_utc).ok_or(why))
}

pub fn key_value(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some(("", _)) => Err("the key is empty".into()),
        Some((key, value)) => Ok((key.into(), value.into())),
        None => Err("expected KEY=VALUE".into()),
    }
}

pub fn header(text: &str) -> Result<String, String> {
    if text.contains(|c: char| c.is_control() && c != '\t') {
        return Err("a header cannot hold a line break or another control character".into());
    }
    if text.trim().is_empty() { Err("the value is empty".into()) } else { Ok(text.trim().into()) }
}

pub fn account(text: &str) -> Result<String, String> {
    if Arn::is_account(text) { Ok(text.into()) } else { Err("an account id has twelve digits".into()) }
}

/// A parser of ids such as `vpc-0abc`.
pub fn ec2_id(prefix: &'static str) -> impl Fn(&str) -> Result<String, String> + Clone {
    move |text| {
        let digits = text.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('-'));
        match digits {
            Some(digits) if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                Ok(text.into())
            }
            _ => Err(format!("{text:?} is not an id such as {prefix}-0123456789abcdef0")),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded::cases;

    #[test]
    fn durations_are_read_as_people_write_them() {
        for (text, seconds) in [("90", 90), ("0", 0), ("90s", 90), ("20m", 1200), ("1h30m", 5400), ("7d", 604_800)] {
            assert_eq!(duration(text), Ok(Duration::from_secs(seconds)), "{text}");
        }
        assert_eq!(duration("0.25"), Ok(Duration::from_millis(250)));
        for text in ["", "-5", "-5s", "5x", "1mo", "1e9", "99999999999999999999", "4000d", "5m ago"] {
            assert!(duration(text).is_err(), "{text}");
        }
        assert!(duration_with_unit("7").unwrap_err().contains("7d"));
    }

    #[test]
    fn sizes_rates_and_times_are_read() {
        assert_eq!((size("16MiB"), size("5"), rate("50MB/s")), (Ok(16 << 20), Ok(5), Ok(50_000_000)));
        assert!(size("-1").is_err() && size("lots").is_err() && size("999999EB").is_err() && rate("0").is_err());
        for text in ["2030-01-31T00:00:00Z", "2030-01-31", "Thu, 31 Jan 2030 00:00:00 GMT"] {
            assert_eq!(time(text).map(Timestamp::as_second), Ok(1_896_048_000), "{text}");
        }
        for text in ["1896048000", "20300131", "2030-01-31 00:00:00 UTC"] {
            assert_eq!(expiry(text).map(Timestamp::as_second), Ok(1_896_048_000), "{text}");
        }
        assert!(expiry("0").is_ok() && expiry("-1").is_ok() && expiry("-2").is_err() && expiry("soon").is_err());
    }

    proptest! {
        #![proptest_config(cases(500))]

        #[test]
        fn no_text_panics(text in r"(?s).{0,12}|[0-9.dhms -]{0,24}|[0-9.]{1,22} ?[KMGE]?i?B?") {
            prop_assert!(duration(&text).is_err() || duration(&text).unwrap() <= LONGEST_DURATION);
            drop((size(&text), rate(&text), time(&text), key_value(&text)));
        }

        #[test]
        fn durations_add_up(hours in 0..100u64, minutes in 0..100u64, seconds in 0..100u64) {
            let parsed = duration(&format!("{hours}h{minutes}m{seconds}s"));
            prop_assert_eq!(parsed, Ok(Duration::from_secs(hours * 3600 + minutes * 60 + seconds)));
        }
    }
}
