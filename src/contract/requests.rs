//! Compares each request with the one that the AWS SDK for Rust sent for the same call.

use super::calls::call_everything;
use super::stub::{Sent, Stub};

/// Recorded at 8fd423c, which called these services through the SDK. `CreateFleet` replays a client token only for the
/// same parameters, so its entries are a stored format. Left out is the random token that the SDK adds to
/// `CreateLaunchTemplate`, which serves only its own retries.
const RECORDED: &str = "tests/contract/sdk_requests.jsonl";

#[tokio::test]
async fn every_request_that_the_sdk_sent_is_sent_alike() {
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
