//! Which options an existing launch has otherwise. Its tag holds only a digest, so its instances must tell.

use crate::commands::ec2::instances::is_dead;
use crate::commands::ec2::{Market, Spec, marks};
use crate::resources::{Facts, Resource};

/// A sentence, or nothing if no difference shows.
pub fn named(spec: &Spec, template: Option<&Resource>, instances: &[Resource]) -> String {
    let live = Vec::from_iter(instances.iter().filter(|instance| !is_dead(instance)));
    let Some(first) = live.first() else { return String::new() };
    let (seen, image) = match &first.facts {
        Facts::Instance { image, evidence } => (Some(evidence), image.as_ref()),
        _ => (None, None),
    };
    let is_spot = seen.map(|seen| seen.lifecycle == "spot");
    let differences = [
        image
            .filter(|image| spec.image.starts_with("ami-") && **image != spec.image)
            .map(|image| format!("--image {image}")),
        seen.map(|seen| &seen.instance_type)
            .filter(|kind| !spec.instance_types.contains(*kind))
            .map(|kind| format!("--instance-types {kind}")),
        (live.len() != spec.count as usize).then(|| format!("--count {}", live.len())),
        (is_spot == Some(true) && spec.market == Market::OnDemand).then(|| "no --on-demand".into()),
        (is_spot == Some(false) && spec.market == Market::Spot && !spec.on_demand_fallback)
            .then(|| "--on-demand".into()),
        spec.tags
            .iter()
            .find(|(key, value)| first.tag(key) != Some(value.as_str()))
            .map(|(key, _)| format!("another --tag {key}")),
        template
            .filter(|it| it.tag(marks::EXPIRES).is_some() != spec.ttl_seconds.is_some())
            .map(|_| "another --ttl".into()),
    ];
    let differences = Vec::from_iter(differences.into_iter().flatten());
    if differences.is_empty() { String::new() } else { format!(" It has {}.", differences.join(", ")) }
}
