//! What is made from the definitions of arguments and codes: completions, man pages and the reference.

use std::fs;
use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use super::args::Cli;

pub fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "settle", &mut script);
    if shell == Shell::Zsh {
        // With two colons, zsh would complete no flag after an operand.
        return String::from_utf8_lossy(&script).replace("\n'*::", "\n'*:").into_bytes();
    }
    script
}

pub fn write_man_pages(directory: &Path) -> Result<(), String> {
    fs::create_dir_all(directory)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), directory))
        .map_err(|error| format!("the man pages cannot be written to {}: {error}", directory.display()))
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use clap::{Arg, Command};

    use super::*;
    use crate::model::{Code, Severity};

    fn flag_row(arg: &Arg) -> String {
        let takes_value = arg.get_action().takes_values();
        let value =
            arg.get_value_names().and_then(|names| names.first()).filter(|_| takes_value).map(ToString::to_string);
        let names =
            [arg.get_short().map(|short| format!("-{short},")), arg.get_long().map(|long| format!("--{long}")), value];
        let mut help = arg.get_help().map(ToString::to_string).unwrap_or_default();
        let choices: Vec<_> = arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        if takes_value && !choices.is_empty() {
            help += &format!(" [one of: {}]", choices.join(", "));
        }
        if let Some(default) = arg.get_default_values().first().filter(|_| takes_value) {
            help += &format!(" [default: {}]", default.display());
        }
        let names: Vec<_> = names.into_iter().flatten().collect();
        format!("| `{}` | {} |\n", names.join(" "), help.trim().replace('*', "\\*"))
    }

    fn section(command: &mut Command, is_root: bool) -> String {
        let mut text = String::new();
        if is_root || !command.has_subcommands() {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let usage = command.render_usage().to_string();
            text = format!("\n## {}\n\n{about}.\n\n```text\n{usage}\n", command.get_bin_name().unwrap_or("settle"));
            text += &format!("\n{}\n```\n", command.get_after_help().map(ToString::to_string).unwrap_or_default());
            let own = command.get_arguments().filter(|arg| arg.is_global_set() == is_root && arg.get_id() != "help");
            let rows: String = own.filter(|arg| !arg.is_hide_set()).map(flag_row).collect();
            if !rows.is_empty() {
                text += &format!("\n| Argument | Meaning |\n|---|---|\n{rows}");
            }
        }
        text.extend(command.get_subcommands_mut().map(|command| section(command, false)));
        text
    }

    fn code_table(heading: &str, severity: Severity) -> String {
        let mut text = format!("\n### {heading}\n\n| Code | Meaning |\n|---|---|\n");
        let codes = Code::ALL.iter().filter(|code| code.severity() == severity);
        text.extend(codes.map(|code| format!("| `{}` | {} |\n", code.as_str(), code.meaning())));
        text
    }

    fn codes() -> String {
        format!(
            "\n## Codes\n\nThese are settle's own. [An error from AWS](output.md#warnings-and-errors) keeps AWS's \
             code.\n{}{}{}",
            code_table("Errors", Severity::Error),
            code_table("Warnings", Severity::Warning),
            code_table("Errors or warnings", Severity::Either)
        )
    }

    fn reference() -> String {
        let mut command = Cli::command();
        command.build();
        format!(
            "# Command reference\n\n`make generate` writes this page from \
             `src/cli/args/` and `src/model/code.rs`.\n{}{}",
            section(&mut command, true),
            codes()
        )
    }

    fn files() -> Vec<(PathBuf, Vec<u8>)> {
        let mut files = vec![("docs/reference.md".into(), reference().into_bytes())];
        for shell in [Shell::Bash, Shell::Zsh, Shell::Fish, Shell::PowerShell] {
            files.push((
                Path::new("completions").join(clap_complete::Generator::file_name(&shell, "settle")),
                completions(shell),
            ));
        }
        files
    }

    #[test]
    fn the_generated_files_are_current() {
        files().into_iter().for_each(|(path, content)| crate::generated::assert_current(path, content));
    }

    #[test]
    fn the_definitions_are_consistent() {
        Cli::command().debug_assert();
    }
}
