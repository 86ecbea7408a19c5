//! Cluster ids and ARNs, and the things that get mistaken for them.

use crate::aws::Arn;
use crate::commands::{IdFormat, TargetRef, Token};
pub static IDS: IdFormat = IdFormat {
    noun: "cluster",
    read,
    json_wrappers: ["Clusters", "Cluster"],
    json_fields: ["Id", "ClusterId"],
    json_paging: &["Marker", "NextToken"],
    heading_words: "clusters",
};

const SERVERLESS: &str =
    "an EMR Serverless application; use settle emr-serverless stop, or settle emr-serverless delete";
const ON_EKS: &str = "an EMR on EKS virtual cluster, which this command does not handle";

fn read(word: &str) -> Token {
    let shown: String = word.chars().take(100).collect();
    let mistake = |what: &str| Token::Mistake(format!("{shown:?} is {what}"));
    if let Some(arn) = Arn::parse(word) {
        return match (arn.cluster("elasticmapreduce").and_then(cluster_id), arn.service.as_str()) {
            (Some(id), _) => Token::Id(TargetRef { id, arn: Some(arn) }),
            (_, "emr-serverless") => mistake(SERVERLESS),
            (_, "emr-containers") => mistake(ON_EKS),
            _ => mistake("not the ARN of an EMR cluster (arn:aws:elasticmapreduce:REGION:ACCOUNT:cluster/j-...)"),
        };
    }
    if let Some(id) = cluster_id(word) {
        return Token::Id(TargetRef { id, arn: None });
    }
    let generated = word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let is_bare_id = word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        && word.contains(char::is_numeric)
        && word.contains(char::is_alphabetic);
    match word.len() {
        _ if word.starts_with("arn:") || holds_id_prefix(word) => {
            mistake("not a cluster id: that is j- and then letters and digits, such as j-2AXXXXXXGAPLF")
        }
        12 | 13 if is_bare_id => mistake("not a cluster id: it lacks the j- at its start"),
        16 if generated && word.starts_with("00") => mistake(SERVERLESS),
        25 if generated => mistake(ON_EKS),
        _ => Token::Other,
    }
}

/// AWS promises no length; 12 and 13 characters have been seen.
fn cluster_id(word: &str) -> Option<String> {
    let rest = word.strip_prefix(['j', 'J'])?.strip_prefix('-')?;
    let sound = (1..=254).contains(&rest.len()) && rest.bytes().all(|byte| byte.is_ascii_alphanumeric());
    sound.then(|| format!("j-{}", rest.to_ascii_uppercase()))
}

/// Whether a `j` and some dash start a word within `word`, as when an editor has replaced the hyphen.
fn holds_id_prefix(word: &str) -> bool {
    word.match_indices(['j', 'J']).any(|(at, _)| {
        !word[..at].ends_with(char::is_alphanumeric)
            && word[at + 1..]
                .starts_with(['-', '_', '\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}', '\u{2014}', '\u{2212}'])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_arns_give_the_id_in_capitals() {
        for word in ["j-2axxxxxxgaplf", "arn:aws-cn:elasticmapreduce:cn-north-1:123456789012:cluster/j-2AXXXXXXGAPLF"] {
            assert!(matches!(read(word), Token::Id(cluster) if cluster.id == "j-2AXXXXXXGAPLF"));
        }
    }

    #[test]
    fn near_misses_are_called_what_they_are() {
        for (word, called) in [
            ("00f1cbsc6anuij25", "settle emr-serverless"),
            ("arn:aws:emr-serverless:us-east-1:123456789012:/applications/00f1cbsc6anuij25", "EMR Serverless"),
            ("jaz3m1x0q8r2s5t7u9v4w6y8z", "EMR on EKS"),
            ("arn:aws:eks:us-east-1:123456789012:cluster/j-1", "not the ARN"),
            ("j\u{2013}2AXXXXXXGAPLF", "not a cluster id"),
            ("j-2AXX!", "not a cluster id"),
            ("id=j-2AXXXXXXGAPLF", "not a cluster id"),
            ("j-", "not a cluster id"),
            ("2AXXXXXXGAPLF", "lacks the j-"),
        ] {
            assert!(matches!(read(word), Token::Mistake(why) if why.contains(called)), "{word}");
        }
        assert_eq!(read("proj-x"), Token::Other);
    }
}
