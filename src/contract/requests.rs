//! Compares each `CreateFleet` with the one that the AWS SDK for Rust sent for the same launch.

use super::calls::call_everything;
use super::stub::{Sent, Stub};

/// Recorded at 8fd423c, which called EC2 through the SDK. EC2 replays a client token only for the same parameters, so
/// these are a stored format.
const RECORDED: &str = "tests/contract/sdk_requests.jsonl";

#[tokio::test]
async fn a_fleet_is_asked_for_as_the_first_release_did() {
    let stub = Stub::default();
    stub.reply_with(500, "");
    call_everything(&stub.session()).await;
    let sent = stub.take_sent();
    for line in std::fs::read_to_string(RECORDED).unwrap().lines() {
        let recorded: Sent = serde_json::from_str(line).unwrap();
        let alike: Vec<_> = sent.iter().filter(|ours| ours.body["Action"] == recorded.body["Action"]).collect();
        assert!(sent.contains(&recorded), "the SDK sent {recorded:#?}\nand settle sends {alike:#?}");
    }
}
