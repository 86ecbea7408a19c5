//! Makes the commands in a report's hints act where the run did, and not on the default account.

use std::cell::LazyCell;

use clap::ArgMatches;
use regex_lite::Regex;

use super::args::rerun;
use crate::model::Report;

/// A program whose commands stand in hints.
struct Program {
    word: &'static str,
    /// The flags go where its first group ends.
    pattern: &'static str,
    /// The ids of the run's flags that it takes.
    takes: &'static [&'static str],
}

const PROGRAMS: [Program; 2] = [
    // An operation has a hyphen, which leaves out `aws sso login` and `aws configure set`.
    Program {
        word: "aws ",
        pattern: r"\baws ([a-z0-9]+ [a-z]+-[a-z-]+)",
        takes: &["profile", "endpoint_url", "ca_bundle"],
    },
    // A launch's name may end in a full stop too.
    Program {
        word: "settle ",
        pattern: r"\bsettle (?:ec2|eks) teardown (\S+?)(?:[, ]|\.?$|\. [A-Z])",
        takes: &["profile", "endpoint_url", "ca_bundle", "expect_account"],
    },
];

struct Completion {
    word: &'static str,
    command: Regex,
    /// Each with its value, quoted for a shell.
    flags: Vec<String>,
}

impl Completion {
    fn apply(&self, hint: &mut String, region: &str) {
        // A tree can have a million hints, and the pattern is slow.
        if !hint.contains(self.word) {
            return;
        }
        let Some(found) = self.command.captures(hint.as_str()).and_then(|groups| groups.get(1)) else { return };
        let end = found.end();
        let rest = &hint[end..];
        // It is complete, or is about another profile than the run's.
        if rest.contains(" --profile ") {
            return;
        }
        let region = (!found.as_str().starts_with("arn:")).then(|| format!("--region {region}"));
        let is_missing = |flag: &str| flag.split_once(' ').is_some_and(|(name, _)| !rest.contains(name));
        let missing = self.flags.iter().chain(&region).filter(|flag| is_missing(flag.as_str()));
        let added: String = missing.map(|flag| format!(" {flag}")).collect();
        hint.insert_str(end, &added);
    }
}

fn completions(matches: &ArgMatches) -> Vec<Completion> {
    let completion = |program: &Program| {
        let flags = rerun::flags(matches, |arg| program.takes.contains(&arg.get_id().as_str()));
        Some(Completion { word: program.word, command: Regex::new(program.pattern).ok()?, flags })
    };
    PROGRAMS.iter().filter_map(completion).collect()
}

/// `region` is the run's own.
pub fn complete(report: &mut Report, matches: &ArgMatches, region: &str) {
    // Most runs have no hint, and reading the flags again takes a millisecond.
    let completions = LazyCell::new(|| completions(matches));
    let complete = |hint: &mut String, region: &str| completions.iter().for_each(|each| each.apply(hint, region));
    if let Some(problem) = &mut report.error {
        complete(&mut problem.hint, region);
    }
    for target in &mut report.targets {
        if let Some(problem) = &mut target.error {
            complete(&mut problem.hint, &target.region);
        }
    }
    for remnant in report.remains.iter_mut().flatten() {
        complete(&mut remnant.hint, &remnant.region);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::args;

    #[test]
    fn a_command_gets_the_flags_that_it_lacks() {
        let line = "settle ec2 teardown b --profile lab --grace 0";
        let completions = completions(&args::command().try_get_matches_from(line.split(' ')).unwrap());
        // The flags are expected in place of the caret.
        for (marked, flags) in [
            ("First run settle ec2 teardown b^.", " --profile lab --region r"),
            ("Run settle ec2 teardown b.1^, then launch again.", " --profile lab --region r"),
            ("settle ec2 teardown b.^ --region r", " --profile lab"),
            ("settle eks teardown arn:aws:eks:r:1:cluster/c^ --delete-stacks", " --profile lab"),
            ("Then: aws ec2 delete-volume^ --volume-id v --region r", " --profile lab"),
            ("aws sts get-caller-identity^ --profile ops", ""),
            ("Run: aws sso login^", ""),
        ] {
            let mut hint = marked.replace('^', "");
            completions.iter().for_each(|completion| completion.apply(&mut hint, "r"));
            assert_eq!(hint, marked.replace('^', flags));
        }
    }
}
