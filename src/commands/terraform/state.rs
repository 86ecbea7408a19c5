//! Reads `terraform state pull` and `terraform show -json` as a stream. Attributes may be secret, so few are kept.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{BufRead, BufReader};
use std::marker::PhantomData;

use jiff::Timestamp;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::error::Category;

use super::{EKS_CLUSTER, EMR_CLUSTER};

pub const MOST_BYTES: u64 = 128 << 20;
pub(super) const CLUSTER_TYPES: [&str; 2] = [EKS_CLUSTER, "aws_eks_cluster_auth"];
const SECURITY_GROUP: &str = "aws_security_group";
const IN_CLUSTER_PROVIDERS: [&str; 3] = ["kubernetes", "helm", "kubectl"];

pub struct State {
    pub(super) blocks: Vec<Block>,
}

/// A cluster as the state recorded it.
#[derive(Clone, Debug, Default)]
pub struct Managed {
    pub address: String,
    pub arn: Option<String>,
    pub id: Option<String>,
    /// In whole seconds.
    pub created: Option<Timestamp>,
    pub vpc: Option<String>,
    pub issuer: Option<String>,
}

/// Either form, or one of the files that get mistaken for them.
#[derive(Deserialize)]
struct Document {
    version: Option<u32>,
    resources: Option<Needed<Block>>,
    format_version: Option<String>,
    values: Option<Values>,
    planned_values: Option<IgnoredAny>,
    encrypted_data: Option<IgnoredAny>,
    /// In `.terraform/terraform.tfstate`.
    backend: Option<IgnoredAny>,
    /// From `terraform providers schema -json` or `terraform validate -json`, which also have a `format_version`.
    #[serde(rename = "provider_schemas", alias = "valid")]
    other_output: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Block {
    pub module: Option<String>,
    pub mode: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
    #[serde(default)]
    provider: String,
    #[serde(default)]
    pub instances: Vec<Instance>,
}

#[derive(Deserialize)]
pub(super) struct Instance {
    pub index_key: Option<Key>,
    attributes: Option<Box<Attributes>>,
    pub dependencies: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Key {
    Index(u64),
    Name(String),
}

/// Each may have any shape in a resource of another type.
#[derive(Deserialize)]
pub(super) struct Attributes {
    pub arn: Option<Value>,
    pub name: Option<Value>,
    id: Option<Value>,
    created_at: Option<Value>,
    identity: Option<Value>,
    vpc_config: Option<Value>,
}

#[derive(Deserialize)]
struct Values {
    root_module: Option<Module>,
}

#[derive(Deserialize)]
struct Module {
    address: Option<String>,
    resources: Option<Needed<Shown>>,
    child_modules: Option<Vec<Module>>,
}

/// One instance, as `terraform show -json` has it.
#[derive(Deserialize)]
struct Shown {
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    #[serde(default)]
    provider_name: String,
    index: Option<Key>,
    values: Option<Box<Attributes>>,
    depends_on: Option<Vec<String>>,
}

trait Typed {
    /// The resource's type and its provider.
    fn origin(&self) -> (&str, &str);

    fn is_of_in_cluster_provider(&self) -> bool {
        let (kind, provider) = self.origin();
        let source = provider.rsplit_once('/').and_then(|(_, rest)| rest.split('"').next());
        source.or_else(|| kind.split('_').next()).is_some_and(|name| IN_CLUSTER_PROVIDERS.contains(&name))
    }

    fn is_needed(&self) -> bool {
        let kind = self.origin().0;
        CLUSTER_TYPES.contains(&kind)
            || [EMR_CLUSTER, SECURITY_GROUP].contains(&kind)
            || self.is_of_in_cluster_provider()
    }
}

impl Typed for Block {
    fn origin(&self) -> (&str, &str) {
        (&self.kind, &self.provider)
    }
}

impl Typed for Shown {
    fn origin(&self) -> (&str, &str) {
        (&self.kind, &self.provider_name)
    }
}

/// A list that drops the resources of other types as it is read.
struct Needed<T>(Vec<T>);

impl<'de, T: Typed + Deserialize<'de>> Deserialize<'de> for Needed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Sieve<T>(PhantomData<T>);

        impl<'de, T: Typed + Deserialize<'de>> Visitor<'de> for Sieve<T> {
            type Value = Needed<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a list of resources")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Needed<T>, A::Error> {
                let mut kept = Vec::new();
                while let Some(resource) = list.next_element::<T>()? {
                    kept.extend(Some(resource).filter(T::is_needed));
                }
                Ok(Needed(kept))
            }
        }

        deserializer.deserialize_seq(Sieve(PhantomData))
    }
}

impl Module {
    fn into_blocks(self) -> Vec<Block> {
        let mut blocks = BTreeMap::new();
        for Shown { mode, kind, name, provider_name: provider, index, values, depends_on } in
            self.resources.into_iter().flat_map(|needed| needed.0)
        {
            let key = (mode.clone(), kind.clone(), name.clone());
            let module = self.address.clone();
            let block =
                blocks.entry(key).or_insert(Block { module, mode, kind, name, provider, instances: Vec::new() });
            block.instances.push(Instance { index_key: index, attributes: values, dependencies: depends_on });
        }
        blocks.into_values().chain(self.child_modules.into_iter().flatten().flat_map(Self::into_blocks)).collect()
    }
}

