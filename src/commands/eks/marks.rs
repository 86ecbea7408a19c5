//! The tags by which controllers say which cluster a resource belongs to.

use crate::model::Tags;
use crate::teardown::Claim;

const PER_CLUSTER: &str = "kubernetes.io/cluster/";
pub const AUTO_MODE: &str = "eks:eks-cluster-name";
/// Tags whose value is the owner's name.
const OWNER: [&str; 8] = [
    "elbv2.k8s.aws/cluster",
    "ingress.k8s.aws/cluster",
    "cluster.k8s.amazonaws.com/name",
    "ebs.csi.aws.com/cluster-name",
    AUTO_MODE,
    "karpenter.sh/managed-by",
    "karpenter.k8s.aws/cluster",
    "KubernetesCluster",
];
/// Tags that show only that a resource has joined a cluster.
const MEMBER: [&str; 2] = ["aws:eks:cluster-name", "eks:cluster-name"];

/// The keys of which a resource must have one to be `cluster`'s.
pub fn keys(cluster: &str) -> Vec<String> {
    OWNER.iter().map(|&key| key.into()).chain([format!("{PER_CLUSTER}{cluster}")]).collect()
}

/// What the tags alone say. Names are compared whole.
pub fn claim(cluster: &str, tags: &Tags) -> Claim {
    let mut owned = None;
    let mut shared = None;
    let mut other = None;
    for (key, value) in tags {
        let (names, owns) = match key.strip_prefix(PER_CLUSTER) {
            Some(names) => (names, value == "owned"),
            None if OWNER.contains(&&**key) => (&**value, true),
            None if MEMBER.contains(&&**key) && value != cluster => (&**value, false),
            None => continue,
        };
        let slot = match (names == cluster, owns) {
            (true, true) => &mut owned,
            (true, false) => &mut shared,
            (false, _) => &mut other,
        };
        *slot = Some(format!("{key}={value}"));
    }
    match (owned, shared, other) {
        (_, Some(mark), _) => Claim::Kept(format!("tagged {mark}")),
        (Some(_), _, Some(mark)) => Claim::Kept(format!("also tagged for another cluster: {mark}")),
        (Some(mark), ..) => Claim::Ours(format!("tagged {mark}")),
        (None, ..) => Claim::Foreign,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_exact_and_undisputed_mark_makes_an_owner() {
        for (tags, verdict) in [
            ("kubernetes.io/cluster/shop=owned aws:eks:cluster-name=shop", "Ours"),
            ("elbv2.k8s.aws/cluster=shop", "Ours"),
            ("kubernetes.io/cluster/shop=shared", "Kept"),
            ("kubernetes.io/cluster/shop=shared elbv2.k8s.aws/cluster=shop", "Kept"),
            ("kubernetes.io/cluster/shop=owned kubernetes.io/cluster/other=shared", "Kept"),
            ("kubernetes.io/cluster/shop=owned aws:eks:cluster-name=shop-2", "Kept"),
            ("kubernetes.io/cluster/shop-2=owned", "Foreign"),
            ("elbv2.k8s.aws/cluster=Shop", "Foreign"),
            ("aws:eks:cluster-name=shop karpenter.sh/discovery=shop", "Foreign"),
        ] {
            let parsed = crate::aws::tags(tags.split(' ').map(|tag| tag.split_once('=').unzip()));
            assert!(format!("{:?}", claim("shop", &parsed)).starts_with(verdict), "{tags}");
        }
    }
}
