//! EMR's metrics in CloudWatch, which alone show a YARN application that is no step.

use serde::Deserialize;

use super::api::{GET_METRIC_DATA, Sample, Window};
use crate::aws::protocols::{Client, Form, Members, Time};
use crate::engine::{CallError, CallResult, Class, Page};

/// `GetMetricData` takes 500 metrics.
pub const CLUSTERS_PER_CALL: usize = 100;

const IS_IDLE: &str = "IsIdle";
/// Each with the statistic that shows any work within a period.
const METRICS: [(&str, &str); 3] = [(IS_IDLE, "Minimum"), ("AppsRunning", "Maximum"), ("AppsPending", "Maximum")];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MetricData {
    metric_data_results: Members<Series>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Series {
    id: String,
    status_code: Option<String>,
    timestamps: Option<Members<Time>>,
    values: Option<Members<f64>>,
}

fn query(id: String, cluster: &str, (name, statistic): (&str, &str), window: Window) -> Form {
    let dimension = Form::new().set("Name", "JobFlowId").set("Value", cluster);
    let metric = Form::new().set("Namespace", "AWS/ElasticMapReduce").set("MetricName", name);
    let stat = Form::new().set("Metric", metric.list("Dimensions", [dimension]));
    Form::new().set("Id", id).set("MetricStat", stat.set("Period", window.period.as_secs()).set("Stat", statistic))
}

/// CloudWatch reports a metric that it would not or could not read inside a success.
fn check_status(series: &Series, has_next_page: bool) -> CallResult<()> {
    match series.status_code.as_deref() {
        None | Some("Complete") => Ok(()),
        Some("PartialData") if has_next_page => Ok(()),
        Some("Forbidden") => {
            Err(CallError::relayed(Class::Denied, "Forbidden", "the cluster's metrics may not be read"))
        }
        Some(_) => Err(CallError::incomplete("whole series")),
    }
}

pub async fn samples(
    client: &Client,
    clusters: &[String],
    window: Window,
    token: Option<String>,
) -> CallResult<Page<Sample>> {
    let asked: Vec<_> = clusters.iter().flat_map(|cluster| METRICS.map(|metric| (cluster, metric))).collect();
    let queries =
        asked.iter().enumerate().map(|(index, (cluster, metric))| query(format!("m{index}"), cluster, *metric, window));
    let form = Form::new()
        .list("MetricDataQueries", queries)
        .set("StartTime", format!("{:.0}", window.start))
        .set("EndTime", format!("{:.0}", window.end))
        .set("NextToken", token);
    let reply: MetricData = client.call(&GET_METRIC_DATA, form).await?;
    let mut page = Page::new([], reply.next_token.as_deref());
    if reply.metric_data_results.member.is_empty() && page.next.is_none() {
        return Err(CallError::incomplete("series"));
    }
    for series in reply.metric_data_results {
        check_status(&series, page.next.is_some())?;
        let index = series.id.strip_prefix('m').and_then(|index| index.parse::<usize>().ok());
        let (cluster, (metric, _)) =
            index.and_then(|index| asked.get(index)).ok_or_else(|| CallError::incomplete("known id"))?;
        let times = series.timestamps.unwrap_or_default().member;
        let values = series.values.unwrap_or_default().member;
        if times.len() != values.len() {
            return Err(CallError::incomplete("value for each time"));
        }
        for (time, value) in times.into_iter().zip(values) {
            let at = Time::in_seconds(Some(time)).ok_or_else(|| CallError::incomplete("sound time"))?;
            let is_busy = if *metric == IS_IDLE { value < 1.0 } else { value > 0.0 };
            page.items.push(Sample { cluster: (*cluster).clone(), metric, at, is_busy });
        }
    }
    Ok(page)
}
