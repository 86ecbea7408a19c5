# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_settle_global_optspecs
    string join \n dry-run wait-only timeout= grace= y/yes expect-account= region= profile= endpoint-url= ca-bundle= output= report= q/quiet v/verbose debug color= no-cli-pager no-cli-auto-prompt no-paginate cli-read-timeout= cli-connect-timeout= cli-binary-format= cli-error-format= h/help V/version
end

function __fish_settle_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_settle_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_settle_using_subcommand
    set -l cmd (__fish_settle_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c settle -n "__fish_settle_needs_command" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_needs_command" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_needs_command" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_needs_command" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_needs_command" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_needs_command" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_needs_command" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_needs_command" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_needs_command" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_needs_command" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_needs_command" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_needs_command" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_needs_command" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_needs_command" -l cli-error-format -r
complete -c settle -n "__fish_settle_needs_command" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_needs_command" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_needs_command" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_needs_command" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_needs_command" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_needs_command" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_needs_command" -l no-cli-pager
complete -c settle -n "__fish_settle_needs_command" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_needs_command" -l no-paginate
complete -c settle -n "__fish_settle_needs_command" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_needs_command" -s V -l version -d 'Print version'
complete -c settle -n "__fish_settle_needs_command" -f -a "emr" -d 'EMR clusters: terminate'
complete -c settle -n "__fish_settle_needs_command" -f -a "emr-serverless" -d 'EMR Serverless applications: stop, delete'
complete -c settle -n "__fish_settle_needs_command" -f -a "s3" -d 'S3 objects and buckets: put, get, sync, verify, rm, rb'
complete -c settle -n "__fish_settle_needs_command" -f -a "eks" -d 'EKS clusters: teardown'
complete -c settle -n "__fish_settle_needs_command" -f -a "ec2" -d 'EC2 spot instances: launch, run, teardown'
complete -c settle -n "__fish_settle_needs_command" -f -a "show" -d 'Print saved reports or plans, as text or markdown'
complete -c settle -n "__fish_settle_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c settle -n "__fish_settle_needs_command" -f -a "man" -d 'Write the man pages into a directory'
complete -c settle -n "__fish_settle_needs_command" -f -a "schema" -d 'Print the JSON Schema of the report and the events'
complete -c settle -n "__fish_settle_needs_command" -f -a "iam-policy" -d 'Print the IAM policy that a command needs; with --dry-run, just its reads'
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand emr; and not __fish_seen_subcommand_from terminate" -f -a "terminate" -d 'Terminate EMR clusters, and wait until each has ended'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l from-file -d 'Read ids from a list, a JSON array or a table; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l column -d 'The table\'s column that holds the ids' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l terraform-state -d 'Take the clusters of this Terraform state unless some are named, and say what to run next; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l plan -d 'Change only what this saved output of --dry-run --output json lists, in place of --yes; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l regions -d 'Search these regions at once; `all` is every region that the account has enabled' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l exclude-regions -d 'Leave these out of --regions' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l match-name -d 'Take clusters whose name matches; * and ? are wildcards' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l exclude-name -d 'Leave clusters whose name matches, in any letter case' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l match-tag -d 'Take clusters that have this tag' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l exclude-tag -d 'Leave clusters that have this tag, in any letter case' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l older-than -d 'Take clusters made longer ago than this, such as 7d' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l idle-for -d 'Take clusters whose last work ended at least this long ago, such as 2h' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l max-targets -d 'Refuse to act on more clusters than this [default: 20 for selectors and states, no limit for ids]' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l delete-security-groups -d 'Also delete the security groups that EMR made for the clusters, unless something else uses them'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l drain -d 'First wait until no step, session or notebook run is unfinished'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l disable-protection -d 'Lift termination protection'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l missing-ok -d 'Count an id that EMR does not know as terminated'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l skip-protected -d 'List protected clusters as kept, and do not fail for them'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l include-busy -d 'Also take clusters that are starting, or are not known to be idle'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand emr; and __fish_seen_subcommand_from terminate" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -f -a "stop" -d 'Stop EMR Serverless applications, and wait until each has stopped'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and not __fish_seen_subcommand_from stop delete" -f -a "delete" -d 'Stop and delete EMR Serverless applications, and wait until each is terminated'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l from-file -d 'Read ids from a list, a JSON array or a table; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l column -d 'The table\'s column that holds the ids' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l plan -d 'Change only what this saved output of --dry-run --output json lists, in place of --yes; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l regions -d 'Search these regions at once; `all` is every region that the account has enabled' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l exclude-regions -d 'Leave these out of --regions' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l match-name -d 'Take applications whose name matches; * and ? are wildcards' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l exclude-name -d 'Leave applications whose name matches, in any letter case' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l match-tag -d 'Take applications that have this tag' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l exclude-tag -d 'Leave applications that have this tag, in any letter case' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l older-than -d 'Take applications made longer ago than this, such as 7d' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l idle-for -d 'Take applications where no job run or session has ended, and nothing else has changed, for this long, such as 2h' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l max-targets -d 'Refuse to act on more applications than this [default: 20 for selectors, no limit for ids]' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l drain -d 'First wait until every job run and session has finished'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l cancel-jobs -d 'First cancel every job run that has not finished'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l missing-ok -d 'Count an id that EMR Serverless does not know as terminated'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from stop" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l from-file -d 'Read ids from a list, a JSON array or a table; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l column -d 'The table\'s column that holds the ids' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l plan -d 'Change only what this saved output of --dry-run --output json lists, in place of --yes; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l regions -d 'Search these regions at once; `all` is every region that the account has enabled' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l exclude-regions -d 'Leave these out of --regions' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l match-name -d 'Take applications whose name matches; * and ? are wildcards' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l exclude-name -d 'Leave applications whose name matches, in any letter case' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l match-tag -d 'Take applications that have this tag' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l exclude-tag -d 'Leave applications that have this tag, in any letter case' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l older-than -d 'Take applications made longer ago than this, such as 7d' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l idle-for -d 'Take applications where no job run or session has ended, and nothing else has changed, for this long, such as 2h' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l max-targets -d 'Refuse to act on more applications than this [default: 20 for selectors, no limit for ids]' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l drain -d 'First wait until every job run and session has finished'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l cancel-jobs -d 'First cancel every job run that has not finished'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l missing-ok -d 'Count an id that EMR Serverless does not know as terminated'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand emr-serverless; and __fish_seen_subcommand_from delete" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -f -a "put" -d 'Upload files, trees or streams, and read each object back'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -f -a "get" -d 'Download an object or a prefix, and prove each file before it gets its name'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -f -a "sync" -d 'Upload a directory or download a prefix; --delete makes the bucket a mirror'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -f -a "verify" -d 'Compare a file or a tree with the bucket, once, and write nothing'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -f -a "rm" -d 'Delete keys or folders, and see each gone'
complete -c settle -n "__fish_settle_using_subcommand s3; and not __fish_seen_subcommand_from put get sync verify rm rb" -f -a "rb" -d 'Delete a bucket, and wait until it is seen gone'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l exclude -d 'Leave out the files and folders that match; the last filter that matches decides' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l include -d 'Take back paths that an earlier --exclude left out' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l exclude-from -d 'Leave out what the patterns in this file match, one a line' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l max-delete -d 'Exit 1 before any write if more keys would be deleted [default: in a folder, 100 or twice its files]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l plan -d 'Delete only what this saved dry run lists; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l last -d 'Send paths that match only once every other object is confirmed' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l part-size -d 'Move larger files in parts of this size, from 5MiB to 5GiB' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l max-bandwidth -d 'The most bytes a second, such as 50MB/s' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l stall-timeout -d 'Exit 3 after this long without progress; 0 waits for ever' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l expected-bucket-owner -d 'Fail unless the bucket belongs to this account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l concurrency -d 'The most requests at once [default: adapts to the link]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l request-payer -d 'Agree to pay for requests to a Requester Pays bucket' -r -f -a "requester\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l expected-size -d 'A stream\'s likely size; only stores other than AWS need it, past 10,000 parts' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l content-type -d 'The Content-Type [default: guessed from the name]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l cache-control -d 'The Cache-Control header' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l cache-control-for -d 'The Cache-Control header of paths that match; the last match wins' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l content-encoding -d 'The Content-Encoding header' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l content-disposition -d 'The Content-Disposition header' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l content-language -d 'The Content-Language header' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l expires -d 'The Expires header, such as 2030-01-31T12:00:00Z' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l website-redirect -d 'Where a website bucket redirects requests for the object' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l metadata -d 'User metadata, as KEY=VALUE,KEY=VALUE, a JSON object, or file://PATH of either' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l tag -d 'Object tags, with commas between them' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l storage-class -d 'The storage class, such as STANDARD_IA' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l acl -d 'A canned ACL' -r -f -a "private\t''
public-read\t''
public-read-write\t''
authenticated-read\t''
aws-exec-read\t''
bucket-owner-read\t''
bucket-owner-full-control\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l sse -d 'Server-side encryption' -r -f -a "AES256\t''
aws:kms\t''
aws:kms:dsse\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l sse-kms-key-id -d 'The KMS key to encrypt with' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l sse-c -d 'The objects are encrypted with the key in --sse-c-key; the only method is AES256' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l sse-c-key -d 'The key\'s 32 bytes, not in base64; fileb://PATH keeps them out of the process list' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l object-lock-mode -d 'Lock each object in this mode' -r -f -a "GOVERNANCE\t''
COMPLIANCE\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l object-lock-retain-until-date -d 'When the lock ends, such as 2030-01-31T12:00:00Z' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l object-lock-legal-hold-status -d 'Put a legal hold on each object' -r -f -a "ON\t''
OFF\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l checksum-algorithm -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l checksum-mode -r -f -a "ENABLED\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l metadata-directive -r -f -a "COPY\t''
REPLACE\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l copy-props -r -f -a "none\t''
metadata-directive\t''
default\t''
all\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l case-conflict -r -f -a "ignore\t''
skip\t''
warn\t''
error\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l source-region -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l page-size -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l progress-frequency -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -s r -l recursive -d 'Upload everything under a directory'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l allow-secrets -d 'Upload .env, .git, .ssh and their like from a directory, which are refused otherwise'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l no-follow-symlinks -d 'Skip symbolic links'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l follow-symlinks -d 'Follow symbolic links (the default)'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l exec -d 'Upload the output of the command after --, and commit it only if that exits 0'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l framed-stdin -d 'For the Python package, which marks the end of its data so that its death cannot pass for that'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l allow-empty -d 'Accept a stream that holds nothing, or with --delete a folder'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l force -d 'Send objects that are already in place, and let a pipe replace the only copy'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l no-overwrite -d 'Fail where a key already holds other content'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l no-checksum-cache -d 'Read every file, though its checksum is remembered'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l delete -d 'Once every upload is confirmed, delete the keys under the destination that have no source'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l whole-bucket -d 'With --delete and --allow-empty, let an empty source empty the bucket\'s root'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l remove-source -d 'Delete each local file once its object has been read back'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l missing-ok -d 'Count a named file that is missing as moved'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l require-read-back -d 'Exit 4 if the object may not be read back'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l no-read-back -d 'Accept the server\'s receipt, for buckets whose consumer removes objects at once'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l path-style -d 'Put the bucket in the URL\'s path (the default with a custom endpoint)'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l only-show-errors -d 'The same as --quiet'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l no-progress -d 'Show no progress'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l no-guess-mime-type -d 'Do not guess the Content-Type'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l progress-multiline
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l ignore-glacier-warnings
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l force-glacier-transfer
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from put" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l exclude -d 'Leave out the files and folders that match; the last filter that matches decides' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l include -d 'Take back paths that an earlier --exclude left out' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l exclude-from -d 'Leave out what the patterns in this file match, one a line' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l version-id -d 'Download this version of the object' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l part-size -d 'Move larger files in parts of this size, from 5MiB to 5GiB' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l max-bandwidth -d 'The most bytes a second, such as 50MB/s' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l stall-timeout -d 'Exit 3 after this long without progress; 0 waits for ever' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l expected-bucket-owner -d 'Fail unless the bucket belongs to this account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l concurrency -d 'The most requests at once [default: adapts to the link]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l request-payer -d 'Agree to pay for requests to a Requester Pays bucket' -r -f -a "requester\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l sse-c -d 'The objects are encrypted with the key in --sse-c-key; the only method is AES256' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l sse-c-key -d 'The key\'s 32 bytes, not in base64; fileb://PATH keeps them out of the process list' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l checksum-algorithm -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l checksum-mode -r -f -a "ENABLED\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l metadata-directive -r -f -a "COPY\t''
REPLACE\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l copy-props -r -f -a "none\t''
metadata-directive\t''
default\t''
all\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l case-conflict -r -f -a "ignore\t''
skip\t''
warn\t''
error\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l source-region -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l page-size -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l progress-frequency -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -s r -l recursive -d 'Download everything under the folder'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l allow-empty -d 'Accept a folder that holds no object'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l force -d 'Download files that are already in place'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l no-overwrite -d 'Fail where a file already has other content'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l no-checksum-cache -d 'Read every file, though its checksum is remembered'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l delete
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l require-checksum -d 'In a download, fail an object that has no checksum and no ETag that can be computed'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l ignore-etag -d 'In a download, do not compare ETags, for a store where they only look like MD5s'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l path-style -d 'Put the bucket in the URL\'s path (the default with a custom endpoint)'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l only-show-errors -d 'The same as --quiet'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l no-progress -d 'Show no progress'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l progress-multiline
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l ignore-glacier-warnings
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l force-glacier-transfer
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from get" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l exclude -d 'Leave out the files and folders that match; the last filter that matches decides' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l include -d 'Take back paths that an earlier --exclude left out' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l exclude-from -d 'Leave out what the patterns in this file match, one a line' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l max-delete -d 'Exit 1 before any write if more keys would be deleted [default: in a folder, 100 or twice its files]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l plan -d 'Delete only what this saved dry run lists; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l last -d 'Send paths that match only once every other object is confirmed' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l part-size -d 'Move larger files in parts of this size, from 5MiB to 5GiB' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l max-bandwidth -d 'The most bytes a second, such as 50MB/s' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l stall-timeout -d 'Exit 3 after this long without progress; 0 waits for ever' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l expected-bucket-owner -d 'Fail unless the bucket belongs to this account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l concurrency -d 'The most requests at once [default: adapts to the link]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l request-payer -d 'Agree to pay for requests to a Requester Pays bucket' -r -f -a "requester\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l expected-size -d 'A stream\'s likely size; only stores other than AWS need it, past 10,000 parts' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l content-type -d 'The Content-Type [default: guessed from the name]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l cache-control -d 'The Cache-Control header' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l cache-control-for -d 'The Cache-Control header of paths that match; the last match wins' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l content-encoding -d 'The Content-Encoding header' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l content-disposition -d 'The Content-Disposition header' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l content-language -d 'The Content-Language header' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l expires -d 'The Expires header, such as 2030-01-31T12:00:00Z' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l website-redirect -d 'Where a website bucket redirects requests for the object' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l metadata -d 'User metadata, as KEY=VALUE,KEY=VALUE, a JSON object, or file://PATH of either' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l tag -d 'Object tags, with commas between them' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l storage-class -d 'The storage class, such as STANDARD_IA' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l acl -d 'A canned ACL' -r -f -a "private\t''
public-read\t''
public-read-write\t''
authenticated-read\t''
aws-exec-read\t''
bucket-owner-read\t''
bucket-owner-full-control\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l sse -d 'Server-side encryption' -r -f -a "AES256\t''
aws:kms\t''
aws:kms:dsse\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l sse-kms-key-id -d 'The KMS key to encrypt with' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l sse-c -d 'The objects are encrypted with the key in --sse-c-key; the only method is AES256' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l sse-c-key -d 'The key\'s 32 bytes, not in base64; fileb://PATH keeps them out of the process list' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l object-lock-mode -d 'Lock each object in this mode' -r -f -a "GOVERNANCE\t''
COMPLIANCE\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l object-lock-retain-until-date -d 'When the lock ends, such as 2030-01-31T12:00:00Z' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l object-lock-legal-hold-status -d 'Put a legal hold on each object' -r -f -a "ON\t''
OFF\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l checksum-algorithm -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l checksum-mode -r -f -a "ENABLED\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l metadata-directive -r -f -a "COPY\t''
REPLACE\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l copy-props -r -f -a "none\t''
metadata-directive\t''
default\t''
all\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l case-conflict -r -f -a "ignore\t''
skip\t''
warn\t''
error\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l source-region -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l page-size -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l progress-frequency -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l allow-secrets -d 'Upload .env, .git, .ssh and their like from a directory, which are refused otherwise'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l no-follow-symlinks -d 'Skip symbolic links'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l follow-symlinks -d 'Follow symbolic links (the default)'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l framed-stdin -d 'For the Python package, which marks the end of its data so that its death cannot pass for that'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l allow-empty -d 'Accept a stream that holds nothing, or with --delete a folder'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l force -d 'Send objects that are already in place, and let a pipe replace the only copy'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l no-overwrite -d 'Fail where a key already holds other content'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l no-checksum-cache -d 'Read every file, though its checksum is remembered'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l delete -d 'Once every upload is confirmed, delete the keys under the destination that have no source'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l whole-bucket -d 'With --delete and --allow-empty, let an empty source empty the bucket\'s root'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l remove-source -d 'Delete each local file once its object has been read back'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l missing-ok -d 'Count a named file that is missing as moved'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l require-read-back -d 'Exit 4 if the object may not be read back'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l no-read-back -d 'Accept the server\'s receipt, for buckets whose consumer removes objects at once'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l path-style -d 'Put the bucket in the URL\'s path (the default with a custom endpoint)'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l only-show-errors -d 'The same as --quiet'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l no-progress -d 'Show no progress'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l no-guess-mime-type -d 'Do not guess the Content-Type'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l progress-multiline
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l ignore-glacier-warnings
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l force-glacier-transfer
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l require-checksum -d 'In a download, fail an object that has no checksum and no ETag that can be computed'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l ignore-etag -d 'In a download, do not compare ETags, for a store where they only look like MD5s'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -s r -l recursive -d 'Upload everything under a directory'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l exec -d 'Upload the output of the command after --, and commit it only if that exits 0'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from sync" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l exclude -d 'Leave out the files and folders that match; the last filter that matches decides' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l include -d 'Take back paths that an earlier --exclude left out' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l exclude-from -d 'Leave out what the patterns in this file match, one a line' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l part-size -d 'Move larger files in parts of this size, from 5MiB to 5GiB' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l max-bandwidth -d 'The most bytes a second, such as 50MB/s' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l stall-timeout -d 'Exit 3 after this long without progress; 0 waits for ever' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l expected-bucket-owner -d 'Fail unless the bucket belongs to this account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l concurrency -d 'The most requests at once [default: adapts to the link]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l request-payer -d 'Agree to pay for requests to a Requester Pays bucket' -r -f -a "requester\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l sse-c -d 'The objects are encrypted with the key in --sse-c-key; the only method is AES256' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l sse-c-key -d 'The key\'s 32 bytes, not in base64; fileb://PATH keeps them out of the process list' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -s r -l recursive -d 'A directory is compared whole with or without it'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l one-way -d 'Pass over the objects that have no file'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l download -d 'Download every object and compare its bytes, whatever checksum it has'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l no-follow-symlinks -d 'Skip symbolic links'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l ignore-etag -d 'Do not compare ETags; download each object that has no checksum'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l path-style -d 'Put the bucket in the URL\'s path (the default with a custom endpoint)'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l only-show-errors -d 'The same as --quiet'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l no-progress -d 'Show no progress'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from verify" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l exclude -d 'Leave out the files and folders that match; the last filter that matches decides' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l include -d 'Take back paths that an earlier --exclude left out' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l exclude-from -d 'Leave out what the patterns in this file match, one a line' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l max-delete -d 'Exit 1 before any write if more keys and versions would be deleted' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l plan -d 'Delete only what was there when this saved dry run was made; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l stall-timeout -d 'Exit 3 after this long without progress; 0 waits for ever' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l expected-bucket-owner -d 'Fail unless the bucket belongs to this account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l concurrency -d 'The most requests at once [default: adapts to the link]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l request-payer -d 'Agree to pay for requests to a Requester Pays bucket' -r -f -a "requester\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -s r -l recursive -d 'Take each as a folder, show what it holds, and ask'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l whole-bucket -d 'With --recursive, let the folder be the bucket\'s root'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l missing-ok -d 'Accept a missing bucket, and a missing key that has keys under it'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l all-versions -d 'Also delete versions, delete markers and unfinished uploads, for good'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l path-style -d 'Put the bucket in the URL\'s path (the default with a custom endpoint)'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l only-show-errors -d 'The same as --quiet'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l no-progress -d 'Show no progress'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rm" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l max-delete -d 'Exit 1 before any write if more keys and versions would be deleted' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l plan -d 'Delete only what was there when this saved dry run was made; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l stall-timeout -d 'Exit 3 after this long without progress; 0 waits for ever' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l expected-bucket-owner -d 'Fail unless the bucket belongs to this account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l concurrency -d 'The most requests at once [default: adapts to the link]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l request-payer -d 'Agree to pay for requests to a Requester Pays bucket' -r -f -a "requester\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l force -d 'Empty it first, after asking for its name'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l path-style -d 'Put the bucket in the URL\'s path (the default with a custom endpoint)'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l only-show-errors -d 'The same as --quiet'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l no-progress -d 'Show no progress'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l all-versions -d 'Also delete versions, delete markers and unfinished uploads, for good'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand s3; and __fish_seen_subcommand_from rb" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand eks; and not __fish_seen_subcommand_from teardown" -f -a "teardown" -d 'Delete EKS clusters and all that they own, and search until nothing is left'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l delete-vpc -d 'Also delete the cluster\'s VPC and its network, unless something else uses it' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l delete-dns -d 'Also delete the records in these Route 53 zones (ids or names) that point at the cluster\'s load balancers' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l keep -d 'Leave these kinds, and what they depend on' -r -f -a "eks:capability\t''
eks:nodegroup\t''
eks:fargate-profile\t''
autoscaling:group\t''
ec2:instance\t''
ec2:launch-template\t''
iam:instance-profile\t''
elb:load-balancer\t''
elbv2:load-balancer\t''
elbv2:target-group\t''
ec2:network-interface\t''
ec2:volume\t''
logs:log-group\t''
iam:oidc-provider\t''
eks:cluster\t''
ec2:security-group\t''
ec2:address\t''"
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l kubernetes-timeout -d 'How long controllers get to clean up after their objects are deleted' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l vpc-id -d 'The VPC that the vanished cluster was in' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l terraform-state -d 'Take the clusters of this Terraform state unless some are named, and say what to run next; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l plan -d 'Change only what this saved output of --dry-run --output json lists, in place of --yes; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l regions -d 'Search these regions at once; `all` is every region that the account has enabled' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l exclude-regions -d 'Leave these out of --regions' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l match-name -d 'Take clusters whose name matches; * and ? are wildcards' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l exclude-name -d 'Leave clusters whose name matches, in any letter case' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l match-tag -d 'Take clusters that have this tag' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l exclude-tag -d 'Leave clusters that have this tag, in any letter case' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l older-than -d 'Take clusters made longer ago than this, such as 7d' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l max-targets -d 'Refuse to act on more clusters than this [default: 5 for selectors and states, no limit for names]' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l delete-volumes -d 'Also delete the cluster\'s EBS volumes, and the data on them'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l delete-logs -d 'Also delete the control plane\'s log group'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l delete-stacks -d 'Also delete the CloudFormation stacks that eksctl made for the cluster, with all that they hold'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l disable-protection -d 'Lift deletion protection on the cluster and on what it owns; newer eksctl sets it on every stack'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l skip-kubernetes -d 'Never contact the cluster\'s Kubernetes API'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l missing-ok -d 'Exit 0 if there is no such cluster and nothing of it is left'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l orphans -d 'Delete what a cluster that no longer exists left in --vpc-id'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand eks; and __fish_seen_subcommand_from teardown" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -f -a "launch" -d 'Launch spot instances exactly once, and wait until they run'
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -f -a "run" -d 'Launch instances, run a command on this machine, then tear them down whatever happened'
complete -c settle -n "__fish_settle_using_subcommand ec2; and not __fish_seen_subcommand_from launch run teardown" -f -a "teardown" -d 'Remove all that a launch made, and search until nothing is left'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l image -d 'An image id, or resolve:ssm:PARAMETER' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l instance-types -d 'The instance types to choose from, split by commas' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l count -d 'How many instances must run [default: 1]' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l wait-for -d 'Also wait until each instance passes port:N, status-checks or ssm; repeat it for more' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l instance-profile -d 'The instance profile\'s name or ARN' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l key-name -d 'The SSH key pair' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l user-data -d 'A file of user data, 16 KiB at most; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l disk-size -d 'The size of the image\'s root volume, in GiB' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l tag -d 'Tags for all that is made, with commas between them' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l ttl -d 'Let `ec2 teardown --expired` remove the launch after this long; a rerun past it renews it' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l metadata-hop-limit -d 'How many network hops a reply from the metadata service may take' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l subnets -d 'The subnets to choose from, split by commas' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l security-groups -d 'Security groups to join, split by commas' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l allow -d 'Open a TCP port or range of the temporary group, such as 22:10.0.0.0/8; repeat it for more' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l max-price -d 'The most to pay for a spot instance, in dollars an hour' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l temporary-security-group -d 'Make a security group for this launch, closed unless --allow opens it'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l public-ip -d 'Give each instance a public IPv4 address [default: as the subnet says]'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l no-public-ip -d 'Give no instance a public IPv4 address'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l on-demand -d 'Launch on-demand instances, not spot'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l on-demand-fallback -d 'Launch on-demand instances once spot capacity has been lacking for --grace'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from launch" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l image -d 'An image id, or resolve:ssm:PARAMETER' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l instance-types -d 'The instance types to choose from, split by commas' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l count -d 'How many instances must run [default: 1]' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l wait-for -d 'Also wait until each instance passes port:N, status-checks or ssm; repeat it for more' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l instance-profile -d 'The instance profile\'s name or ARN' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l key-name -d 'The SSH key pair' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l user-data -d 'A file of user data, 16 KiB at most; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l disk-size -d 'The size of the image\'s root volume, in GiB' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l tag -d 'Tags for all that is made, with commas between them' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l ttl -d 'Let `ec2 teardown --expired` remove the launch after this long; a rerun past it renews it' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l metadata-hop-limit -d 'How many network hops a reply from the metadata service may take' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l subnets -d 'The subnets to choose from, split by commas' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l security-groups -d 'Security groups to join, split by commas' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l allow -d 'Open a TCP port or range of the temporary group, such as 22:10.0.0.0/8; repeat it for more' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l max-price -d 'The most to pay for a spot instance, in dollars an hour' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l temporary-security-group -d 'Make a security group for this launch, closed unless --allow opens it'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l public-ip -d 'Give each instance a public IPv4 address [default: as the subnet says]'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l no-public-ip -d 'Give no instance a public IPv4 address'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l on-demand -d 'Launch on-demand instances, not spot'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l on-demand-fallback -d 'Launch on-demand instances once spot capacity has been lacking for --grace'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from run" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l plan -d 'Change only what this saved output of --dry-run --output json lists, in place of --yes; - is stdin' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l max-targets -d 'Refuse to act on more expired launches than this [default: no limit]' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l regions -d 'Search these regions at once; `all` is every region that the account has enabled' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l exclude-regions -d 'Leave these out of --regions' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l expired -d 'Remove every launch that is past its --ttl'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand ec2; and __fish_seen_subcommand_from teardown" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand show" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand show" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand show" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand show" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand show" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand show" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand show" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand show" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand show" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand show" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand show" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand show" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand show" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand show" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand show" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand show" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand show" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand show" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand show" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand show" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand show" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand show" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand show" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand show" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand completions" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand completions" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand completions" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand completions" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand completions" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand completions" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand completions" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand completions" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand completions" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand completions" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand completions" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand completions" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand completions" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand completions" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand completions" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand completions" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand completions" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand completions" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand completions" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand completions" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand completions" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand completions" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand completions" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand completions" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand man" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand man" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand man" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand man" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand man" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand man" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand man" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand man" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand man" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand man" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand man" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand man" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand man" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand man" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand man" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand man" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand man" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand man" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand man" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand man" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand man" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand man" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand man" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand man" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand schema" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand schema" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand schema" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand schema" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand schema" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand schema" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand schema" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand schema" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand schema" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand schema" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand schema" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand schema" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand schema" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand schema" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand schema" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand schema" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand schema" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand schema" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand schema" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand schema" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand schema" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand schema" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand schema" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand schema" -s h -l help -d 'Print help'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l delete-vpc -d 'Add what eks teardown --delete-vpc needs' -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l delete-dns -d 'Add what eks teardown --delete-dns needs' -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l wait-for -d 'Add what --wait-for of ec2 launch and ec2 run needs' -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l timeout -d 'The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]' -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l grace -d 'How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity' -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l expect-account -d 'Exit 4 before any write if the credentials belong to another account' -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l region -d 'The AWS region' -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l profile -d 'The profile in the AWS config files' -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l endpoint-url -d 'Send the command\'s calls to this address' -r -f
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l ca-bundle -d 'Trust these PEM certificates in place of the system\'s' -r -F
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l output -d 'What goes to stdout; jsonl is one event a line' -r -f -a "text\t''
json\t''
jsonl\t''
markdown\t''"
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l report -d 'Also write the JSON report to this file' -r -F
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l cli-read-timeout -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l cli-connect-timeout -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l cli-binary-format -r -f -a "base64\t''
raw-in-base64-out\t''"
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l cli-error-format -r
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l delete-stacks -d 'Add what eks teardown --delete-stacks needs'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l delete -d 'Add what s3 put --delete needs'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l object-lock -d 'Add what the --object-lock flags of s3 put need'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l all-versions -d 'Add what --all-versions of s3 rm and s3 rb needs'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l force -d 'Add what s3 rb --force needs'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l delete-security-groups -d 'Add what emr terminate --delete-security-groups needs'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l dry-run -d 'Only read, and print the plan that a real run would follow'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l wait-only -d 'Only read, and wait until the goal holds'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -s y -l yes -d 'Do not ask before deleting'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -s q -l quiet -d 'Print only errors'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -s v -l verbose -d 'Print every call and every target'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l debug -d 'Log each request and reply line to stderr, without secrets'
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l no-cli-pager
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l no-cli-auto-prompt
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -l no-paginate
complete -c settle -n "__fish_settle_using_subcommand iam-policy" -s h -l help -d 'Print help'
