//! Takes each request through the rules to the server, and its reply back.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, stream};
use http::header::CONTENT_LENGTH;
use http::{HeaderValue, Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::call::Call;
use crate::effect::{Effect, Outcome};
use crate::listen;
use crate::reply::{self, Reply};
use crate::rule::Hit;
use crate::state::State;
use crate::upstream::Upstream;

type Body = UnsyncBoxBody<Bytes, io::Error>;

pub async fn serve(listener: TcpListener, tls: Option<TlsAcceptor>, upstream: Upstream, state: Arc<State>) {
    loop {
        let mut stream = listen::accept(&listener).await;
        let (tls, state) = (tls.clone(), state.clone());
        tokio::spawn(async move {
            let ended_well = match tls {
                None => converse(&mut stream, upstream, state).await,
                Some(tls) => match tls.accept(&mut stream).await {
                    Ok(secured) => converse(secured, upstream, state).await,
                    Err(_) => return,
                },
            };
            if !ended_well {
                // Closing now sends RST, not FIN.
                let _ = stream.set_zero_linger();
            }
        });
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, upstream: Upstream, state: Arc<State>) -> bool {
    let service = service_fn(move |request| respond(request, upstream, state.clone()));
    http1::Builder::new().serve_connection(TokioIo::new(stream), service).await.is_ok()
}

async fn respond(request: Request<Incoming>, upstream: Upstream, state: Arc<State>) -> io::Result<Response<Body>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    // A task of its own: as at AWS, a call goes on when its client hangs up.
    match tokio::spawn(handle(Request::from_parts(head, body), upstream, state)).await? {
        Outcome::Whole(reply) => Ok(reply.map(whole)),
        Outcome::Cut(reply) if !reply.body().is_empty() => Ok(cut(reply)),
        Outcome::Cut(_) | Outcome::Reset => Err(io::ErrorKind::ConnectionReset.into()),
        Outcome::Silence => std::future::pending().await,
    }
}

async fn handle(request: Request<Bytes>, upstream: Upstream, state: Arc<State>) -> Outcome {
    let call = Call::of(&request);
    let (entry, hits) = state.admit(call.clone());
    let exchange = Exchange { call, entry, hits, upstream, state: &state };
    let outcome = exchange.run(request).await;
    if let Outcome::Whole(reply) = &outcome {
        state.calls()[entry].status = Some(reply.status().as_u16());
    }
    outcome
}

struct Exchange<'a> {
    call: Call,
    entry: usize,
    hits: Vec<Hit>,
    upstream: Upstream,
    state: &'a State,
}

impl Exchange<'_> {
    async fn run(&self, mut request: Request<Bytes>) -> Outcome {
        if let Some(outcome) = self.strike(false).await {
            return outcome;
        }
        self.hits.iter().for_each(|hit| hit.effect.edit_request(&mut request));
        let mut reply = self.upstream.send(request).await.unwrap_or_else(|error| {
            eprintln!("fault-proxy: {} got no reply from the server: {error}", self.call.action);
            reply::gateway_page(502)
        });
        self.state.calls()[self.entry].applied = reply.status().is_success();
        self.hits.iter().for_each(|hit| hit.effect.edit_reply(&mut reply));

        match self.strike(true).await {
            Some(outcome) => outcome,
            None if self.hits.iter().any(|hit| matches!(hit.effect, Effect::CutReply)) => Outcome::Cut(reply),
            None => Outcome::Whole(reply),
        }
    }

    /// Runs the effects that come before the server has the call, or those that come after.
    async fn strike(&self, applied: bool) -> Option<Outcome> {
        for hit in &self.hits {
            if hit.applied != applied {
                continue;
            }
            match &hit.effect {
                Effect::Delay { seconds } => tokio::time::sleep(Duration::from_secs_f64(*seconds)).await,
                Effect::Hold => {
                    self.count_held(hit.rule);
                    hit.released.cancelled().await;
                }
                effect => {
                    if let Some(outcome) = effect.answer(&self.call) {
                        return Some(outcome);
                    }
                }
            }
        }
        None
    }

    fn count_held(&self, rule: usize) {
        if let Some(counts) = self.state.rules().counts(rule) {
            counts.held += 1;
        }
    }
}

fn whole(body: Bytes) -> Body {
    Full::new(body).map_err(io::Error::other).boxed_unsync()
}

fn cut(mut reply: Reply) -> Response<Body> {
    let length = reply.body().len();
    reply.headers_mut().insert(CONTENT_LENGTH, HeaderValue::from(length));
    reply.map(|body| {
        let half = stream::iter([Ok::<_, io::Error>(Frame::data(body.slice(..length / 2)))]);
        let failure = stream::once(async {
            // Gives the client time to read the first half, which a reset would discard.
            tokio::time::sleep(Duration::from_millis(50)).await;
            Err(io::Error::from(io::ErrorKind::ConnectionReset))
        });
        StreamBody::new(half.chain(failure)).boxed_unsync()
    })
}
