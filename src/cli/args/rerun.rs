//! The flags for a printed command that finishes a run's job.

use clap::{Arg, ArgMatches};

use super::selection::SELECTORS;
use super::typed::{self, Typed};

/// These say how one run goes and what it prints. The printed command names its own region.
const OF_ONE_RUN: [&str; 11] =
    ["dry_run", "wait_only", "timeout", "yes", "region", "output", "report", "quiet", "verbose", "debug", "color"];

/// Each flag that was typed and `applies`, quoted for a shell. Selectors are left out, since a rerun names its targets.
pub fn flags(matches: &ArgMatches, applies: impl Fn(&Arg) -> bool) -> Vec<String> {
    let is_repeated = |arg: &Arg| {
        applies(arg) && !OF_ONE_RUN.contains(&arg.get_id().as_str()) && arg.get_help_heading() != Some(SELECTORS)
    };
    typed::all(matches).iter().filter(|it| is_repeated(&it.arg)).flat_map(quoted).collect()
}

fn quoted(typed: &Typed<'_>) -> Vec<String> {
    let arg = &typed.arg;
    let Some(flag) = arg.get_long() else { return Vec::new() };
    if !arg.get_action().takes_values() {
        return vec![format!("--{flag}")];
    }
    let values = typed.values.iter().map(|value| value.to_string_lossy());
    // An address with a password in it is not repeated.
    let printable = values.filter(|value| flag != "endpoint-url" || !value.contains('@'));
    printable.filter_map(|value| Some(format!("--{flag} {}", shlex::try_quote(&value).ok()?))).collect()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::args::Cli;

    fn repeated(line: &str, applies: fn(&Arg) -> bool) -> String {
        flags(&Cli::command().try_get_matches_from(shlex::split(line).unwrap()).unwrap(), applies).join(" ")
    }

    #[test]
    fn a_rerun_has_what_was_typed_but_for_targets_and_the_manner_of_the_run() {
        let line = "settle --profile 'my lab' eks teardown shop --delete-dns a.com,b.com --missing-ok \
                    --terraform-state=- --max-targets 3 --yes --timeout 1 --output json --endpoint-url http://a:b@c";
        assert_eq!(
            repeated(line, |_| true),
            "--delete-dns a.com --delete-dns b.com --missing-ok --terraform-state - --profile 'my lab'"
        );
        assert_eq!(repeated(line, Arg::is_global_set), "--profile 'my lab'");
    }
}
