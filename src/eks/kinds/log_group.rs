//! The control plane's log group, which holds data and goes only when asked.
//! A live cluster makes it anew, so it may have to go a second time.

use async_trait::async_trait;

use super::Kind;
use crate::aws::{self, Sdk};
use crate::eks::scope::Scope;
use crate::engine::{Api, Fault, Page, Reply};
use crate::sweep::ec2::instance;
use crate::sweep::{Calls, Claim, Query, Resource, Type};

pub const NAME: &str = "logs:log-group";

pub static TYPE: Type = Type {
    not_found: &["ResourceNotFoundException"],
    ..Type::new(NAME, &Api::read("logs", "DescribeLogGroups"), &Api::write("logs", "DeleteLogGroup"), |session| {
        Box::new(LogGroups(aws::connect!(aws_sdk_cloudwatchlogs, session)))
    })
};

pub static KIND: Kind = Kind {
    serves_kept: |scope, _| scope.for_kept_cluster(),
    after: &[instance::NAME],
    ..Kind::new(&TYPE, |scope| Some(Query::Named(name(scope))), claim)
};

fn name(scope: &Scope) -> String {
    format!("/aws/eks/{}/cluster", scope.name)
}

fn claim(scope: &Scope, group: &Resource) -> Claim {
    match (group.id == name(scope), scope.options.delete_logs) {
        (false, _) => Claim::Foreign,
        (true, false) => Claim::Kept("it holds data; --delete-logs deletes it".into()),
        (true, true) if group.protected == Some(true) => {
            Claim::Kept("it has deletion protection, which settle does not lift for logs".into())
        }
        (true, true) => Claim::Ours("the control plane logs to this name".into()),
    }
}

struct LogGroups(Sdk<aws_sdk_cloudwatchlogs::Client>);

#[async_trait(?Send)]
impl Calls for LogGroups {
    async fn list(&self, query: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let prefix = if let Query::Named(name) = query { Some(name.clone()) } else { None };
        let output = self.0.reply(
            self.0.client.describe_log_groups().set_log_group_name_prefix(prefix).set_next_token(token).send().await,
        )?;
        let groups = output.log_groups.as_ref().ok_or_else(|| Fault::incomplete("list"))?.iter();
        let groups = groups.map(|group| {
            Ok(Resource { protected: group.deletion_protection_enabled(), ..Resource::named(group.log_group_name())? })
        });
        Page::of(groups, output.next_token())
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        self.0.reply(self.0.client.delete_log_group().log_group_name(&Resource::only(batch)?.id).send().await).map(drop)
    }
}
