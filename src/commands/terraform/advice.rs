//! What Terraform must forget once a cluster is gone: the resources that lived inside it.

use std::collections::{BTreeMap, BTreeSet};

use super::state::{Block, CLUSTER_TYPES, Instance, Key, State};
use crate::model::TerraformAdvice;
use crate::model::text::escaped;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    Ours,
    Other,
    /// A token for this cluster or another of its name; a dependency on the cluster itself decides.
    Namesake,
    Doubtful,
}

impl State {
    /// `gone` holds the ARNs of the clusters that are gone.
    pub fn advice(&self, gone: &[&str]) -> TerraformAdvice {
        let blocks = || self.blocks.iter();
        let arns = blocks()
            .filter(|block| block.kind == CLUSTER_TYPES[0])
            .flat_map(|block| &block.instances)
            .filter_map(|instance| instance.text(|identity| &identity.arn));
        let namesakes: Vec<_> = arns.filter(|arn| !gone.contains(arn)).collect();
        let mut clusters = BTreeMap::<_, BTreeSet<_>>::new();
        for block in blocks().filter(|block| CLUSTER_TYPES.contains(&&*block.kind)) {
            clusters
                .entry(without_keys(&block.address()))
                .or_default()
                .extend(block.instances.iter().map(|instance| instance.tie(gone, &namesakes)));
        }
        let mut advice = TerraformAdvice::default();
        for block in blocks().filter(|block| block.is_in_cluster() && !gone.is_empty()) {
            let ties: Vec<_> = block.instances.iter().map(|instance| instance.tie_by_dependencies(&clusters)).collect();
            let addressed = match ties.first() {
                Some(&first) if ties.iter().all(|&tie| tie == first) => vec![(block.address(), first)],
                _ => block
                    .instances
                    .iter()
                    .zip(ties)
                    .map(|(instance, tie)| (block.address() + &instance.key(), tie))
                    .collect(),
            };
            for (address, tie) in addressed {
                let quoted =
                    shlex::try_quote(&address).ok().filter(|_| block.is_plain() && escaped(&address) == address);
                match (tie, quoted) {
                    (Tie::Ours, Some(quoted)) => advice.commands.push(format!("terraform state rm {quoted}")),
                    (Tie::Other, _) => {}
                    _ => advice.doubtful.push(address.clone()),
                }
            }
        }
        advice
    }
}

impl Block {
    pub(super) fn address(&self) -> String {
        let module = self.module.iter().filter(|module| !module.is_empty()).map(String::as_str);
        let parts: Vec<_> =
            module.chain((self.mode == "data").then_some("data")).chain([&*self.kind, &self.name]).collect();
        parts.join(".")
    }

    /// Whether the address can only be read as this one resource: never as a flag, a whole module or a part of a name.
    fn is_plain(&self) -> bool {
        let is_word =
            |word: &str| word.starts_with(|c: char| c.is_alphabetic() || c == '_') && !word.contains(['.', '[']);
        let in_module = |module: &String| module.is_empty() || module.starts_with("module.");
        is_word(&self.kind)
            && self.kind != "module"
            && is_word(&self.name)
            && self.module.as_ref().is_none_or(in_module)
    }
}

impl Instance {
    /// Which cluster this instance of an `aws_eks_cluster` or of its token is. A token has only a name, which one of the
    /// state's `other` clusters may share.
    fn tie(&self, gone: &[&str], other: &[&str]) -> Tie {
        let is_among =
            |arns: &[&str], name: &str| arns.iter().any(|arn| arn.rsplit_once('/').is_some_and(|(_, its)| its == name));
        match (self.text(|identity| &identity.arn), self.text(|identity| &identity.name)) {
            (Some(arn), _) if gone.contains(&arn) => Tie::Ours,
            (None, Some(name)) if is_among(gone, name) => {
                if is_among(other, name) {
                    Tie::Namesake
                } else {
                    Tie::Ours
                }
            }
            (None, None) => Tie::Doubtful,
            _ => Tie::Other,
        }
    }

    /// The provider's host is not stored, so the only link to a cluster is a dependency on it.
    fn tie_by_dependencies(&self, clusters: &BTreeMap<String, BTreeSet<Tie>>) -> Tie {
        let mut ties = BTreeSet::new();
        for dependency in self.dependencies.iter().flatten().map(|address| without_keys(address)) {
            match clusters.get(&dependency) {
                Some(known) => ties.extend(known),
                None if dependency.rsplit('.').nth(1) == Some(CLUSTER_TYPES[0]) => ties.extend([Tie::Doubtful]),
                None => {}
            }
        }
        ties.remove(&Tie::Namesake);
        ties.first().copied().filter(|_| ties.len() == 1).unwrap_or(Tie::Doubtful)
    }

