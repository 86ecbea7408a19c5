//! Whether `--delete-vpc` names a VPC that is the cluster's to delete.

use jiff::Timestamp;

use crate::commands::eks::subject::Subject;
use crate::commands::eks::teardown_tag;
use crate::engine::{Mode, Stop};
use crate::model::Problem;
use crate::resources::stack_contents::HOLDERS;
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
        return refuse("WrongVpc", why, "Check the id.");
    }
    let found = finder.search(&vpc::TYPE, &Query::Ids(vec![id.into()]), &[]).await?;
    let Some(vpc) = found.into_iter().find(|vpc| vpc.id == id) else {
        return if live.is_some() {
            refuse("WrongVpc", "EC2 does not show it to this account".into(), "Drop --delete-vpc.")
        } else {
            Ok(Checked::Absent)
        };
    };
    let tagged = teardown_tag::read(&vpc, &subject.arn);
    if vpc.is_default() {
        return refuse("DefaultVpc", "it is the region's default VPC".into(), "Drop --delete-vpc.");
    }
    if let Some(owner) = vpc
        .fact(|facts| facts.account.as_ref())
        .filter(|&owner| Some(owner) != finder.run.state.account.borrow().as_ref())
    {
        return refuse("SharedVpc", format!("it belongs to account {owner}"), "Drop --delete-vpc.");
    }
    if live.is_none() && tagged.is_none() && !is_vouched_for && finder.run.mode != Mode::WaitOnly {
        let why = format!("there is no cluster {}, and no tag says that this was its VPC", subject.name);
        return refuse(
            "UnvouchedVpc",
            why,
            &format!("Check the id. If you know that it was, add --orphans --vpc-id {id}."),
        );
    }
    match finder.search(&HOLDERS, &Query::Named(id.into()), &[]).await?.first() {
        Some(stack) => {
            let hint = "Drop --delete-vpc. If eksctl made that stack, --delete-stacks deletes the VPC with it.";
            refuse("VpcInStack", format!("the CloudFormation stack {} holds it", stack.id), hint)
        }
        None => Ok(Checked::Present(tagged)),
    }
}
