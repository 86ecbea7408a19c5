//! The flags that choose targets and regions, which several commands share.

use std::collections::BTreeSet;
use std::time::Duration;

use clap::Args;

use crate::aws::Arn;
use crate::cli::tags::{self, TagList};
use crate::cli::values;
use crate::commands::{TargetRef, Targets};
use crate::model::Glob;
use crate::select::{Regions, Selectors, check_exclusions};

pub const SELECTORS: &str = "Selectors, in place of named clusters (all must match)";
/// What `--max-targets` allows selectors unless it is given.
pub const MOST_MATCHES: usize = 20;

#[derive(Args)]
pub struct SelectorFlags {
    /// Take clusters whose name matches; * and ? are wildcards
    #[arg(long, value_name = "GLOB", value_parser = Glob::parse, help_heading = SELECTORS)]
    match_name: Vec<Glob>,
    /// Leave clusters whose name matches, in any letter case
    #[arg(long, value_name = "GLOB", value_parser = excluded_name, help_heading = SELECTORS)]
    exclude_name: Vec<Glob>,
    /// Take clusters that have this tag
    #[arg(long, value_name = "KEY=VALUE", value_parser = TagList::to_match, help_heading = SELECTORS)]
    match_tag: Vec<TagList>,
    /// Leave clusters that have this tag, in any letter case
    #[arg(long, value_name = "KEY[=VALUE]", value_parser = TagList::to_exclude, help_heading = SELECTORS)]
    exclude_tag: Vec<TagList>,
    /// Take clusters made longer ago than this, such as 7d
    #[arg(long, value_name = "DURATION", value_parser = values::duration_with_unit, help_heading = SELECTORS)]
    older_than: Vec<Duration>,
}

#[derive(Args)]
pub struct RegionFlags {
    /// Search these regions at once; `all` is every region that the account has enabled
    #[arg(long, value_name = "REGION", value_delimiter = ',', value_parser = region)]
    regions: Vec<String>,
    /// Leave these out of --regions
    #[arg(long, value_name = "REGION", value_delimiter = ',', value_parser = region, requires = "regions")]
    exclude_regions: Vec<String>,
}

const ALL: &str = "all";
const STATE_WITH_SELECTORS: &str = "give --terraform-state or selectors, not both, since selectors also take clusters \
                                    that are not in the state; to take only some of its clusters, name them";

fn region(text: &str) -> Result<String, String> {
    let name = text.trim().to_lowercase();
    let is_name = Arn::is_region(&name) && name.contains('-') && name.ends_with(|c: char| c.is_ascii_digit());
    if is_name || name == ALL { Ok(name) } else { Err("expected a region such as eu-west-1".into()) }
}

fn excluded_name(text: &str) -> Result<Glob, String> {
    if text.contains(',') {
        return Err("give one pattern, and repeat the flag for more; ? matches a comma".into());
    }
    Glob::parse(&text.trim().to_lowercase())
}

/// What a command line says of its targets. Each command has checked what is particular to it.
pub struct TargetFlags<'f, Named, InState> {
    /// As in "cluster ids", and "cluster".
    pub names_are: &'static str,
    pub noun: &'static str,
    /// Reads the named ones; nothing if none is named.
    pub named: Option<Named>,
    /// Reads those of a Terraform state; the error says how to give targets if there is no state.
    pub in_state: Result<InState, &'static str>,
    pub selectors: SelectorFlags,
    /// Whether `--idle-for` is given, which is a selector too.
    pub has_idle_for: bool,
    pub regions: &'f RegionFlags,
    pub max_targets: Option<usize>,
    /// What selectors and states may find unless `max_targets` is given.
    pub most_matches: usize,
}

impl<Named, InState> TargetFlags<'_, Named, InState>
where
    Named: FnOnce() -> Result<Vec<TargetRef>, String>,
    InState: FnOnce(usize) -> Result<Vec<TargetRef>, String>,
{
    pub fn choose(self) -> Result<Targets, String> {
        let most = self.max_targets.unwrap_or(self.most_matches);
        if self.selectors.is_any_given() || self.has_idle_for {
            return match self.named {
                Some(_) => Err(format!("give {} or selectors, not both", self.names_are)),
                None if self.in_state.is_ok() => Err(STATE_WITH_SELECTORS.into()),
                None if !self.selectors.narrow_down() && !self.has_idle_for => Err(too_wide(self.noun)),
                None => Ok(Targets::Matching(self.selectors.into_selectors(most)?, self.regions.choice()?)),
            };
        }
        self.regions.refuse_for_named("selectors")?;
        let Some(named) = self.named else { return self.in_state?(most).map(Targets::InState) };
        match (named()?, self.max_targets) {
            (named, Some(most)) if named.len() > most => {
                Err(format!("{} {}s are named, more than --max-targets ({most})", named.len(), self.noun))
            }
            (named, _) => Ok(Targets::Named(named)),
        }
    }
}

fn too_wide(noun: &str) -> String {
    format!(
        "exclusions or --match-name '*' alone would take nearly every {noun}; \
         add --match-name, --match-tag, --older-than or --idle-for"
    )
}

impl SelectorFlags {
    pub fn is_any_given(&self) -> bool {
        self.narrow_down()
            || !(self.match_name.is_empty() && self.exclude_name.is_empty() && self.exclude_tag.is_empty())
    }

    /// True if they ask something of a target, besides that it is not excluded.
    fn narrow_down(&self) -> bool {
        self.name_some() || !self.older_than.is_empty()
    }

    /// Whether they say which clusters are meant, and not only which are not.
    pub fn name_some(&self) -> bool {
        !self.match_tag.is_empty() || !self.match_name.iter().all(Glob::matches_everything)
    }

    fn into_selectors(self, max_targets: usize) -> Result<Selectors, String> {
        let selectors = Selectors {
            names: self.match_name,
            excluded_names: self.exclude_name,
            tags: tags::pairs(&self.match_tag).collect(),
            excluded_tags: self.exclude_tag.into_iter().flat_map(|list| list.0).collect(),
            older_than: self.older_than.into_iter().max(),
            max_targets,
        };
        selectors.check_satisfiable().map(|()| selectors)
    }
}

impl RegionFlags {
    pub fn choice(&self) -> Result<Regions, String> {
        if self.exclude_regions.iter().any(|name| name == ALL) {
            return Err("--exclude-regions all leaves no region to search".into());
        }
        let listed = BTreeSet::from_iter(self.regions.iter().filter(|name| !self.exclude_regions.contains(name)));
        match (self.regions.is_empty(), self.regions.iter().any(|name| name == ALL)) {
            (true, _) => Ok(Regions::Own),
            (_, true) if self.regions.iter().all(|name| name == ALL) => {
                Ok(Regions::AllBut(self.exclude_regions.clone()))
            }
            (_, true) => Err("--regions takes `all` or a list of regions, not both".into()),
            _ if listed.is_empty() => Err("--exclude-regions leaves no region to search".into()),
            _ => check_exclusions(&self.exclude_regions, &self.regions)
                .map(|()| Regions::Listed(listed.into_iter().cloned().collect())),
        }
    }

    /// A name means something in one region only.
    pub fn refuse_for_named(&self, instead: &str) -> Result<(), String> {
        if self.regions.is_empty() {
            Ok(())
        } else {
            Err(format!("--regions goes with {instead}; a named target takes --region"))
        }
    }
}
