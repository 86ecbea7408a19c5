//! A CONNECT proxy for loopback targets. Each tunnel is logged as the action `Connect`.

use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::call::Call;
use crate::state::State;
use crate::{Error, listen, loopback};

pub async fn serve(listener: TcpListener, state: Arc<State>) {
    loop {
        tokio::spawn(tunnel(listen::accept(&listener).await, state.clone()));
    }
}

async fn tunnel(client: TcpStream, state: Arc<State>) -> Result<(), Error> {
    let mut client = BufReader::new(client);
    let call = read_head(&mut client).await?;
    let target = loopback(&call.path).ok().filter(|_| call.method == "CONNECT");
    let (entry, _) = state.admit(call);
    let Some(target) = target else {
        state.calls()[entry].status = Some(403);
        return Ok(client.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n").await?);
    };

    let mut server = TcpStream::connect(target).await?;
    server.set_nodelay(true)?;
    state.calls()[entry].status = Some(200);
    client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await?;
    Ok(())
}

async fn read_head(client: &mut BufReader<TcpStream>) -> Result<Call, Error> {
    let mut lines = client.lines();
    let first = lines.next_line().await?.ok_or("no request")?;
    let (method, rest) = first.split_once(' ').ok_or("no method")?;
    let (path, _version) = rest.split_once(' ').ok_or("no target")?;
    let mut call = Call { action: "Connect".into(), method: method.into(), path: path.into(), ..Call::default() };
    while let Some(line) = lines.next_line().await? {
        let Some((name, value)) = line.split_once(':') else {
            break;
        };
        call.headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    Ok(call)
}
