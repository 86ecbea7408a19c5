//! What moto lacks for instant fleets: client tokens, errors inside a 200 reply, limited capacity
//! and reads that lag behind a launch.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Instant;

use bytes::Bytes;
use http::Request;
use serde::Deserialize;

use crate::Error;
use crate::call::{Call, Params};
use crate::reply::{self, Reply, escape};
use crate::upstream::Upstream;

const OVERRIDES: &str = "LaunchTemplateConfigs.1.Overrides.";
const CAPACITY: &str = "TargetCapacitySpecification.";
const END: &str = "</CreateFleetResponse>";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How many more spot instances can be had. None means no limit.
    spot_capacity: Option<usize>,
    /// The most that one fleet gets.
    most_per_fleet: Option<usize>,
    /// Instance types that the zone does not sell: each is an error beside the other types' instances.
    unsold_types: Vec<String>,
    /// The code and message with which each of the next fleets comes back empty.
    refusals: VecDeque<(String, String)>,
    /// Seconds for which searches miss a new instance.
    search_lag: f64,
    /// Seconds for which a new instance's id is not found.
    id_lag: f64,
}

#[derive(Default)]
pub struct Fleets {
    pub settings: Settings,
    /// The parameters and the reply of each region's client tokens.
    tokens: HashMap<(String, String), (Params, String)>,
    launched: Vec<(String, Instant)>,
}

pub fn handles(call: &Call) -> bool {
    call.service == "ec2" && matches!(call.action.as_str(), "CreateFleet" | "DescribeInstances" | "TerminateInstances")
}

impl Fleets {
    pub async fn send(&mut self, call: &Call, request: Request<Bytes>, upstream: Upstream) -> Result<Reply, Error> {
        if call.action == "CreateFleet" {
            return self.create_once(call, request, upstream).await;
        }
        let ids = call.params.iter().filter(|(name, _)| name.starts_with("InstanceId."));
        let ids: Vec<&str> = ids.filter_map(|(_, id)| id.as_str()).collect();
        if let Some(id) = self.younger_than(self.settings.id_lag).iter().find(|id| ids.contains(id)) {
            let message = format!("The instance ID '{id}' does not exist");
            return Ok(reply::error(call, 400, "InvalidInstanceID.NotFound", &message));
        }
        let reply = upstream.send(request).await?;
        // A filter on ids is a read by id that leaves out what it does not find.
        let is_by_id = call.contains(".Name=instance-id");
        let hidden = self.younger_than(if is_by_id { self.settings.id_lag } else { self.settings.search_lag });
        if !ids.is_empty() || hidden.is_empty() {
            return Ok(reply);
        }
        Ok(reply.map(|body| without_reservations(&String::from_utf8_lossy(&body), &hidden).into()))
    }

    fn younger_than(&self, seconds: f64) -> Vec<&str> {
        let young = self.launched.iter().filter(|(_, at)| at.elapsed().as_secs_f64() < seconds);
        young.map(|(id, _)| id.as_str()).collect()
    }

    async fn create_once(&mut self, call: &Call, request: Request<Bytes>, upstream: Upstream) -> Result<Reply, Error> {
        let token = (call.region.clone(), call.param("ClientToken").to_owned());
        if token.1.len() > 64 || !token.1.is_ascii() {
            return Ok(reply::error(
                call,
                400,
                "InvalidParameterValue",
                "A client token has up to 64 ASCII characters.",
            ));
        }
        if let Some((params, body)) = self.tokens.get(&token) {
            let mismatch = "The client token was used before with other parameters.";
            return Ok(if *params == call.params {
                reply::new(200, "text/xml", body.clone())
            } else {
                reply::error(call, 400, "IdempotentParameterMismatch", mismatch)
            });
        }
        let reply = self.create(call, request, upstream).await?;
        if reply.status().is_success() && !token.1.is_empty() {
            let body = String::from_utf8_lossy(reply.body()).into_owned();
            self.tokens.insert(token, (call.params.clone(), body));
        }
        Ok(reply)
    }

