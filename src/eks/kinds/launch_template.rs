//! Launch templates, such as Karpenter's.

use super::Kind;
use crate::sweep::ec2::{instance, template};

pub static KIND: Kind = Kind {
    after: &[instance::NAME],
    ..Kind::new(&template::TYPE, |scope| scope.marked_anywhere(), |scope, template| scope.claim_by_age(template))
};
