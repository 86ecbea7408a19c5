//! A model of Kubernetes: each of the cluster's classic load balancers serves one Service, whose controller removes it.

use async_trait::async_trait;
use tokio::time::Instant;

use super::account::Client;
use super::network::refusal;
use crate::engine::{CallError, CallResult, Class, Page, Permit};
use crate::model::{Kind, ResourceId};
use crate::resources::{Calls, Object, Query, Resource, classic_load_balancer, kubernetes};

pub struct Objects {
    client: Client,
    kind: Kind,
    pub has_address: bool,
}

impl Objects {
    /// Ingresses are what the probe lists.
    pub fn new(client: &Client, kind: Kind) -> Self {
        Self { client: client.clone(), kind, has_address: kind != kubernetes::INGRESS || client.0.network.chance(0.5) }
    }
}

#[async_trait(?Send)]
impl Calls for Objects {
    async fn list(&self, query: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
        let (Client(account, wire), Query::InCluster(cluster, version)) = (&self.client, query) else {
            panic!("{query:?}")
        };
        if !self.has_address {
            return Err(CallError::relayed(Class::Refused, "ConnectionFailed", "no address"));
        }
        let serve = |at| {
            let balancers =
                account.find(at, |kind, thing| kind == classic_load_balancer::KIND && !thing.uses.is_empty());
            let service = |name| Object { cluster: cluster.clone(), version, name, ..Object::default() };
            let services = balancers
                .into_iter()
                .map(|ResourceId { id: name, .. }| kubernetes::resource(service(name), false, None));
            if self.kind == kubernetes::SERVICE { Ok(Page::new(services, None)) } else { refusal(404, "Http404", "") }
        };
        wire.read(("objects", self.kind), serve).await
    }

    async fn delete(&self, _: &Permit, batch: &[Resource]) -> CallResult<()> {
        let (Client(account, wire), name) = (&self.client, &Resource::only(batch)?.label);
        let serve = || {
            let own = classic_load_balancer::KIND.id(name);
            assert!(account.fair_game.borrow().contains(&own), "an object behind a kept load balancer was deleted");
            if account.network.chance(0.3) {
                account.remove(&own, Instant::now());
            }
            Ok(())
        };
        wire.write(("delete object", name), serve).await
    }
}