    async fn create(&mut self, call: &Call, request: Request<Bytes>, upstream: Upstream) -> Result<Reply, Error> {
        let is_spot = call.param(&format!("{CAPACITY}DefaultTargetCapacityType")) == "spot";
        let (granted, sold, errors) = self.allot(call, is_spot)?;
        let errors: String = errors.iter().map(|(code, message)| error_item(code, message, is_spot)).collect();
        let ending = format!("<errorSet>{errors}</errorSet>{END}");
        if granted == 0 {
            let id = format!("fleet-00000000-0000-0000-0000-{:012x}", self.tokens.len());
            let body = format!("<CreateFleetResponse><fleetId>{id}</fleetId><fleetInstanceSet/>{ending}");
            return Ok(reply::new(200, "text/xml", body));
        }

        let body = Bytes::from(narrowed(call, granted, &sold));
        let reply = upstream.send(request.map(|_| body)).await?;
        let text = String::from_utf8_lossy(reply.body()).into_owned();
        let ids: Vec<&str> = text.split(['<', '>']).filter(|piece| piece.starts_with("i-")).collect();
        if is_spot && let Some(left) = &mut self.settings.spot_capacity {
            *left = left.saturating_sub(ids.len());
        }
        self.launched.extend(ids.iter().map(|id| ((*id).to_owned(), Instant::now())));
        Ok(reply.map(|_| text.replace(END, &ending).into()))
    }

    fn allot(&mut self, call: &Call, is_spot: bool) -> Result<Allotment, Error> {
        let settings = &mut self.settings;
        if let Some(refusal) = settings.refusals.pop_front() {
            return Ok((0, Vec::new(), vec![refusal]));
        }
        let (mut sold, mut errors) = (Vec::new(), Vec::new());
        for fields in overrides(call) {
            match fields.get("InstanceType").filter(|name| settings.unsold_types.contains(name)) {
                Some(name) => {
                    let message = format!("Your requested instance type ({name}) is not supported in this zone.");
                    errors.push(("InvalidFleetConfiguration".to_owned(), message));
                }
                None => sold.push(fields),
            }
        }
        if sold.is_empty() && !errors.is_empty() {
            return Ok((0, sold, errors));
        }
        let wanted: usize = call.param(&format!("{CAPACITY}TotalTargetCapacity")).parse()?;
        let limits = [settings.spot_capacity.filter(|_| is_spot), settings.most_per_fleet];
        let granted = limits.into_iter().flatten().fold(wanted, usize::min);
        if granted < wanted {
            errors.push(("InsufficientInstanceCapacity".into(), "There is not enough capacity.".into()));
        }
        Ok((granted, sold, errors))
    }
}

type Override = BTreeMap<String, String>;

/// How many instances a fleet gets, from which overrides, and the codes and messages of its errors.
type Allotment = (usize, Vec<Override>, Vec<(String, String)>);

fn overrides(call: &Call) -> Vec<Override> {
    let mut numbered: BTreeMap<usize, Override> = BTreeMap::new();
    for name in call.params.keys() {
        if let Some((number, field)) = name.strip_prefix(OVERRIDES).and_then(|rest| rest.split_once('.'))
            && let Ok(number) = number.parse()
        {
            numbered.entry(number).or_default().insert(field.to_owned(), call.param(name).to_owned());
        }
    }
    numbered.into_values().collect()
}

/// The request for what can be had, which moto then fills in full.
fn narrowed(call: &Call, granted: usize, sold: &[Override]) -> String {
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    for name in call.params.keys().filter(|name| !name.starts_with(OVERRIDES)) {
        match call.param(name).parse::<usize>() {
            Ok(wanted) if name.starts_with(CAPACITY) => form.append_pair(name, &wanted.min(granted).to_string()),
            _ => form.append_pair(name, call.param(name)),
        };
    }
    for (index, fields) in sold.iter().enumerate() {
        for (field, value) in fields {
            form.append_pair(&format!("{OVERRIDES}{}.{field}", index + 1), value);
        }
    }
    form.finish()
}

fn error_item(code: &str, message: &str, is_spot: bool) -> String {
    let (code, message) = (escape(code), escape(message));
    let lifecycle = if is_spot { "spot" } else { "on-demand" };
    format!(
        "<item><lifecycle>{lifecycle}</lifecycle>\
         <errorCode>{code}</errorCode><errorMessage>{message}</errorMessage></item>"
    )
}

/// Drops each outermost `<item>` that names one of `ids`. A reservation's instances are of one age.
fn without_reservations(xml: &str, ids: &[&str]) -> String {
    let (mut kept, mut item, mut depth) = (String::new(), String::new(), 0_usize);
    for piece in xml.split_inclusive('>') {
        depth += usize::from(piece.ends_with("<item>"));
        item.push_str(piece);
        depth -= usize::from(piece.ends_with("</item>"));
        if depth == 0 {
            if !ids.iter().any(|id| item.contains(id)) {
                kept.push_str(&item);
            }
            item.clear();
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::without_reservations;

    #[test]
    fn a_lagging_search_misses_only_the_young_reservation() {
        let reservation = |id: &str| format!("<item><set><item><id>{id}</id></item></set></item>");
        let xml = format!("<all>{}{}</all>", reservation("i-new"), reservation("i-old"));
        assert_eq!(without_reservations(&xml, &["i-new"]), format!("<all>{}</all>", reservation("i-old")));
    }
}
