//! Every code that settle gives an error or a warning. Scripts match on these names, so none may be renamed.

/// Where in a report a code appears.
#[cfg(test)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Either,
}

macro_rules! codes {
    ($($severity:ident { $($name:ident: $meaning:literal,)* })*) => {
        /// A variant's name is the `code` in JSON.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $($($name,)*)*
        }

        impl Code {
            pub const fn as_str(self) -> &'static str {
                match self {
                    $($(Self::$name => stringify!($name),)*)*
                }
            }
        }

        // Only the generator of the reference reads these, and it is a test.
        #[cfg(test)]
        impl Code {
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];

            pub fn meaning(self) -> &'static str {
                match self {
                    $($(Self::$name => $meaning,)*)*
                }
            }

            pub fn severity(self) -> Severity {
                match self {
                    $($(Self::$name => Severity::$severity,)*)*
                }
            }
        }
    };
}

codes! {
    Error {
        Aborted: "The task that carried a request to S3 ended without a result.",
        AccessDenied: "The role may not see whether a key exists. AWS also sends this code for other denials.",
        AclInUse: "A network ACL that is in no stack is on a subnet of the VPC's stack.",
        AnotherWriter: "Someone put other content at the key during the run.",
        AutoScalingGroupNotFound: "Auto Scaling says that the group does not exist.",
        BadDigest: "A part kept arriving damaged.",
        Blocked: "It was not deleted, because it comes after something that failed.",
        BrokenHeader: "The object has a wrong or missing header that a browser needs, and it cannot be mended.",
        BucketNotEmpty: "The bucket still holds something. The hint names the flag that clears the way.",
        ClusterExists: "`--orphans` was given for a cluster that exists.",
        ClusterReplaced: "A new cluster has taken the name. A rerun would delete it.",
        CommandFailed: "The command of `ec2 run` or `--exec` did not start, or did not exit 0.",
        ConnectedCluster: "The cluster is only registered through the EKS Connector.",
        ConnectionFailed: "The connection could not be made, or it broke.",
        ContentDiffers: "`s3 verify` found the file and the object `different`.",
        ContentMismatch: "Repeated downloads, or an uploaded object, did not match the checksum, ETag or size.",
        DeadlineExceeded: "A time limit passed. The message has the last state seen and the last failed call.",
        DefaultVpc: "The VPC to delete is the region's default one.",
        DeletionProtected: "The resource has deletion, termination or stop protection.",
        EmptySource: "The folder or the prefix to read from is empty.",
        EmptyStream: "The stream is empty, and `--allow-empty` was not given.",
        EndlessListing: "The endpoint returned the same pagination token twice.",
        EntityTooLarge: "The file is larger than any object that S3 holds.",
        ExportInUse: "A stack that stays imports an export of this one.",
        FailedInPlan: "The dry run that made the plan had errors, so what failed in it is left.",
        FileExists: "`--no-overwrite` met a file with other content.",
        FileMissing: "`s3 verify` found an `extra` object, which has no file.",
        FolderStays: "The server accepts the deletion of a folder marker, and goes on listing it.",
        Http407: "The proxy wants a login.",
        ImageNotFound: "`--disk-size` needs the AMI's root volume, and the region shows none.",
        IncompleteReply: "A reply lacks something that it must hold.",
        InstanceStopped: "Someone has stopped an instance of the launch.",
        InstancesKeepEnding: "One replacement after another ended while it started.",
        InsufficientInstanceCapacity: "EC2 lacks capacity, or instances keep ending for lack of it.",
        Interrupted: "A signal ended the run.",
        InvalidEndpoint: "No endpoint follows from the region and the endpoint settings.",
        InvalidRequest: "The request could not be built.",
        JobsRunning: "The application has unfinished job runs.",
        KeyCollision: "The server takes the keys of several files for one.",
        KeyConflict: "The server cannot hold or list `a` beside `a/b`.",
        KeyIsFolder: "There is no such key, but there are keys under it: `s3 rm` needs `--recursive`.",
        KeyTakenLiterally: "No key has that name, and `s3 rm` reads no wildcard or version ID in a URL.",
        KeyTooLong: "The file's key would be longer than S3 allows.",
        LaunchTakenOver: "Another process took the launch further, so this one did not roll it back.",
        LaunchTooOld: "The launch lacks instances, and is too old to top up safely.",
        MfaDelete: "The bucket has MFA delete, which protects its versions.",
        NameNotUtf8: "The file's name is not UTF-8, as a key must be.",
        NameTaken: "The name of the launch's template or group is taken, and no search shows it as the launch's.",
        NoArnInState: "The Terraform state has no ARN for the cluster, as after a failed creation. Name the cluster.",
        NoContinuation: "A listing is cut short, and does not say where to go on.",
        NoCredentials: "No credentials were found, or they could not be loaded.",
        NoPermit: "A write was about to be sent as a read. This is a bug in settle; please report it.",
        NoSuchBucket: "The bucket does not exist.",
        NoSuchKey: "The key or the version did not appear within `--grace`.",
        NoSuchVersion: "The server answered with another version than `--version-id`, or keeps none.",
        NoToken: "The token for the Kubernetes API could not be signed.",
        NotApplied: "The object lacks a setting that a flag asks for, or does not show it.",
        NotRunning: "The instance was not running, or not ready, when the launch or the wait stopped.",
        NotVisible: "An object that was just seen is not shown to a later call.",
        ObjectArchived: "The object is archived. The hint has the command that restores it.",
        ObjectExists: "`--no-overwrite` met another object at the key.",
        ObjectLocked: "Object Lock protects the version.",
        ObjectMissing: "`s3 verify` found that a file's object is `missing`.",
        ObjectReplaced: "The object kept changing while it was read, or changed after bytes went to stdout.",
        OnlyCopy: "A pipe would replace other content that no version would keep.",
        OptionsDiffer: "A launch of this name exists with other options.",
        PartsMissing: "An upload was about to be completed without all its parts. This is a bug; please report it.",
        PathConflict: "A link, a file or a folder is in the way of the file.",
        PathStyleRefused: "The server takes only virtual-hosted requests.",
        PlanForAnotherAccount: "The plan was made for another account.",
        PlanForAnotherCluster: "The plan was made for an earlier cluster of this name.",
        PlanForAnotherRegion: "The plan has a target in a region that this run does not cover.",
        PreconditionFailed: "The server refuses the condition of a write or a deletion, though it holds.",
        ReadOnlyRun: "A write without a permit was held back. This is a bug in settle; please report it.",
        RecordComesBack: "Something keeps putting the DNS record back.",
        RegionUnreachable: "The region did not answer, so it was not searched.",
        RoleInUse: "The stack holds a role or an instance profile that something which stays runs with.",
        SessionsRunning: "The application has unfinished sessions.",
        SharedVpc: "The VPC to delete belongs to another account.",
        SourceChanged: "The file changed while it was sent, or before it could be removed.",
        SourceInUse: "The file is open for writing, so it was not removed.",
        SourceNotListed: "A source's object was deleted or replaced during the run, so no more keys are deleted.",
        SourceNotRemoved: "The object is in place, but the file could not be removed.",
        SourceUnreadable: "The file or the stream cannot be read, or has vanished.",
        StackBeingCreated: "The stack is still being created.",
        StackBusy: "CloudFormation cannot delete the stack in its present status.",
        StackNotFound: "CloudFormation says that the stack does not exist.",
        StaleRead: "EKS shows another cluster of this name that is being deleted, which may be a stale read.",
        StateForAnotherCluster: "The live cluster was not created when the state says. It stays unless you name it.",
        StillWritten: "Keys keep appearing. The message names the newest.",
        SubnetsInSeveralVpcs: "The subnets are in several VPCs, and a security group belongs to one.",
        TerminationProtected: "The EMR cluster has termination protection.",
        Timeout: "A call got no reply in time.",
        TooManyDeletions: "More would go than `--max-delete` allows, or than a mirror deletes without that flag.",
        TooManyInstances: "More instances carry the launch's tag than `--count`.",
        TooManyOpenFiles: "The process or the system is out of file descriptors.",
        TooManyParts: "The stream needs more than 10,000 parts.",
        UndeclaredCall: "A type of resource was asked for a call that it lacks. This is a bug; please report it.",
        UnfulfillableCapacity: "EC2 launched too few instances, and named no other cause.",
        UnreadableReply: "A reply with a status of success could not be read.",
        UnsafeKey: "The key cannot be a path under the destination.",
        Unverifiable: "The object cannot be compared with its source.",
        UnvouchedLeftover: "It is tagged for a cluster that EKS lacks, and may belong to a live one that is not EKS.",
        UnvouchedVpc: "The cluster is gone, and no tag says that this was its VPC.",
        UploadNotKept: "The server kept losing or rejecting the upload, or lost the parts of a stream.",
        Usage: "The request cannot be carried out as given.",
        VpcInStack: "A CloudFormation stack holds the VPC to delete.",
        VpcNotSearched: "The stack holds a VPC that was not searched for other users.",
        VpcReappeared: "One search did not show the VPC, and later ones do.",
        WouldTakeKept: "EKS would delete something that is `kept` along with the cluster.",
        WriteFailed: "A write to the file or to stdout failed, or its flush did.",
        WrongAccount: "`--expect-account` or an ARN names another account, or refreshed credentials belong to one.",
        WrongCustomerKey: "The SSE-C key is missing or does not fit.",
        WrongRegion: "The bucket is in another region than the one that was asked.",
        WrongVpc: "The VPC to delete is not the cluster's, or EC2 does not show it to this account.",
        ZoneAmbiguous: "Several hosted zones have the name.",
        ZoneNotEditable: "The hosted zone belongs to another AWS service.",
        ZoneNotFound: "The account has no such hosted zone.",
    }
    Warning {
        BatchDenied: "A call for several clusters was denied, so each is tried alone.",
        CloudFormationStack: "A stack made the cluster or one of its parts, and stays.",
        ConditionsDropped: "Writes or deletions go without conditions, which the server or the role cannot use.",
        ContentTypeDiffers: "A skipped object keeps another type than this run would send.",
        EmptyList: "The list names no cluster or application.",
        EmptyUserData: "`--user-data` is empty, so the instances run no script.",
        FolderNameDropped: "One of several sources is a folder, and the keys leave out its name.",
        InstanceReplaced: "An instance ended while it started, and was replaced.",
        KubernetesRefused: "Kubernetes objects could not be listed or deleted.",
        KubernetesTimeout: "A Kubernetes object did not go in time, perhaps because of a finalizer.",
        KubernetesUnreachable: "The Kubernetes API is out of reach, so settle cleans up in place of the controllers.",
        LastChance: "Once the cluster is gone, the volumes that are kept can only be deleted by hand.",
        LaunchExpired: "The launch is past its `--ttl`, and a real run would renew it.",
        MarkedElsewhere: "Another VPC also has resources with the cluster's tags, and they stay.",
        NameIsAnId: "The launch's name looks like the ID of a resource.",
        NoLongerExpired: "A launch in the plan is no longer past its `--ttl`, and stays.",
        NoMatch: "Nothing matches the selectors.",
        NoResume: "The cache cannot be written, so a rerun could not resume the upload or the move.",
        NotAFile: "A pipe, a socket or a device in a folder was skipped.",
        NotSearched: "A search for `remains`, or of another region for a role's users, was denied or too slow. The exit code stands.",
        NothingFound: "There was nothing to delete or fetch, or the Terraform state has no cluster.",
        NothingToUpload: "The sources hold no file, or the filters leave out every one.",
        OidcProviderUnknown: "The cluster is gone and nothing names its OIDC provider, so that was not searched.",
        OnDemandFallback: "Spot fell short, so the rest is launched on-demand.",
        PartsKept: "The parts of an unfinished upload stay for a rerun, and are billed until then.",
        PartsLeft: "The parts of an unfinished upload could not be removed, and are billed.",
        ProtectionLifted: "The resource's protection was lifted, and is not put back.",
        ProtectionNotShown: "The encryption, the lock or another setting was not seen on the run's objects.",
        SentAgain: "An object could not be compared, so it was uploaded again.",
        ServiceNotInRegion: "A region that is not known to have EMR Serverless did not answer, and was left out.",
        SessionsNotChecked: "EMR Studio or Livy may use the application in sessions that AWS does not list.",
        SettingsNotKept: "An object that is sent again for a flag loses any tags, ACL or headers that could not be read.",
        SettingsNotShown: "The content is in place, but a setting that the flags ask for was not seen.",
        SourceCameBack: "The key stays, because its file has appeared since the source was read.",
        SourceGone: "A named file is missing, which an earlier run of the move or `--missing-ok` excuses.",
        SourceKept: "A file stays, because a link to a folder, or one that was not uploaded, may lead to it.",
        SourceRecovered: "A file that an interrupted move had set aside was found. The message says where it is.",
        SubnetUnused: "A subnet is not used, since a fleet takes one in each Availability Zone.",
        SymlinkLoop: "A link that leads to itself, or to a folder above it, was skipped.",
        TerminatedWithErrors: "The cluster ended with errors, and is confirmed all the same.",
        UploadIdLost: "The start of a multipart upload got no reply, so an empty one may be left.",
        VersioningSuspended: "`s3 rm` deletes for good an object that was written while versioning was not enabled.",
        WrittenMeanwhile: "The key stays, because it was written during the run.",
    }
    Either {
        AmbiguousKey: "The server may take the key for another, so it stays. A warning in a mirror.",
        DeleteFailed: "AWS reports that a deletion failed. An error once settle stops trying.",
        EarlierLaunch: "An instance is left from an earlier launch of this name. A warning in a dry run.",
        GroupInUse: "Something that stays uses the security group, or a rule of your own names it.",
        InstanceEnded: "An instance ended or stopped under the command of `ec2 run`. A warning with `--wait-only`.",
        NoChecksum: "Only the size can be compared. An error with `--require-checksum`.",
        NotFound: "No cluster or application has that ID or name in the region. A warning with `--missing-ok`.",
        NotInPlan: "The plan does not cover it, so it stays. A warning for a mirror's key.",
        ReadBackDenied: "The role may not read the object. An error if a flag needs it read back.",
        VpcInUse: "Something else uses the VPC, so no part of its network is deleted. A warning in the plan.",
    }
}

impl PartialEq<Code> for str {
    fn eq(&self, code: &Code) -> bool {
        self == code.as_str()
    }
}

impl PartialEq<Code> for String {
    fn eq(&self, code: &Code) -> bool {
        self.as_str() == code.as_str()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_meaning_is_a_sentence_that_fits_a_table_cell() {
        for code in Code::ALL {
            let meaning = code.meaning();
            assert!(meaning.ends_with('.') && !meaning.contains(['|', '\n']), "{code:?}");
        }
    }
}
