//! The server behind the proxy.

use std::net::SocketAddr;

use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_LENGTH, EXPECT, TRANSFER_ENCODING};
use http::{HeaderValue, Method, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::Error;
use crate::reply::Reply;

#[derive(Clone, Copy)]
pub struct Upstream(pub SocketAddr);

impl Upstream {
    /// Leaves `Host` and the path as they came, since they are signed.
    pub async fn send(self, mut request: Request<Bytes>) -> Result<Reply, Error> {
        let is_head = request.method() == Method::HEAD;
        let length = request.body().len();
        let headers = request.headers_mut();
        headers.remove(EXPECT);
        if headers.remove(TRANSFER_ENCODING).is_some() {
            headers.insert(CONTENT_LENGTH, HeaderValue::from(length));
        }

        let stream = TcpStream::connect(self.0).await?;
        stream.set_nodelay(true)?;
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        let (mut head, body) = sender.send_request(request.map(Full::new)).await?.into_parts();

        head.headers.remove(CONNECTION);
        head.headers.remove(TRANSFER_ENCODING);
        if !is_head {
            // A rule may still change the body.
            head.headers.remove(CONTENT_LENGTH);
        }
        Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
    }
}
