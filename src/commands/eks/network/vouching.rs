//! Whether `--delete-vpc` names a VPC that is the cluster's to delete.

use jiff::Timestamp;

use crate::commands::eks::stacks::holders::holder_of;
use crate::commands::eks::subject::Subject;
use crate::commands::eks::teardown_tag;
use crate::engine::{Mode, Stop};
use crate::model::{Code, Problem};
use crate::resources::{Query, Resource, vpc};
use crate::teardown::Finder;

pub enum Checked {
    /// With when the cluster was made, if an earlier run has tagged the VPC.
    Present(Option<Timestamp>),
    Absent,
}

/// `is_vouched_for` is `--orphans`.
pub async fn check_vpc(
    finder: &Finder,
    subject: &Subject,
    id: &str,
    live: Option<&Resource>,
    is_vouched_for: bool,
) -> Result<Checked, Stop> {
    let refuse =
        |code, why: String, hint: &str| Err(Problem::failed(code, format!("{id} is not deleted: {why}."), hint).into());
    if let Some(cluster) = live.filter(|cluster| cluster.vpc.as_deref() != Some(id)) {
        let why = format!("{} is in {}", subject.name, cluster.vpc.as_deref().unwrap_or("no VPC that EKS names"));
        return refuse(Code::WrongVpc, why, "Check the id.");
    }
    let found = finder.search(&vpc::TYPE, &Query::Ids(vec![id.into()]), &[]).await?;
    let Some(vpc) = found.into_iter().find(|vpc| vpc.id == id) else {
        return if live.is_some() {
            refuse(Code::WrongVpc, "EC2 does not show it to this account".into(), "Drop --delete-vpc.")
        } else {
            Ok(Checked::Absent)
        };
    };
    let tagged = teardown_tag::read(&vpc, &subject.arn);
    if vpc.facts.is_default() {
        return refuse(Code::DefaultVpc, "it is the region's default VPC".into(), "Drop --delete-vpc.");
    }
    if let Some(owner) = vpc.facts.account().filter(|&owner| Some(owner) != finder.run.state.account.borrow().as_ref())
    {
        return refuse(Code::SharedVpc, format!("it belongs to account {owner}"), "Drop --delete-vpc.");
    }
    if live.is_none() && tagged.is_none() && !is_vouched_for && finder.run.mode != Mode::WaitOnly {
        let why = format!("there is no cluster {}, and no tag says that this was its VPC", subject.name);
        return refuse(
            Code::UnvouchedVpc,
            why,
            &format!("Check the id. If you know that it was, add --orphans --vpc-id {id}."),
        );
    }
    match holder_of(finder, id).await? {
        Some(stack) => {
            let hint = "Drop --delete-vpc. If eksctl made that stack, --delete-stacks deletes the VPC with it.";
            refuse(Code::VpcInStack, format!("the CloudFormation stack {stack} holds it"), hint)
        }
        None => Ok(Checked::Present(tagged)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Limits, Run};
    use crate::resources::Facts;
    use crate::resources::listed::Listed;

    const ARN: &str = "arn:aws:eks:region:123456789012:cluster/shop";

    #[tokio::test]
    async fn a_vpc_needs_its_live_cluster_or_a_tag_or_the_operators_word() {
        let plain = || Resource { id: "vpc-1".into(), ..Resource::default() };
        let with = |facts| Resource { facts, ..plain() };
        let of = |account: &str| with(Facts::Network { account: Some(account.into()), is_default: false });
        let tags = [(teardown_tag::KEY.into(), teardown_tag::value(ARN, Timestamp::UNIX_EPOCH))].into();
        for (vpc, live_in, is_vouched_for, mode, verdict) in [
            (of("ours"), Some("vpc-1"), false, Mode::Apply, "present"),
            (of("theirs"), Some("vpc-1"), false, Mode::Apply, "SharedVpc"),
            (with(Facts::Network { account: None, is_default: true }), Some("vpc-1"), false, Mode::Apply, "DefaultVpc"),
            (plain(), Some("vpc-2"), false, Mode::Apply, "WrongVpc"),
            (Resource::default(), Some("vpc-1"), false, Mode::Apply, "WrongVpc"),
            (Resource::default(), None, false, Mode::Apply, "absent"),
            (plain(), None, false, Mode::Apply, "UnvouchedVpc"),
            (plain(), None, true, Mode::Apply, "present"),
            (plain(), None, false, Mode::WaitOnly, "present"),
            (Resource { tags, ..plain() }, None, false, Mode::Apply, "present"),
        ] {
            let run = Run::for_test(mode, Limits::default(), "region");
            run.state.account.replace(Some("ours".into()));
            let finder = Finder::new(&run, Listed::only(vpc::KIND, vec![vpc]));
            let subject =
                Subject { name: "shop".into(), region: "region".into(), arn: ARN.into(), ..Subject::default() };
            let live = live_in.map(|vpc| Resource { vpc: Some(vpc.into()), ..Resource::default() });
            let found = match check_vpc(&finder, &subject, "vpc-1", live.as_ref(), is_vouched_for).await {
                Ok(Checked::Present(_)) => "present".into(),
                Ok(Checked::Absent) => "absent".into(),
                Err(stop) => stop.problem().code,
            };
            assert_eq!(found, verdict);
        }
    }
}
