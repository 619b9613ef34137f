//! A link that is slow, and counts what it carries.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use tokio::{
    io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream, UnixStream},
    sync::mpsc,
    time::{Instant, sleep_until},
};
use url::Url;

use crate::Result;

/// The URL of the same database, with so many milliseconds added to each round trip.
pub async fn distant(database: &str, round_trip_ms: u64) -> Result<String> {
    let mut url = Url::parse(database)?;
    let (_, folder) = url.query_pairs().find(|(key, _)| key == "host").ok_or("no socket in the URL")?;
    let socket = format!("{folder}/.s.PGSQL.5432");
    let (port, _) =
        relay(move || UnixStream::connect(socket.clone()), Duration::from_millis(round_trip_ms) / 2).await?;
    url.set_query(Some(&format!("host=127.0.0.1&port={port}")));
    Ok(url.into())
}

/// Another URL of the server, and the bytes that it has sent through it.
pub async fn counted(server: &str) -> Result<(String, Arc<AtomicU64>)> {
    let address = server.trim_start_matches("http://").to_owned();
    let (port, bytes) = relay(move || TcpStream::connect(address.clone()), Duration::ZERO).await?;
    Ok((format!("http://127.0.0.1:{port}"), bytes))
}

async fn relay<S, F>(
    connect: impl Fn() -> F + Send + 'static,
    delay: Duration,
) -> Result<(u16, Arc<AtomicU64>)>
where
    S: AsyncRead + AsyncWrite + Send + 'static,
    F: Future<Output = io::Result<S>> + Send,
{
    let (listener, bytes) = (TcpListener::bind("127.0.0.1:0").await?, Arc::<AtomicU64>::default());
    let result = (listener.local_addr()?.port(), bytes.clone());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (Ok(()), Ok(server)) = (client.set_nodelay(true), connect().await) else { continue };
            let ((from_client, to_client), (from_server, to_server)) =
                (client.into_split(), io::split(server));
            tokio::spawn(carry(from_client, to_server, delay, Arc::default()));
            tokio::spawn(carry(from_server, to_client, delay, bytes.clone()));
        }
    });
    Ok(result)
}

async fn carry(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    delay: Duration,
    bytes: Arc<AtomicU64>,
) -> io::Result<()> {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let reading = async move {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = from.read(&mut buffer).await {
            bytes.fetch_add(count as u64, Ordering::Relaxed);
            drop(sender.send((Instant::now() + delay, buffer[..count].to_vec())));
        }
    };
    let writing = async move {
        while let Some((due, piece)) = receiver.recv().await {
            sleep_until(due).await;
            to.write_all(&piece).await?;
        }
        to.shutdown().await
    };
    tokio::join!(reading, writing).1
}
