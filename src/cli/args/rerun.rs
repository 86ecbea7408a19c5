//! The flags for a printed command that finishes a run's job.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory};

use super::Cli;
use super::selection::SELECTORS;

/// These say how one run goes and what it prints. The printed command names its own region.
const OF_ONE_RUN: [&str; 11] =
    ["dry_run", "wait_only", "timeout", "yes", "region", "output", "report", "quiet", "verbose", "debug", "color"];

/// Each flag that was typed and `applies`, quoted for a shell. Selectors are left out, since a rerun names its targets.
pub fn flags(mut matches: &ArgMatches, applies: impl Fn(&Arg) -> bool) -> Vec<String> {
    let root = Cli::command();
    let mut command = &root;
    while let Some((name, inner)) = matches.subcommand() {
        command = command.find_subcommand(name).unwrap_or(command);
        matches = inner;
    }
    let is_repeated = |arg: &&Arg| {
        let id = arg.get_id().as_str();
        let is_typed = matches.value_source(id) == Some(ValueSource::CommandLine);
        is_typed && applies(arg) && !OF_ONE_RUN.contains(&id) && arg.get_help_heading() != Some(SELECTORS)
    };
    let repeated = command.get_arguments().chain(root.get_arguments()).filter(is_repeated);
    repeated.flat_map(|arg| as_typed(arg, matches)).collect()
}

fn as_typed(arg: &Arg, matches: &ArgMatches) -> Vec<String> {
    let Some(flag) = arg.get_long() else { return Vec::new() };
    if !arg.get_action().takes_values() {
        return vec![format!("--{flag}")];
    }
    let values = matches.get_raw(arg.get_id().as_str()).into_iter().flatten().map(|value| value.to_string_lossy());
    // An address with a password in it is not repeated.
    let printable = values.filter(|value| flag != "endpoint-url" || !value.contains('@'));
    printable.filter_map(|value| Some(format!("--{flag} {}", shlex::try_quote(&value).ok()?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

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
