//! What a cluster leaves behind. These searches are extras: one that fails is a warning.

use std::collections::BTreeSet;
use std::time::Duration;

use super::owners::Owners;
use super::stacks::is_eksctls;
use crate::engine::{Api, Mode};
use crate::model::{Billing, Code, Kind, Remnant, Status, TargetReport, VpcIds, Within};
use crate::resources::{
    Query, Resource, ResourceType, address, classic_load_balancer, cluster, instance, load_balancer, log_group,
    nat_gateway, stack, volume, vpc_endpoint,
};
use crate::teardown::{Finder, Teardown};

const PATIENCE: Duration = Duration::from_secs(10);
/// After a signal or the deadline, the report is due within two seconds.
const LAST_MOMENT: Duration = Duration::from_millis(700);
const RETAINED: Kind = Kind("cloudformation:retained-resource");

/// What bills if it is kept, each with the AWS CLI's command that deletes it.
static BY_HAND: [(&ResourceType, &str); 7] = [
    (&volume::TYPE, "ec2 delete-volume --volume-id"),
    (&log_group::TYPE, "logs delete-log-group --log-group-name"),
    (&address::TYPE, "ec2 release-address --allocation-id"),
    (&instance::TYPE, "ec2 terminate-instances --instance-ids"),
    (&load_balancer::TYPE, "elbv2 delete-load-balancer --load-balancer-arn"),
    (&classic_load_balancer::TYPE, "elb delete-load-balancer --load-balancer-name"),
    (&cluster::TYPE, "eks delete-cluster --name"),
];

pub fn calls() -> Vec<&'static Api> {
    vec![stack::TYPE.list, nat_gateway::TYPE.list, vpc_endpoint::TYPE.list]
}

fn staying(of: &ResourceType, found: Vec<Resource>) -> Vec<Resource> {
    found.into_iter().filter(|found| !of.is_leaving_or_gone(found)).collect()
}

struct Remains<'a> {
    finder: &'a Finder,
    name: &'a str,
    /// The ids of all that is gone, or in a dry run would be.
    gone: BTreeSet<String>,
}

impl Remains<'_> {
    fn remnant(&self, of: &ResourceType, id: &str, hint: String) -> Option<Remnant> {
        (!self.gone.contains(id)).then(|| Remnant {
            kind: of.kind,
            id: id.into(),
            region: self.finder.run.region.to_string(),
            billing: of.billing,
            hint,
        })
    }

    fn by_hand(&self, command: &str, id: &str) -> String {
        format!("aws {command} {} --region {}", shlex::try_quote(id).unwrap_or_default(), self.finder.run.region)
    }

    fn kept(&self, kind: Kind, id: &str) -> Option<Remnant> {
        let (of, command) = BY_HAND.iter().find(|(of, _)| of.kind == kind)?;
        self.remnant(of, id, self.by_hand(command, id))
    }

    async fn search(&self, of: &'static ResourceType, query: Option<Query>) -> Vec<Resource> {
        let Some(query) = query else { return Vec::new() };
        let late = self.finder.run.is_over().then(|| self.finder.winding_down());
        let (finder, patience) = late.as_ref().map_or((self.finder, PATIENCE), |late| (late, LAST_MOMENT));
        let found = finder.search_if_possible(of, &query, patience).await.inspect_err(|why| {
            let message = format!("Whether {} leaves any {} behind is not known: {why}", self.name, of.kind);
            finder.run.state.warn(Code::NotSearched, message);
        });
        staying(of, found.unwrap_or_default())
    }
}

