//! A loopback port that can be freed at once, without waiting for the task that serves it.

use std::{
    future, io,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::Poll,
    time::Duration,
};

use tokio::net::{TcpListener, TcpSocket, TcpStream};

#[derive(Clone)]
pub struct Listener {
    pub address: SocketAddr,
    socket: Arc<Mutex<Option<TcpListener>>>,
}

impl Listener {
    pub fn bind(port: u16) -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        // On Windows this option would let us take over a port that is in use.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
        // Benchmarks open thousands of connections at once.
        let socket = socket.listen(4096)?;
        Ok(Self { address: socket.local_addr()?, socket: Arc::new(Mutex::new(Some(socket))) })
    }

    pub fn close(&self) {
        *self.socket() = None;
    }

    fn socket(&self) -> MutexGuard<'_, Option<TcpListener>> {
        self.socket.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl axum::serve::Listener for Listener {
    type Io = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        loop {
            let accepted = future::poll_fn(|context| {
                self.socket().as_ref().map_or(Poll::Pending, |socket| socket.poll_accept(context))
            });
            match accepted.await {
                Ok((stream, peer)) if stream.set_nodelay(true).is_ok() => return (stream, peer),
                // Out of file descriptors, or the peer has left already.
                _ => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}
