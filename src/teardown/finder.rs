//! Searches: every page, then the details and the protection of the resources that matter.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};

use crate::engine::{Run, Stop, with_patience};
use crate::model::{Kind, ResourceId};
use crate::resources::{Calls, Connect, Protection, Query, Resource, ResourceType};

pub(super) const CALLS_AT_ONCE: usize = 16;

pub struct Finder {
    pub run: Run,
    cloud: Rc<dyn Connect>,
    connected: RefCell<BTreeMap<Kind, Rc<dyn Calls>>>,
    unprotected: RefCell<BTreeSet<ResourceId>>,
}

impl Finder {
    pub fn new(run: &Run, cloud: Rc<dyn Connect>) -> Self {
        Self { run: run.clone(), cloud, connected: RefCell::default(), unprotected: RefCell::default() }
    }

    /// For brief searches once the run is over.
    pub fn winding_down(&self) -> Self {
        Self::new(&self.run.winding_down(), self.cloud.clone())
    }

    pub fn calls(&self, of: &'static ResourceType) -> Rc<dyn Calls> {
        self.connected.borrow_mut().entry(of.kind).or_insert_with(|| self.cloud.calls(of).into()).clone()
    }

    /// All that `query` finds. Those of `expected` that it does not show are asked for by id, since one may have lost
    /// its tag, or not be indexed yet.
    pub async fn search(
        &self,
        of: &'static ResourceType,
        query: &Query,
        expected: &[String],
    ) -> Result<Vec<Resource>, Stop> {
        let mut found = self.pages(of, query).await?;
        let shown: BTreeSet<_> = found.iter().map(|resource| &resource.id).collect();
        let missing: Vec<_> =
            expected.iter().filter(|id| of.ids_per_query > 0 && !shown.contains(id)).cloned().collect();
        found.extend(self.in_chunks(of, &missing, Query::Ids).await?);
        let mut ids = BTreeSet::new();
        found.retain(|resource| ids.insert(resource.id.clone()));
        Ok(found)
    }

    pub async fn in_chunks(
        &self,
        of: &'static ResourceType,
        ids: &[String],
        query: fn(Vec<String>) -> Query,
    ) -> Result<Vec<Resource>, Stop> {
        let mut found = Vec::new();
        for ids in ids.chunks(of.ids_per_query.max(1)) {
            found.extend(self.pages(of, &query(ids.into())).await?);
        }
        Ok(found)
    }

    async fn pages(&self, of: &'static ResourceType, query: &Query) -> Result<Vec<Resource>, Stop> {
        let calls = self.calls(of);
        let names_one = matches!(query, Query::Named(_))
            || matches!(query, Query::Ids(ids) if ids.len() == 1 && of.ids_per_query == 1);
        match self.run.read_all(of.list, |token| calls.list(query, token)).await {
            Err(Stop::Call(error)) if names_one && of.is_not_found(&error) => Ok(Vec::new()),
            found => found,
        }
    }

    /// A search that only serves the report. The error says why it has no result.
    pub async fn search_if_possible(
        &self,
        of: &'static ResourceType,
        query: &Query,
        patience: Duration,
    ) -> Result<Vec<Resource>, String> {
        let search = async {
            match query {
                Query::Ids(ids) => self.in_chunks(of, ids, Query::Ids).await,
                _ => self.search(of, query, &[]).await,
            }
        };
        with_patience(of.list, patience, search).await.map_err(|stop| match stop {
            Stop::Deadline => "the run ended first".into(),
            stop => stop.problem().message,
        })
    }

    /// Fills in what the listing left out, and drops those that have gone meanwhile.
    pub async fn with_details(
        &self,
        of: &'static ResourceType,
        resources: Vec<Resource>,
    ) -> Result<Vec<Resource>, Stop> {
        let Some(details) = &of.details else { return Ok(resources) };
        let calls = self.calls(of);
        let read = async |batch: &[Resource]| match self.run.read(details.api, || calls.details(batch.into())).await {
            Err(Stop::Call(error)) if of.is_not_found(&error) => Ok(None),
            detailed => detailed.map(Some),
        };
        let read_batch = async |batch: &[Resource]| {
            let mut detailed = read(batch).await?;
            // One that is gone fails the whole call.
            if detailed.is_none() && batch.len() > 1 {
                for one in batch.chunks(1) {
                    detailed.get_or_insert_default().extend(read(one).await?.into_iter().flatten());
                }
            }
            Ok(detailed.unwrap_or_default())
        };
        futures::stream::iter(resources.chunks(details.per_call))
            .map(read_batch)
            .buffered(CALLS_AT_ONCE)
            .try_concat()
            .await
    }

    pub(super) fn forget_protection(&self) {
        self.unprotected.take();
    }

    /// Reads the protection of those whose listing does not show it, until each has been seen without.
    pub async fn read_protection(
        &self,
        of: &'static ResourceType,
        resources: impl Iterator<Item = &mut Resource>,
    ) -> Result<(), Stop> {
        let Some(Protection { read: Some(api), guards, .. }) = &of.protection else { return Ok(()) };
        let calls = self.calls(of);
        let read = async |resource: &mut Resource| {
            let key = of.kind.id(&resource.id);
            if resource.protected.is_some() || self.unprotected.borrow().contains(&key) {
                return Ok(());
            }
            for &guard in *guards {
                match self.run.read(api, || calls.is_protected(resource, guard)).await {
                    Err(Stop::Call(error)) if of.is_not_found(&error) => return Ok(()),
                    is_on => resource.guards.extend(is_on?.then_some(guard)),
                }
            }
            resource.protected = Some(!resource.guards.is_empty());
            self.unprotected.borrow_mut().extend(resource.guards.is_empty().then_some(key));
            Ok(())
        };
        futures::stream::iter(resources).map(read).buffered(CALLS_AT_ONCE).try_collect().await
    }
}