    /// The instance's key as Terraform's own syntax has it.
    pub(super) fn key(&self) -> String {
        let name = match &self.index_key {
            None => return String::new(),
            Some(Key::Index(index)) => return format!("[{index}]"),
            Some(Key::Name(name)) => name.replace("${", "$${").replace("%{", "%%{"),
        };
        let escape = |c: char| match c {
            '"' | '\\' => format!("\\{c}"),
            _ if escaped(&c.to_string()).len() != c.len_utf8() => format!("\\u{:04x}", u32::from(c)),
            _ => c.into(),
        };
        format!("[\"{}\"]", name.chars().map(escape).collect::<String>())
    }
}

/// Dependencies name a block, whichever instances of it or of its modules there are.
fn without_keys(address: &str) -> String {
    let mut out = String::new();
    let mut in_key = false;
    let mut in_text = false;
    let mut chars = address.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' if in_text => drop(chars.next()),
            '"' if in_key => in_text = !in_text,
            '[' | ']' if !in_text => in_key = c == '[',
            _ if !in_key => out.push(c),
            _ => {}
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::seeded::cases;

    const ARN: &str = "arn:aws:eks:us-east-1:123456789012:cluster/shop";

    fn parse(text: &str) -> Result<State, String> {
        State::read(&mut text.as_bytes())
    }

    fn state(instances: Value) -> String {
        let cluster = |module, name, arn| json!({"module": module, "mode": "managed", "type": "aws_eks_cluster", "name": name, "instances": [{"attributes": {"arn": arn}}]});
        let secret = json!({"mode": "managed", "type": "kubernetes_secret", "name": "s", "instances": instances});
        let clusters =
            [cluster("module.eks[\"a]\\\"\"]", "this", ARN.into()), cluster("", "other", format!("{ARN}-2"))];
        json!({"version": 4, "resources": [clusters[0], clusters[1], secret]}).to_string()
    }

    #[test]
    fn only_what_depends_on_this_cluster_alone_is_removed() {
        let (ours, other) = ("module.eks.aws_eks_cluster.this", "aws_eks_cluster.other");
        let instances = json!([
            {"index_key": "a\"${b}\n", "dependencies": [ours]},
            {"index_key": "theirs", "dependencies": [other]},
            {"index_key": "both", "dependencies": [ours, other]},
            {"index_key": "forgotten", "dependencies": [ours, "aws_eks_cluster.removed"]},
            {"index_key": "untied"},
        ]);
        let advice = parse(&state(instances)).unwrap().advice(&[ARN]);
        let commands: Vec<_> = advice.commands.iter().map(|command| shlex::split(command).unwrap()).collect();
        assert_eq!(commands, [["terraform", "state", "rm", r#"kubernetes_secret.s["a\"$${b}\u000a"]"#]]);
        assert_eq!(
            advice.doubtful,
            ["both", "forgotten", "untied"].map(|key| format!("kubernetes_secret.s[\"{key}\"]"))
        );
    }

    proptest! {
        #![proptest_config(cases(300))]

        #[test]
        fn each_command_removes_one_instance_that_the_state_ties_to_the_cluster(
            instances in prop::collection::btree_map(r#"([$'"\\{` ;!-]|(?s).){0,6}"#, any::<bool>(), 1..4),
        ) {
            let instance = |(key, &ours): (&String, &bool)| {
                json!({"index_key": key, "dependencies": [if ours { "module.eks.aws_eks_cluster.this" } else { "aws_eks_cluster.other" }]})
            };
            let advice = parse(&state(instances.iter().map(instance).collect())).unwrap().advice(&[ARN]);
            let ours = instances.values().filter(|ours| **ours).count();
            prop_assert_eq!(advice.commands.len(), if ours == instances.len() { 1 } else { ours });
            for words in advice.commands.iter().map(|command| shlex::split(command).unwrap()) {
                prop_assert_eq!((words.len(), without_keys(&words[3])), (4, "kubernetes_secret.s".to_owned()));
            }
        }

        #[test]
        fn a_damaged_state_never_panics_or_gains_a_target(at in 0..400usize, cut in 0..8usize, insert in r#"[\[\]{}",:a.]{0,3}"#) {
            let mut text = state(json!([{"dependencies": ["aws_eks_cluster.other"]}]));
            let at = at.min(text.len() - cut);
            text.replace_range(at..at + cut, &insert);
            let arn = "arn:aws:eks:us-east-1:123456789012:cluster/absent";
            prop_assert!(parse(&text).map_or(true, |state| state.advice(&[arn]).commands.is_empty()));
        }
    }
}
