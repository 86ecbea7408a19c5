//! The command line: arguments become validated requests, and a run's report becomes an exit code.

mod args;
mod debug_log;
mod execute;
mod file_url;
mod file_value;
mod generated;
mod habits;
mod hints;
mod id_list;
mod json_list;
mod mfa_prompt;
mod plan_file;
mod policy;
mod prompt;
#[cfg(test)]
mod python;
mod report_file;
mod show;
mod signals;
mod tags;
mod task;
mod text_file;
mod titles;
mod user_data;
mod values;

use std::io::{self, Write};

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use self::args::{Cli, Command, PolicyFlags};
use crate::model::{self, Exit};
use crate::render::{self, RetryWouldBlock, complain};

pub fn main() -> Exit {
    let matches = match read_arguments() {
        Ok(matches) => matches,
        Err(message) => {
            complain(&message, anstream::ColorChoice::Auto);
            return Exit::Usage;
        }
    };
    let Cli { global, command } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let color = global.color();
    let outcome = match command {
        Command::Job(job) => execute::run(global.into(), job, matches.into()),
        Command::Show { files } => show::read(&files)
            .and_then(|reports| render::saved(&reports, global.output, global.verbose, color))
            .and_then(|text| print(text.as_bytes())),
        Command::Completions { shell } => print(&generated::completions(shell)),
        Command::Man { directory } => generated::write_man_pages(&directory).map(|()| Exit::Success),
        Command::Schema => print(format!("{:#}\n", model::schema().as_value()).as_bytes()),
        Command::IamPolicy { command, .. } => {
            policy::document(&command.join(" "), &PolicyFlags::given(&matches), global.dry_run || global.wait_only)
                .and_then(|policy| print(format!("{policy:#}\n").as_bytes()))
        }
    };
    outcome.unwrap_or_else(|message| {
        complain(&message, color);
        Exit::Usage
    })
}

fn read_arguments() -> Result<ArgMatches, String> {
    let words = habits::with_dashes_after_exec(std::env::args_os().collect())?;
    // Shortening the help of every command would slow each start, so that is left to a line that does not parse.
    let parsed = Cli::command().try_get_matches_from(&words).or_else(|_| args::command().try_get_matches_from(&words));
    parsed.map_err(|error| match habits::advice(&error, &words) {
        Some(advice) => advice,
        None => error.exit(),
    })
}

fn print(text: &[u8]) -> Result<Exit, String> {
    let mut out = RetryWouldBlock(io::stdout().lock());
    match out.write_all(text).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(&format!("the output could not be written: {error}"), anstream::ColorChoice::Auto);
            Ok(Exit::Failed)
        }
        _ => Ok(Exit::Success),
    }
}

/// Reads the flags of `emr terminate` as a real run does.
#[cfg(test)]
pub fn emr_request(flags: &str) -> Result<crate::commands::emr::Request, String> {
    let words = ["settle", "emr", "terminate"].into_iter().chain(flags.split(' '));
    let matches = args::command().try_get_matches_from(words).map_err(|error| error.to_string())?;
    match Cli::from_arg_matches(&matches).map_err(|error| error.to_string())?.command {
        Command::Job(args::Job::Emr(args::Emr::Terminate(terminate))) => terminate.request(&matches),
        _ => unreachable!(),
    }
}