impl State {
    /// The error follows the file's name.
    pub fn read(text: &mut dyn BufRead) -> Result<Self, String> {
        const WANTED: &str = "give the output of terraform state pull";
        // serde's own message may quote a value.
        let document: Document = serde_json::from_reader(BufReader::new(text)).map_err(|error| {
            let cause = match error.classify() {
                Category::Io => return format!("cannot be read: {error}"),
                Category::Eof if error.column() == 0 && error.line() <= 2 => "is empty",
                Category::Eof => "is cut off",
                Category::Data => "is not a Terraform state",
                Category::Syntax => "is not valid JSON",
            };
            format!("{cause} (line {}, column {}); {WANTED}", error.line(), error.column())
        })?;
        let blocks = match document {
            Document { encrypted_data: Some(_), .. } => {
                return Err("is encrypted; give the output of tofu state pull".into());
            }
            Document { planned_values: Some(_), .. } => return Err(format!("is a plan, not a state; {WANTED}")),
            Document { version: Some(4), resources: Some(resources), .. } => resources.0,
            Document { backend: Some(_), .. } => return Err(format!("holds only a backend's settings; {WANTED}")),
            Document { version: Some(other), .. } if other != 4 => {
                return Err(format!(
                    "has state version {other}, and only version 4 (Terraform 0.12 and later) is read"
                ));
            }
            Document { version: None, format_version: Some(_), other_output: None, values, .. } => {
                values.and_then(|values| values.root_module).map(Module::into_blocks).unwrap_or_default()
            }
            _ => return Err(format!("is not a Terraform state: it has no resources; {WANTED}")),
        };
        Ok(Self { blocks })
    }

    fn managed(&self, kind: &str) -> impl Iterator<Item = (&Block, &Instance)> {
        let blocks = self.blocks.iter().filter(move |block| block.mode == "managed" && block.kind == kind);
        blocks.flat_map(|block| block.instances.iter().map(move |instance| (block, instance)))
    }

    /// Tainted and deposed ones too, and no data source.
    pub fn clusters(&self, kind: &str) -> Vec<Managed> {
        let describe = |(block, instance): (&Block, &Instance)| Managed {
            address: block.address() + &instance.key(),
            arn: instance.text(|all| &all.arn).map(Into::into),
            id: instance.text(|all| &all.id).map(Into::into),
            created: instance.text(|all| &all.created_at).and_then(whole_seconds),
            vpc: instance.text_at(|all| &all.vpc_config, "/0/vpc_id").map(Into::into),
            issuer: instance.text_at(|all| &all.identity, "/0/oidc/0/issuer").map(Into::into),
        };
        self.managed(kind).map(describe).collect()
    }

    pub fn manages_security_group(&self, id: &str) -> bool {
        self.managed(SECURITY_GROUP).any(|(_, instance)| instance.text(|all| &all.id) == Some(id))
    }
}

impl Block {
    pub(super) fn is_in_cluster(&self) -> bool {
        self.mode == "managed" && self.is_of_in_cluster_provider()
    }
}

impl Instance {
    pub(super) fn text(&self, pick: fn(&Attributes) -> &Option<Value>) -> Option<&str> {
        self.text_at(pick, "")
    }

    fn text_at(&self, pick: fn(&Attributes) -> &Option<Value>, pointer: &str) -> Option<&str> {
        pick(self.attributes.as_ref()?).as_ref()?.pointer(pointer)?.as_str().filter(|text| !text.is_empty())
    }
}

/// Older providers wrote Go's own form, `2024-03-05 09:15:42.87 +0000 UTC`.
fn whole_seconds(text: &str) -> Option<Timestamp> {
    let time: Timestamp = text.replace(" +0000 UTC", "Z").parse().ok()?;
    Timestamp::from_second(time.as_second()).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_state_is_refused_without_quoting_it() {
        for (text, cause) in [
            ("", "empty"),
            ("{\"version\": 4, \"resources\": [", "cut off"),
            ("{\"version\": \"hunter2\"}", "not a Terraform state"),
            ("{\"version\": 3, \"modules\": []}", "version 3"),
            ("{\"format_version\": \"1.2\", \"planned_values\": {}}", "a plan"),
            ("{\"encrypted_data\": \"hunter2\"}", "encrypted"),
            ("hunter2", "not valid JSON"),
        ] {
            let message = State::read(&mut text.as_bytes()).err().unwrap();
            assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn both_forms_give_the_managed_clusters_and_no_data_source() {
        let values = json!({"arn": "arn", "created_at": "2024-03-05 09:15:42.87 +0000 UTC", "vpc_config": [{"vpc_id": "vpc-1"}]});
        let pulled = ["managed", "data"].map(|mode| {
            json!({"module": "module.a", "mode": mode, "type": EKS_CLUSTER, "name": "this", "instances": [{"index_key": 0, "attributes": values}]})
        });
        let shown = ["managed", "data"]
            .map(|mode| json!({"mode": mode, "type": EKS_CLUSTER, "name": "this", "index": 0, "values": values}));
        let module = json!({"child_modules": [{"address": "module.a", "resources": shown}]});
        for document in [
            json!({"version": 4, "resources": pulled}),
            json!({"format_version": "1.0", "values": {"root_module": module}}),
        ] {
            let clusters = State::read(&mut document.to_string().as_bytes()).unwrap().clusters(EKS_CLUSTER);
            let [cluster] = &clusters[..] else { panic!("{clusters:?}") };
            assert_eq!(
                (&*cluster.address, cluster.vpc.as_deref()),
                ("module.a.aws_eks_cluster.this[0]", Some("vpc-1"))
            );
            assert_eq!(cluster.created, "2024-03-05T09:15:42Z".parse().ok());
        }
    }
}