/// With `is_forecast`, the rows that have no outcome yet are taken to go.
pub async fn find(teardown: &Teardown<'_>, owners: &Owners<'_>, is_forecast: bool) -> Vec<Remnant> {
    let Owners { cluster, network, .. } = owners;
    let finder = teardown.finder();
    let name = cluster.facts.name;
    let mut gone = BTreeSet::new();
    let mut kept = Vec::new();
    let mut going_stacks = Vec::new();
    // A dry run plans a network that has another user, since that may leave in time. As things stand, it stays.
    let in_use = network.as_ref().filter(|network| network.in_use().is_some()).map(|network| &network.vpc);
    for inventory in teardown.inventories() {
        let mut take = |row: &TargetReport| match if is_forecast && row.status == Status::Unconfirmed {
            Status::Planned
        } else {
            row.status
        } {
            Status::Planned if in_use == Some(&inventory.owner) => {}
            Status::Confirmed | Status::Planned => {
                gone.insert(row.id.clone());
                going_stacks.extend((row.kind == stack::KIND).then(|| row.id.clone()));
            }
            Status::Kept
                if !matches!(row.state.as_deref(), Some("gone" | "stopped" | "shutting-down" | "terminated")) =>
            {
                kept.push(row.kind.id(&row.id))
            }
            Status::Kept | Status::Failed | Status::Unconfirmed => {}
        };
        inventory.visit(|_, entry| entry.row(&mut take).unwrap_or_default());
    }
    let held = owners.stacks.iter().flat_map(|search| going_stacks.iter().flat_map(|id| search.held(id)));
    let (retained, taken_along): (Vec<_>, Vec<_>) = held.partition(|held| held.state == "DELETE_SKIPPED");
    gone.extend(taken_along.into_iter().map(|held| held.label));
    let remains = Remains { finder, name, gone };

    let known = cluster.scope().within.clone();
    let made_by = cluster.scope().notes.made_by.clone();
    let within = VpcIds::new(network.as_ref().map(|network| network.vpc.clone())).map_or(known, Within::Vpcs);
    let in_vpc = || (within != Within::WholeRegion).then(|| Query::In(within.clone()));
    let insights = format!("/aws/containerinsights/{name}/");
    // A dry run has changed nothing since its plan listed the stacks.
    let planned = owners.stacks.as_ref().filter(|_| is_forecast || finder.run.mode == Mode::DryRun);
    let (stacks, logs, gateways, endpoints) = tokio::join!(
        biased;
        remains.search(&stack::TYPE, planned.is_none().then_some(Query::All)),
        remains.search(&log_group::TYPE, Some(Query::Named(insights.clone()))),
        remains.search(&nat_gateway::TYPE, in_vpc()),
        remains.search(&vpc_endpoint::TYPE, in_vpc()),
    );
    let stacks = planned.map_or(stacks, |search| staying(&stack::TYPE, search.last_listing()));
    let mut all: Vec<_> = kept.iter().filter_map(|kept| remains.kept(kept.kind, &kept.id)).collect();
    all.extend(
        logs.iter()
            .filter(|group| group.id.starts_with(&insights))
            .filter_map(|group| remains.kept(log_group::KIND, &group.id)),
    );
    let with_eksctl = format!("settle eks teardown {} --delete-stacks", cluster.scope().arn);
    for stack in &stacks {
        let hint = match is_eksctls(stack, name) {
            true if !kept.contains(&stack::KIND.id(&stack.id)) => with_eksctl.clone(),
            false if !made_by.contains(&stack.id) => continue,
            _ => format!(
                "See what else it holds, then: {}",
                remains.by_hand("cloudformation delete-stack --stack-name", &stack.id)
            ),
        };
        all.extend(remains.remnant(&stack::TYPE, &stack.id, hint));
    }
    let is_in_stack = |resource: &Resource| {
        stacks.iter().any(|stack| is_eksctls(stack, name) && resource.tag(stack::ID_TAG) == Some(&stack.id))
    };
    let hint = |resource: &Resource, command, id: &str| {
        if is_in_stack(resource) {
            with_eksctl.clone()
        } else {
            format!("If nothing else uses the VPC: {}", remains.by_hand(command, id))
        }
    };
    for gateway in
        gateways.iter().filter(|gateway| within.holds(gateway.vpc.as_ref()) && !remains.gone.contains(&gateway.id))
    {
        all.extend(remains.remnant(
            &nat_gateway::TYPE,
            &gateway.id,
            hint(gateway, "ec2 delete-nat-gateway --nat-gateway-id", &gateway.id),
        ));
        let addresses = gateway.uses.iter().filter(|address| !kept.contains(address));
        for id in addresses.map(|address| &address.id) {
            all.extend(remains.remnant(&address::TYPE, id, hint(gateway, "ec2 release-address --allocation-id", id)));
        }
    }
    let billed =
        endpoints.iter().filter(|endpoint| within.holds(endpoint.vpc.as_ref()) && vpc_endpoint::is_billed(endpoint));
    all.extend(billed.filter_map(|its| {
        remains.remnant(&vpc_endpoint::TYPE, &its.id, hint(its, "ec2 delete-vpc-endpoints --vpc-endpoint-ids", &its.id))
    }));
    let unlisted: Vec<_> =
        retained.into_iter().filter(|held| all.iter().all(|listed| listed.id != held.label)).collect();
    all.extend(unlisted.into_iter().map(|held| {
        let type_name = held.evidence.name.unwrap_or_default();
        let billing = match &*type_name {
            "AWS::EC2::EIP" | "AWS::EC2::NatGateway" => Some(Billing::Hourly),
            "AWS::EC2::Volume" | "AWS::Logs::LogGroup" | "AWS::S3::Bucket" => Some(Billing::Storage),
            _ => None,
        };
        let hint = format!("Its stack's template retains this {type_name}; delete it by hand.");
        Remnant { kind: RETAINED, id: held.label, region: finder.run.region.to_string(), billing, hint }
    }));
    all
}
