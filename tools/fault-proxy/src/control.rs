//! The JSON API through which a test sets rules and reads the log.

use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::state::State;
use crate::{Error, listen, reply};

pub async fn serve(listener: TcpListener, state: Arc<State>) {
    loop {
        let stream = TokioIo::new(listen::accept(&listener).await);
        let state = state.clone();
        let service = service_fn(move |request| respond(request, state.clone()));
        tokio::spawn(http1::Builder::new().serve_connection(stream, service));
    }
}

async fn respond(request: Request<Incoming>, state: Arc<State>) -> hyper::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let reply = match route(head.method.as_str(), head.uri.path(), &body, &state) {
        Ok(value) => reply::new(200, "application/json", value.to_string()),
        Err(error) => reply::new(400, "text/plain", error.to_string()),
    };
    Ok(reply.map(Full::new))
}

fn route(method: &str, path: &str, body: &[u8], state: &State) -> Result<Value, Error> {
    let segments: Vec<&str> = path.trim_matches('/').split('/').collect();
    match (method, segments.as_slice()) {
        ("GET", ["calls"]) => return Ok(serde_json::to_value(&*state.calls())?),
        ("POST", ["rules"]) => return Ok(json!(state.rules().add(serde_json::from_slice(body)?)?)),
        ("GET", ["rules", id]) => {
            return Ok(json!(state.rules().counts(id.parse()?).ok_or("no such rule")?));
        }
        ("DELETE", ["rules", id]) => state.rules().release(id.parse()?).ok_or("no such rule")?,
        ("DELETE", ["rules"]) => state.rules().release_all(),
        _ => return Err(format!("no such route: {method} {path}").into()),
    }
    Ok(Value::Null)
}
