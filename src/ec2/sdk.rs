//! Launches through the AWS SDK.

use std::collections::BTreeSet;

use async_trait::async_trait;
use aws_sdk_ec2::types::{
    DefaultTargetCapacityType, FleetLaunchTemplateConfigRequest, FleetLaunchTemplateOverridesRequest,
    FleetLaunchTemplateSpecificationRequest, FleetType, IpPermission, IpRange, Ipv6Range,
    LaunchTemplateBlockDeviceMappingRequest, LaunchTemplateEbsBlockDeviceRequest, LaunchTemplateHttpTokensState,
    LaunchTemplateIamInstanceProfileSpecificationRequest, LaunchTemplateInstanceMetadataOptionsRequest,
    LaunchTemplateInstanceNetworkInterfaceSpecificationRequest, LaunchTemplateTagSpecificationRequest,
    RequestLaunchTemplateData, ResourceType, SpotAllocationStrategy, SpotOptionsRequest, Tag, TagSpecification,
    TargetCapacitySpecificationRequest,
};

use super::api::{FleetReply, FleetRequest, Fleets, NewTemplate, Subnet};
use super::{Allow, Market, marks};
use crate::aws::{Session, Tags, class_of};
use crate::engine::{Fault, Reply};
use crate::sweep::Resource;
use crate::sweep::ec2::{self, Ec2, template};

pub struct SdkFleets(Ec2);

impl SdkFleets {
    pub fn new(session: &Session) -> Self {
        Self(ec2::connect(session))
    }
}

fn tag_list(tags: &Tags) -> Option<Vec<Tag>> {
    Some(tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect())
}

fn tagging(kind: ResourceType, tags: &Tags) -> TagSpecification {
    TagSpecification::builder().resource_type(kind).set_tags(tag_list(tags)).build()
}

fn permission(rule: &Allow) -> IpPermission {
    let ports = IpPermission::builder().ip_protocol("tcp").from_port(rule.from.into()).to_port(rule.to.into());
    if rule.cidr.contains(':') {
        ports.ipv6_ranges(Ipv6Range::builder().cidr_ipv6(&rule.cidr).build()).build()
    } else {
        ports.ip_ranges(IpRange::builder().cidr_ip(&rule.cidr).build()).build()
    }
}

fn template_data(
    &NewTemplate { spec, tags, temporary_group, root_device, .. }: &NewTemplate,
) -> RequestLaunchTemplateData {
    let groups: Vec<_> = spec.security_groups.iter().cloned().chain(temporary_group.map(Into::into)).collect();
    let groups = Some(groups).filter(|groups| !groups.is_empty());
    let profile = spec.instance_profile.as_ref().map(|profile| {
        let builder = LaunchTemplateIamInstanceProfileSpecificationRequest::builder();
        if profile.starts_with("arn:") { builder.arn(profile) } else { builder.name(profile) }.build()
    });
    let disk = root_device.zip(spec.disk_gib).map(|(device, size)| {
        let volume =
            LaunchTemplateEbsBlockDeviceRequest::builder().volume_size(size).delete_on_termination(true).build();
        vec![LaunchTemplateBlockDeviceMappingRequest::builder().device_name(device).ebs(volume).build()]
    });
    let metadata = LaunchTemplateInstanceMetadataOptionsRequest::builder()
        .http_tokens(LaunchTemplateHttpTokensState::Required)
        .http_put_response_hop_limit(spec.metadata_hop_limit);
    let tagged = [ResourceType::Instance, ResourceType::Volume, ResourceType::NetworkInterface].map(|kind| {
        LaunchTemplateTagSpecificationRequest::builder().resource_type(kind).set_tags(tag_list(tags)).build()
    });
    let data = RequestLaunchTemplateData::builder()
        .image_id(&spec.image)
        .set_key_name(spec.key_name.clone())
        .set_user_data(spec.user_data.clone().filter(|data| !data.is_empty()))
        .set_iam_instance_profile(profile)
        .set_block_device_mappings(disk)
        .metadata_options(metadata.build())
        .set_tag_specifications(Some(tagged.into()));
    // EC2 takes the groups in one place or the other, never both.
    match spec.public_ip {
        None => data.set_security_group_ids(groups),
        Some(public) => {
            let interface = LaunchTemplateInstanceNetworkInterfaceSpecificationRequest::builder().device_index(0);
            data.network_interfaces(
                interface.associate_public_ip_address(public).delete_on_termination(true).set_groups(groups).build(),
            )
        }
    }
    .build()
}

