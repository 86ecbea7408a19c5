//! The arguments of a command line, for what holds of them whatever the command.

use std::ffi::OsStr;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory};

use super::Cli;

/// A flag or an operand that was typed.
pub struct Typed<'m> {
    pub arg: Arg,
    pub values: Vec<&'m OsStr>,
}

impl Typed<'_> {
    /// As in `--plan` or `SOURCE`.
    pub fn name(&self) -> String {
        match (self.arg.get_long(), self.arg.get_value_names()) {
            (Some(flag), _) => format!("--{flag}"),
            (None, Some([name, ..])) => name.to_string(),
            (None, _) => self.arg.get_id().to_string(),
        }
    }
}

/// The command's own come first, and then those of every command.
pub fn all(mut matches: &ArgMatches) -> Vec<Typed<'_>> {
    let root = Cli::command();
    let mut command = &root;
    while let Some((name, inner)) = matches.subcommand() {
        command = command.find_subcommand(name).unwrap_or(command);
        matches = inner;
    }
    let mut all = Vec::new();
    for arg in command.get_arguments().chain(root.get_arguments()) {
        let id = arg.get_id().as_str();
        if matches.value_source(id) == Some(ValueSource::CommandLine) {
            all.push(Typed { arg: arg.clone(), values: matches.get_raw(id).into_iter().flatten().collect() });
        }
    }
    all
}
