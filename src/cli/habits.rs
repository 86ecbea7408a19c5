//! Command lines as the AWS CLI would take them: where one fails here, the message says what to type.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};

const TERMINATE: &str = "use settle emr terminate ID...";
const PUT: &str =
    "use settle s3 put SOURCE s3://BUCKET/KEY, which takes the flags of aws s3 cp, or settle s3 get to download";
const TEARDOWN: &str = "use settle eks teardown NAME, which deletes the whole cluster and all that it owns";
const LAUNCH: &str = "use settle ec2 launch NAME --image AMI --instance-types TYPES --subnets IDS";

/// Services, their commands, and what does that job here.
const COMMANDS: &[(&str, &str, &str)] = &[
    ("emr", "terminate-clusters terminate-cluster terminate-job-flows delete teardown", TERMINATE),
    ("emr", "wait", "to wait for a cluster's end, use settle emr terminate ID --wait-only"),
    ("emr", "list-clusters", "to see what would be ended, use settle emr terminate --match-name GLOB --dry-run"),
    (
        "emr",
        "modify-cluster-attributes",
        "to end a protected cluster, use settle emr terminate ID --disable-protection",
    ),
    ("emr-serverless", "stop-application", "use settle emr-serverless stop ID..."),
    ("emr-serverless", "delete-application terminate teardown", "use settle emr-serverless delete ID..."),
    (
        "emr-serverless",
        "cancel-job-run cancel",
        "settle emr-serverless stop ID --cancel-jobs cancels all of an application's job runs, and stops it",
    ),
    (
        "emr-serverless",
        "list-applications",
        "to see what would be stopped, use settle emr-serverless stop --match-name GLOB --dry-run",
    ),
    ("s3 s3api", "cp copy upload put-object", PUT),
    ("s3", "mv move", "use settle s3 put SOURCE s3://BUCKET/KEY --remove-source"),
    ("s3 s3api", "wait", "to wait for an object, use settle s3 put SOURCE s3://BUCKET/KEY --wait-only"),
    ("s3 s3api", "download get-object", "use settle s3 get s3://BUCKET/KEY DEST"),
    ("s3 s3api", "delete delete-object delete-objects", "use settle s3 rm s3://BUCKET/KEY"),
    ("s3 s3api", "delete-bucket", "use settle s3 rb s3://BUCKET"),
    ("s3", "ls mb presign website", "settle has s3 put, get, sync, verify, rm and rb; use aws s3 for the rest"),
    ("eks", "delete-cluster delete destroy terminate", TEARDOWN),
    ("delete", "cluster", TEARDOWN),
    (
        "eks",
        "delete-nodegroup delete-fargate-profile",
        "settle eks teardown NAME deletes these only with their cluster",
    ),
    ("eks", "wait", "to wait for a cluster's end, use settle eks teardown NAME --wait-only"),
    ("ec2", "run-instances create-fleet request-spot-instances request-spot-fleet", LAUNCH),
    (
        "ec2",
        "terminate-instances delete-fleets terminate delete",
        "settle ec2 teardown NAME removes what settle ec2 launch NAME made, and takes no ids",
    ),
    (
        "ec2",
        "wait describe-instances",
        "for a launch's instances and addresses, use settle ec2 launch NAME --wait-only",
    ),
];

/// Services (none for all), flags, and what to use in their place.
const FLAGS: &[(&str, &str, &str)] = &[
    ("", "--no-verify-ssl", "certificates are always checked, so give the server's with --ca-bundle FILE"),
    ("", "--no-sign-request", "every request is signed, so give credentials"),
    ("", "--query", "use --output json, and pick from the report with a tool such as jq"),
    ("", "--cli-input-json --cli-input-yaml --generate-cli-skeleton", "give each option as a flag; --help lists them"),
    ("", "--wait", "every command waits, so leave it out"),
    ("emr", "--cluster-ids --cluster-id", "give the ids alone, as in settle emr terminate ID..."),
    ("emr-serverless", "--application-id", "give the ids alone, as in settle emr-serverless stop ID..."),
    ("emr-serverless", "--force --force-stop --include-busy", "use --drain to wait for job runs, or --cancel-jobs"),
    ("eks", "--name --cluster-name --cluster", "give the name alone, as in settle eks teardown NAME"),
    ("s3", "--bucket --key --body", "give a file and a URL, as in settle s3 put FILE s3://BUCKET/KEY"),
    ("s3", "--grants", "use a canned --acl or a bucket policy"),
    ("s3", "--sse-customer-algorithm --sse-customer-key --sse-customer-key-md5", "use --sse-c and --sse-c-key"),
    ("s3", "--sse-c-copy-source --sse-c-copy-source-key", "copy between buckets with aws s3 cp"),
    ("s3", "--remove-source-files", "use --remove-source"),
    ("s3", "--delete-excluded", "--delete spares what the filters exclude, so leave it out"),
    ("s3", "--size-only --exact-timestamps", "content decides what is unchanged, so leave it out"),
    ("s3", "--no-clobber --if-none-match", "use --no-overwrite"),
    ("s3", "--server-side-encryption", "use --sse"),
    ("s3", "--ssekms-key-id", "use --sse-kms-key-id"),
    ("s3 ec2", "--tags --tagging --tag-specifications", "use --tag KEY=VALUE, once for each tag"),
    ("ec2", "--image-id", "use --image"),
    ("ec2", "--instance-type", "use --instance-types"),
    ("ec2", "--subnet-id --subnet-ids", "use --subnets"),
    ("ec2", "--security-group-ids", "use --security-groups, with commas between the ids"),
    ("ec2", "--iam-instance-profile", "use --instance-profile NAME"),
    ("ec2", "--associate-public-ip-address", "use --public-ip"),
    ("ec2", "--no-associate-public-ip-address", "use --no-public-ip"),
    ("ec2", "--block-device-mappings", "use --disk-size for the root volume"),
    ("ec2", "--instance-market-options --spot-price", "spot is the default; see --max-price and --on-demand"),
    ("ec2", "--client-token", "the launch's NAME takes its place"),
    ("ec2", "--instance-ids --fleet-ids", "give the NAME that settle ec2 launch was given"),
];

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// A better message than the parser's, if `words` failed for a name that the AWS CLI has.
pub fn advice(error: &clap::Error, words: &[OsString]) -> Option<String> {
    let words: Vec<&str> = words.iter().skip(1).filter_map(|word| word.to_str()).collect();
    match (error.kind(), error.get(ContextKind::InvalidArg)) {
        (ErrorKind::InvalidSubcommand, _) => for_command(&words),
        (ErrorKind::UnknownArgument, Some(ContextValue::String(flag))) => for_flag(flag, &words),
        _ => None,
    }
}

