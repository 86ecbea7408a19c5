//! `-h` fits one screen, so it shows only the everyday flags. `--help` has all.

use clap::{Arg, Command};

const EVERYDAY: [&str; 28] = [
    "all-versions",
    "cancel-jobs",
    "count",
    "delete",
    "delete-stacks",
    "delete-volumes",
    "download",
    "drain",
    "dry-run",
    "exclude",
    "expired",
    "force",
    "idle-for",
    "image",
    "instance-types",
    "match-name",
    "match-tag",
    "one-way",
    "output",
    "profile",
    "recursive",
    "region",
    "subnets",
    "terraform-state",
    "timeout",
    "ttl",
    "wait-for",
    "yes",
];

/// The commands that call no service, each with the ids of the global flags that it has a use for.
const LOCAL: [(&str, &[&str]); 5] =
    [("show", &["output"]), ("iam-policy", &["dry_run"]), ("completions", &[]), ("man", &[]), ("schema", &[])];

pub fn shortened(root: Command) -> Command {
    let root = with_everyday_flags(root);
    let global: Vec<Arg> = root.get_arguments().cloned().collect();
    root.mut_subcommands(|command| {
        let Some((_, used)) = LOCAL.into_iter().find(|(name, _)| *name == command.get_name()) else { return command };
        // A command's own copy of a global flag takes that flag's place.
        let unused = global.iter().filter(|arg| !used.contains(&arg.get_id().as_str()));
        command.args(unused.map(|arg| arg.clone().hide_short_help(true)))
    })
}

fn with_everyday_flags(command: Command) -> Command {
    let is_job = command.get_name() != "iam-policy";
    let shorten = |arg: Arg| {
        let is_rare = is_job && arg.get_long().is_some_and(|name| !EVERYDAY.contains(&name));
        arg.hide_short_help(is_rare)
    };
    command.mut_args(shorten).mut_subcommands(with_everyday_flags)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::args;

    fn check(command: &mut Command) {
        let help = command.clone().term_width(100).render_help().to_string();
        assert!(help.lines().count() <= 40, "{help}");
        assert!(command.has_subcommands() || help.contains("Examples:"), "{help}");
        command.get_subcommands_mut().for_each(check);
    }

    #[test]
    fn each_short_help_fits_one_screen_and_has_an_example() {
        let mut command = args::command();
        command.build();
        check(&mut command);
    }
}
