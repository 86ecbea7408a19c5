//! Application ids and ARNs, and the things that get mistaken for them.

use crate::aws::Arn;
use crate::commands::{IdFormat, TargetRef, Token};

pub static IDS: IdFormat = IdFormat {
    noun: "application",
    read,
    json_wrappers: ["applications", "application"],
    json_fields: ["id", "applicationId"],
    json_paging: &["nextToken", "NextToken"],
    heading_words: "applications apps stop",
};

/// AWS promises up to 64 characters, and this many have been seen. Only an ARN may hold another number.
const LENGTH: usize = 16;

const CLUSTER: &str = "an EMR cluster; use settle emr terminate";
const INSTANCE: &str = "an EC2 instance; settle ec2 teardown NAME removes those that settle ec2 launch NAME made";
const ON_EKS: &str = "an EMR on EKS virtual cluster, which settle does not handle";
const MISTYPED: &str = "not an application id: that is 16 letters and digits that start 00, such as 00f1cbsc6anuij25";

fn is_plain(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn by_id(word: &str) -> TargetRef {
    TargetRef { id: word.to_ascii_lowercase(), arn: None }
}

fn mistake(word: &str, what: &str) -> Token {
    Token::Mistake(format!("{:?} is {what}", word.chars().take(140).collect::<String>()))
}

/// A word of a list, where only its first digits tell an id from a word of a title.
fn read(word: &str) -> Token {
    if let Some(arn) = Arn::parse(word) {
        return read_arn(word, arn);
    }
    let has_prefix = |prefix: &str| {
        word.split_once('-').is_some_and(|(start, rest)| start.eq_ignore_ascii_case(prefix) && is_plain(rest))
    };
    let is_near_miss = |part: &str| {
        let is_generated = part.contains(char::is_numeric) && part.contains(char::is_alphabetic);
        is_generated && (part.len().abs_diff(LENGTH) <= 2 || (part.starts_with("00") && part.len() > LENGTH / 2))
    };
    match word.len() {
        LENGTH if is_plain(word) && word.starts_with("00") => Token::Id(by_id(word)),
        _ if has_prefix("j") => mistake(word, CLUSTER),
        _ if has_prefix("i") => mistake(word, INSTANCE),
        25 if is_plain(word) && word.contains(char::is_numeric) => mistake(word, ON_EKS),
        _ if word.starts_with("arn:") || word.split(|c: char| !c.is_alphanumeric()).any(is_near_miss) => {
            mistake(word, MISTYPED)
        }
        _ => Token::Other,
    }
}

fn read_arn(word: &str, arn: Arn) -> Token {
    let is_id = |id: &str| (1..=64).contains(&id.len()) && is_plain(id);
    let name = arn.name_after("emr-serverless", "/applications/").unwrap_or_default();
    match (name.split_once("/jobruns/"), arn.service.as_str()) {
        _ if is_id(name) => Token::Id(TargetRef { id: name.to_ascii_lowercase(), arn: Some(arn) }),
        (Some((id, _)), _) if is_id(id) => {
            let application = Arn { resource: format!("/applications/{id}"), ..arn.clone() };
            let advice = "--drain waits for all of its job runs, and --cancel-jobs cancels them";
            mistake(word, &format!("a job run; name its application, {application}: {advice}"))
        }
        (_, "elasticmapreduce") => mistake(word, CLUSTER),
        (_, "emr-containers") => mistake(word, ON_EKS),
        _ => mistake(word, "not the ARN of an application (arn:aws:emr-serverless:REGION:ACCOUNT:/applications/ID)"),
    }
}

/// A word of the command line, which can only be meant as an id.
pub fn read_argument(word: &str) -> Result<TargetRef, String> {
    match read(word) {
        Token::Id(application) => Ok(application),
        Token::Mistake(_) if word.len() == LENGTH && is_plain(word) => Ok(by_id(word)),
        Token::Mistake(why) => Err(why),
        Token::Other => {
            Err(format!("{word:?} is not an application id (00f1cbsc6anuij25) or ARN; --match-name selects by name"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ARN: &str = "arn:aws:emr-serverless:us-east-1:123456789012:/applications/00f1cbsc6anuij25";

    #[test]
    fn ids_and_arns_give_the_id_in_lower_case() {
        for word in ["00F1CBSC6ANUIJ25", ARN] {
            assert_eq!(read_argument(word).unwrap().id, "00f1cbsc6anuij25");
        }
    }

    #[test]
    fn only_an_argument_may_start_otherwise_than_with_two_zeros() {
        assert!(read_argument("a1f1cbsc6anuij25").is_ok() && matches!(read("a1f1cbsc6anuij25"), Token::Mistake(_)));
        assert_eq!(["responsibilities", "2030-01-31", "00:00"].map(read), [Token::Other, Token::Other, Token::Other]);
    }

    #[test]
    fn near_misses_are_called_what_they_are() {
        for (word, called) in [
            ("j-2AXXXXXXGAPLF", "settle emr terminate"),
            ("arn:aws:elasticmapreduce:us-east-1:123456789012:cluster/j-1", "settle emr terminate"),
            ("i-0123456789abcdef0", "EC2 instance"),
            (&format!("{ARN}/jobruns/00f5k2m9q7r1t309"), &*format!("its application, {ARN}:")),
            ("jaz3m1x0q8r2s5t7u9v4w6y8z", "EMR on EKS"),
            (&ARN.replace(":/", ":"), "not the ARN"),
            (&format!("{ARN}/.."), "not the ARN"),
            ("00f1cbsc6anuij2", "16 letters"),
            ("id=00f1cbsc6anuij25", "16 letters"),
            ("responsibilities", "--match-name"),
            ("", "--match-name"),
        ] {
            assert!(read_argument(word).unwrap_err().contains(called), "{word}");
        }
    }
}
