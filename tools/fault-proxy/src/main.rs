//! A loopback proxy that breaks AWS calls on request, for the tests, the demo and the benchmarks.
//!
//! It prints its ports as one line of JSON, and exits when its stdin closes, so that it cannot
//! outlive whoever started it. `tests/README.md` describes the rules.

mod call;
mod control;
mod effect;
mod forward;
mod listen;
mod reply;
mod rule;
mod shape;
mod state;
mod tunnel;
mod upstream;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use tokio::net::TcpListener;

use crate::state::State;
use crate::upstream::Upstream;

type Error = Box<dyn std::error::Error + Send + Sync>;

#[derive(Parser)]
#[command(about = "A loopback proxy that breaks AWS calls on request")]
enum Mode {
    /// Forward HTTP to one server, logging each call and applying the rules
    Forward {
        #[arg(long, value_parser = loopback)]
        upstream: SocketAddr,
        /// Listen with TLS, using this PEM certificate chain
        #[arg(long, requires = "tls_key")]
        tls_cert: Option<PathBuf>,
        #[arg(long, requires = "tls_cert")]
        tls_key: Option<PathBuf>,
    },
    /// Serve CONNECT, as the proxy in HTTPS_PROXY does
    Tunnel,
    /// Pass bytes to one server over a slow link, without parsing them
    Shape {
        #[arg(long, value_parser = loopback)]
        upstream: SocketAddr,
        /// Added to each round trip, half in each direction
        #[arg(long, default_value_t = 0)]
        latency_ms: u64,
        /// The limit of each connection, in each direction
        #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
        bytes_per_second: Option<u64>,
    },
}

fn loopback(text: &str) -> Result<SocketAddr, String> {
    let address = match text.strip_prefix("localhost:") {
        Some(port) => format!("127.0.0.1:{port}"),
        None => text.to_owned(),
    };
    let parsed = address.parse::<SocketAddr>().ok();
    parsed
        .filter(|address| address.ip().is_loopback())
        .ok_or_else(|| format!("{text} is not a loopback address with a port"))
}

async fn serve(mode: Mode, listener: TcpListener, state: Arc<State>) -> Result<(), Error> {
    match mode {
        Mode::Forward { upstream, tls_cert, tls_key } => {
            let tls = tls_cert.zip(tls_key).map(|(cert, key)| listen::tls(&cert, &key)).transpose()?;
            forward::serve(listener, tls, Upstream(upstream), state).await;
        }
        Mode::Tunnel => tunnel::serve(listener, state).await,
        Mode::Shape { upstream, latency_ms, bytes_per_second } => {
            let delay = Duration::from_millis(latency_ms) / 2;
            shape::serve(listener, upstream, shape::Link { delay, bytes_per_second }).await;
        }
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let mode = Mode::parse();
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(0);
    });

    let (listener, control) = (listen::bind()?, listen::bind()?);
    let (port, control_port) = (listener.local_addr()?.port(), control.local_addr()?.port());
    println!("{}", serde_json::json!({"port": port, "control_port": control_port}));

    let state = Arc::new(State::new());
    tokio::spawn(control::serve(control, state.clone()));
    serve(mode, listener, state).await
}

#[cfg(test)]
mod tests {
    use super::loopback;

    #[test]
    fn only_loopback_addresses_are_accepted() {
        for address in ["127.0.0.1:9000", "localhost:9000", "[::1]:9000"] {
            assert!(loopback(address).is_ok(), "{address}");
        }
        for address in ["192.0.2.1:443", "example.invalid:443", "0.0.0.0:80", "127.0.0.1"] {
            assert!(loopback(address).is_err(), "{address}");
        }
    }
}