#[async_trait(?Send)]
impl Fleets for SdkFleets {
    async fn subnets(&self, ids: &BTreeSet<String>) -> Reply<Vec<Subnet>> {
        let output = self
            .0
            .reply(self.0.client.describe_subnets().set_subnet_ids(Some(ids.iter().cloned().collect())).send().await)?;
        let subnet = |id: &String| {
            let found = output.subnets().iter().find(|subnet| subnet.subnet_id() == Some(id))?;
            Some(Subnet { id: id.clone(), vpc: found.vpc_id()?.into(), zone: found.availability_zone()?.into() })
        };
        ids.iter().map(|id| subnet(id).ok_or_else(|| Fault::incomplete(id))).collect()
    }

    async fn root_device(&self, image: &str) -> Reply<Option<String>> {
        let output = self.0.reply(self.0.client.describe_images().image_ids(image).send().await)?;
        Ok(output.images().first().and_then(|image| image.root_device_name()).map(Into::into))
    }

    async fn create_group(&self, name: &str, vpc: &str, tags: &Tags) -> Reply<String> {
        let request =
            self.0.client.create_security_group().group_name(name).description("Temporary group of a settle launch");
        let output = self
            .0
            .reply(request.vpc_id(vpc).tag_specifications(tagging(ResourceType::SecurityGroup, tags)).send().await)?;
        output.group_id.ok_or_else(|| Fault::incomplete("group id"))
    }

    async fn authorize(&self, group: &str, rules: &BTreeSet<Allow>) -> Reply<()> {
        let request = self.0.client.authorize_security_group_ingress().group_id(group);
        self.0.reply(request.set_ip_permissions(Some(rules.iter().map(permission).collect())).send().await).map(drop)
    }

    async fn create_template(&self, new: &NewTemplate<'_>) -> Reply<Resource> {
        let request = self
            .0
            .client
            .create_launch_template()
            .launch_template_name(new.name)
            .launch_template_data(template_data(new));
        let output =
            self.0.reply(request.tag_specifications(tagging(ResourceType::LaunchTemplate, new.tags)).send().await)?;
        template::resource(output.launch_template().ok_or_else(|| Fault::incomplete("template"))?)
    }

    async fn create_fleet(
        &self,
        &FleetRequest { launch, spec, template, subnets, token, market, count }: &FleetRequest<'_>,
    ) -> Reply<FleetReply> {
        let is_spot = market == Market::Spot;
        let pool = |kind: &str, subnet: &str| {
            let pool = FleetLaunchTemplateOverridesRequest::builder().instance_type(kind.into()).subnet_id(subnet);
            pool.set_max_price(spec.max_price.clone().filter(|_| is_spot)).build()
        };
        let pools = spec.instance_types.iter().flat_map(|kind| subnets.iter().map(|subnet| pool(kind, subnet)));
        let source =
            FleetLaunchTemplateSpecificationRequest::builder().launch_template_id(template).version("1").build();
        let capacity = TargetCapacitySpecificationRequest::builder()
            .total_target_capacity(count as i32)
            .default_target_capacity_type(if is_spot {
                DefaultTargetCapacityType::Spot
            } else {
                DefaultTargetCapacityType::OnDemand
            });
        let strategy =
            SpotOptionsRequest::builder().allocation_strategy(SpotAllocationStrategy::PriceCapacityOptimized);
        let mut fleet_tags = spec.tags.clone();
        fleet_tags.insert(marks::LAUNCH.into(), launch.into());
        let mut instance_tags = fleet_tags.clone();
        instance_tags.insert(marks::TEMPLATE.into(), template.into());
        let request = (self.0.client.create_fleet().r#type(FleetType::Instant).client_token(token))
            .launch_template_configs(
                FleetLaunchTemplateConfigRequest::builder()
                    .launch_template_specification(source)
                    .set_overrides(Some(pools.collect()))
                    .build(),
            )
            .target_capacity_specification(capacity.build())
            .set_spot_options(is_spot.then(|| strategy.build()))
            .tag_specifications(tagging(ResourceType::Fleet, &fleet_tags))
            .tag_specifications(tagging(ResourceType::Instance, &instance_tags));
        let output = self.0.reply(request.send().await)?;
        output.fleet_id().ok_or_else(|| Fault::incomplete("fleet id"))?;
        let errors = output.errors().iter().map(|error| {
            let (code, message) = (error.error_code().unwrap_or("Unknown"), error.error_message().unwrap_or_default());
            *Fault::new(class_of(code, message, 200), code, message)
        });
        let instances = output.instances().iter().flat_map(|pool| pool.instance_ids()).cloned();
        Ok(FleetReply { instances: instances.collect(), errors: errors.collect() })
    }
}