fn for_command(words: &[&str]) -> Option<String> {
    let is_service = |word: &str| COMMANDS.iter().any(|(services, ..)| is_among(services, word));
    let mut words = words.iter().copied().skip_while(|word| !is_service(word));
    let service = words.next()?;
    words.find_map(|verb| {
        let row = COMMANDS.iter().find(|(services, verbs, _)| is_among(services, service) && is_among(verbs, verb))?;
        Some(format!("there is no command \"{service} {verb}\": {}", row.2))
    })
}

fn for_flag(flag: &str, words: &[&str]) -> Option<String> {
    let service =
        words.iter().copied().find(|word| is_among("emr emr-serverless s3 eks ec2", word)).unwrap_or_default();
    let applies = |services: &str| services.is_empty() || is_among(services, service);
    let row = FLAGS.iter().find(|(services, flags, _)| applies(services) && is_among(flags, flag))?;
    Some(format!("there is no {flag}: {}", row.2))
}

/// Adds the `--` to `s3://BUCKET/KEY --exec COMMAND`, unless a flag follows that could be settle's or the command's.
pub fn with_dashes_after_exec(mut words: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let starts_with = |word: &OsString, start: &str| word.as_encoded_bytes().starts_with(start.as_bytes());
    let Some(at) = words.iter().position(|word| word == "--exec") else { return Ok(words) };
    let lacks_dashes = words.iter().all(|word| word != "--")
        && words.iter().take(at).any(|word| starts_with(word, "s3://"))
        && words.get(at + 1).is_some_and(|word| !starts_with(word, "-"));
    if !lacks_dashes {
        return Ok(words);
    }
    if words.iter().skip(at + 1).any(|word| starts_with(word, "-")) {
        return Err("a flag after --exec could be settle's or the command's, so put settle's first and -- before the \
                    command: settle s3 put s3://BUCKET/KEY --exec -- COMMAND..."
            .into());
    }
    words.insert(at + 1, "--".into());
    Ok(words)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::args::Cli;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn the_names_of_the_aws_cli_lead_to_ours() {
        for (line, ours) in [
            ("settle s3 cp a s3://b/", "s3 put"),
            ("settle s3api --region r put-object", "s3 put"),
            ("settle aws emr terminate-clusters --cluster-ids j-1", "emr terminate"),
            ("settle emr-serverless stop-application --application-id a", "emr-serverless stop ID"),
            ("settle emr-serverless delete a --force", "--cancel-jobs"),
            ("settle eks teardown --name=shop", "teardown NAME"),
            ("settle s3 put a s3://b/ --no-verify-ssl", "--ca-bundle"),
        ] {
            let error = Cli::command().try_get_matches_from(words(line)).unwrap_err();
            assert!(advice(&error, &words(line)).unwrap().contains(ours), "{line}");
        }
    }

    #[test]
    fn exec_gets_its_dashes_only_where_nothing_is_in_doubt() {
        let read = |line: &str| with_dashes_after_exec(words(line));
        assert_eq!(read("put s3://b/k --exec echo rows"), Ok(words("put s3://b/k --exec -- echo rows")));
        assert!(read("put s3://b/k --exec echo rows --dry-run").is_err());
        for line in ["put s3://b/k --exec -- grep -r a", "put --exec s3://b/k", "put s3://b/k --exec --help"] {
            assert_eq!(read(line), Ok(words(line)));
        }
    }
}
