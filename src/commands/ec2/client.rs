//! The calls that make a launch, as EC2 takes them.

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde::Deserialize;

use super::api::{
    AUTHORIZE, CREATE_FLEET, CREATE_GROUP, CREATE_TEMPLATE, DESCRIBE_IMAGES, FleetReply, FleetRequest, Fleets,
    NewTemplate, Subnet,
};
use super::{Allow, Market, marks};
use crate::aws::protocols::{Client, Form, Items};
use crate::aws::{Session, class_of};
use crate::engine::{CallError, CallResult, Permit};
use crate::model::Tags;
use crate::resources::Resource;
use crate::resources::ec2::{self, DESCRIBE_SUBNETS, Subnets};
use crate::resources::launch_template::{self, LaunchTemplate};

pub struct Ec2Fleets(Client);

impl Ec2Fleets {
    pub fn new(session: &Session) -> Self {
        Self(ec2::connect(session))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Images {
    images_set: Items<Image>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Image {
    root_device_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CreatedGroup {
    group_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CreatedTemplate {
    launch_template: LaunchTemplate,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CreatedFleet {
    fleet_id: String,
    error_set: Option<Items<FleetError>>,
    fleet_instance_set: Option<Items<Pool>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FleetError {
    error_code: Option<String>,
    error_message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pool {
    instance_ids: Option<Items<String>>,
}

fn tagging(resource_type: &str, tags: &Tags) -> Form {
    Form::new().set("ResourceType", resource_type).list("Tag", ec2::tag_list(tags))
}

fn permission(rule: &Allow) -> Form {
    let (ranges, cidr) = if rule.cidr.contains(':') { ("Ipv6Ranges", "CidrIpv6") } else { ("IpRanges", "CidrIp") };
    let ports = Form::new().set("IpProtocol", "tcp").set("FromPort", rule.from).set("ToPort", rule.to);
    ports.list(ranges, [Form::new().set(cidr, &*rule.cidr)])
}

fn template_data(&NewTemplate { name, spec, tags, temporary_group, root_device, .. }: &NewTemplate) -> Form {
    let groups = spec.security_groups.iter().map(String::as_str).chain(temporary_group);
    let profile = spec.instance_profile.as_deref();
    let profile =
        profile.map(|profile| Form::new().set(if profile.starts_with("arn:") { "Arn" } else { "Name" }, profile));
    let disk = root_device.zip(spec.disk_gib).map(|(device, size)| {
        Form::new().set("DeviceName", device).set("Ebs.VolumeSize", size).set("Ebs.DeleteOnTermination", true)
    });
    let mut named = tags.clone();
    named.entry("Name".into()).or_insert_with(|| tags.get(marks::LAUNCH).map_or(name, String::as_str).into());
    let data = Form::new()
        .set("ImageId", &*spec.image)
        .set("KeyName", spec.key_name.as_deref())
        .set("UserData", spec.user_data.as_deref().filter(|data| !data.is_empty()))
        .set("IamInstanceProfile", profile)
        .list("BlockDeviceMapping", disk)
        .set("MetadataOptions.HttpTokens", "required")
        .set("MetadataOptions.HttpPutResponseHopLimit", spec.metadata_hop_limit)
        .list(
            "TagSpecification",
            [tagging("instance", &named), tagging("volume", tags), tagging("network-interface", tags)],
        );
    // EC2 takes the groups in one place or the other, never both.
    let Some(public) = spec.public_ip else { return data.list("SecurityGroupId", groups) };
    let interface = Form::new().set("DeviceIndex", 0).set("AssociatePublicIpAddress", public);
    data.list("NetworkInterface", [interface.set("DeleteOnTermination", true).list("SecurityGroupId", groups)])
}

fn fleet(&FleetRequest { launch, spec, template, subnets, token, market, count }: &FleetRequest) -> Form {
    let is_spot = market == Market::Spot;
    let pool = |kind: &str, subnet: &str| {
        let price = spec.max_price.as_deref().filter(|_| is_spot);
        Form::new().set("InstanceType", kind).set("SubnetId", subnet).set("MaxPrice", price)
    };
    let pools = spec.instance_types.iter().flat_map(|kind| subnets.iter().map(|subnet| pool(kind, subnet)));
    let source = Form::new().set("LaunchTemplateId", template).set("Version", "1");
    let capacity = Form::new().set("TotalTargetCapacity", count);
    let mut fleet_tags = spec.tags.clone();
    fleet_tags.insert(marks::LAUNCH.into(), launch.into());
    let mut instance_tags = fleet_tags.clone();
    instance_tags.insert(marks::TEMPLATE.into(), template.into());
    Form::new()
        .set("Type", "instant")
        .set("ClientToken", token)
        .list(
            "LaunchTemplateConfigs",
            [Form::new().set("LaunchTemplateSpecification", source).list("Overrides", pools)],
        )
        .set(
            "TargetCapacitySpecification",
            capacity.set("DefaultTargetCapacityType", if is_spot { "spot" } else { "on-demand" }),
        )
        .set("SpotOptions.AllocationStrategy", is_spot.then_some("price-capacity-optimized"))
        .list("TagSpecification", [tagging("fleet", &fleet_tags), tagging("instance", &instance_tags)])
}

#[async_trait(?Send)]
impl Fleets for Ec2Fleets {
    async fn subnets(&self, ids: &BTreeSet<String>) -> CallResult<Vec<Subnet>> {
        let found: Subnets = self.0.call(&DESCRIBE_SUBNETS, Form::new().list("SubnetId", ids.iter().cloned())).await?;
        let subnet = |id: &String| {
            let found = found.subnet_set.item.iter().find(|subnet| subnet.subnet_id == *id)?;
            Some(Subnet { id: id.clone(), vpc: found.vpc_id.clone(), zone: found.availability_zone.clone() })
        };
        ids.iter().map(|id| subnet(id).ok_or_else(|| CallError::incomplete(id))).collect()
    }

    async fn root_device(&self, image: &str) -> CallResult<Option<String>> {
        let found: Images = self.0.call(&DESCRIBE_IMAGES, Form::new().list("ImageId", [image])).await?;
        Ok(found.images_set.into_iter().next().and_then(|image| image.root_device_name))
    }

    async fn create_group(&self, permit: &Permit, name: &str, vpc: &str, tags: &Tags) -> CallResult<String> {
        let form = Form::new().set("GroupName", name).set("GroupDescription", "Temporary group of a settle launch");
        let form = form.set("VpcId", vpc).list("TagSpecification", [tagging("security-group", tags)]);
        self.0.write(permit, &CREATE_GROUP, form).await.map(|created: CreatedGroup| created.group_id)
    }

    async fn authorize(&self, permit: &Permit, group: &str, rules: &BTreeSet<Allow>) -> CallResult<()> {
        let form = Form::new().set("GroupId", group).list("IpPermissions", rules.iter().map(permission));
        self.0.send(permit, &AUTHORIZE, form).await
    }

    async fn create_template(&self, permit: &Permit, new: &NewTemplate<'_>) -> CallResult<Resource> {
        let form = Form::new().set("LaunchTemplateName", new.name).set("LaunchTemplateData", template_data(new));
        let form = form.list("TagSpecification", [tagging("launch-template", new.tags)]);
        let created: CreatedTemplate = self.0.write(permit, &CREATE_TEMPLATE, form).await?;
        launch_template::resource(created.launch_template)
    }

    async fn create_fleet(&self, permit: &Permit, request: &FleetRequest<'_>) -> CallResult<FleetReply> {
        let created: CreatedFleet = self.0.write(permit, &CREATE_FLEET, fleet(request)).await?;
        if created.fleet_id.is_empty() {
            return Err(CallError::incomplete("fleet id"));
        }
        let errors = created.error_set.into_iter().flatten().map(|error| {
            let code = error.error_code.as_deref().unwrap_or("Unknown");
            let message = error.error_message.unwrap_or_default();
            *CallError::relayed(class_of(code, &message, 200), code, message)
        });
        let instances = created.fleet_instance_set.into_iter().flatten().filter_map(|pool| pool.instance_ids).flatten();
        Ok(FleetReply { instances: instances.collect(), errors: errors.collect() })
    }
}
