//! Endpoints that are configured in place of AWS's own.

use aws_config::SdkConfig;
use aws_types::service_config::ServiceConfigKey;

pub fn custom(config: &SdkConfig, service_id: &str) -> Option<String> {
    let key = ServiceConfigKey::builder().service_id(service_id).env("AWS_ENDPOINT_URL").profile("endpoint_url");
    let configured = || config.service_config()?.load_config(key.build().ok()?);
    let shared = config.endpoint_url().map(String::from);
    if config.get_origin("endpoint_url").is_client_config() { shared } else { configured().or(shared) }
}

/// The SDK refuses FIPS and dual-stack beside a custom endpoint. In the AWS CLI the endpoint outranks them.
pub fn config_for(config: &SdkConfig, service_id: &str) -> SdkConfig {
    match custom(config, service_id) {
        Some(_) => config.to_builder().use_fips(false).use_dual_stack(false).build(),
        None => config.clone(),
    }
}
