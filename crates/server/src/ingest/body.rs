//! Reads a sender's body into memory, inflating it as it comes.

use std::{
    io::{self, Write},
    time::Duration,
};

use axum::{
    body::{Body, BodyDataStream},
    extract::Request,
    http::{HeaderMap, StatusCode, header},
};
use flate2::write::MultiGzDecoder;
use futures_util::{StreamExt, stream};
use tokio::time::{sleep, timeout};

use super::{
    room::{MAX_BODY_BYTES, Room, Share, check_size},
    wire::{GRPC_PREFIX_BYTES, Wire},
};
use crate::problem::{Problem, Result};

/// A sender that has taken this long is cut off as soon as another finds no room.
const SLOW: Duration = Duration::from_secs(5);
const LONGEST_UPLOAD: Duration = Duration::from_secs(120);
/// No log and no protobuf message starts so. That covers `Content-Encoding`, gRPC's flag and a `.gz` file alike.
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// So much gzip is inflated between two looks at the limit. It gives 2 MiB at most.
const GZIP_STEP_BYTES: usize = 2 << 10;

pub struct Received {
    pub bytes: Vec<u8>,
    pub share: Share,
}

/// What the headers show to be too much is refused before the body is read.
pub async fn receive(request: Request, room: &Room) -> Result<Received> {
    let headers = request.headers();
    check_compression(headers)?;
    let is_grpc = Wire::of(headers).is_ok_and(|wire| wire == Wire::Grpc);
    let length = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    let length = length.filter(|_| !is_grpc).unwrap_or(0);
    check_size(length)?;
    let share = room.enter(length)?;
    let is_in_the_way = async {
        sleep(SLOW).await;
        let _ = timeout(LONGEST_UPLOAD - SLOW, room.next_refusal()).await;
    };
    tokio::select! {
        biased;
        received = read(request.into_body().into_data_stream(), is_grpc, length, share) => received,
        () = is_in_the_way => {
            let detail = "send it again, or send smaller batches";
            Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "The body came too slowly", detail))
        }
    }
}

fn check_compression(headers: &HeaderMap) -> Result<()> {
    for value in ["content-encoding", "grpc-encoding"].into_iter().filter_map(|name| headers.get(name)) {
        let name = String::from_utf8_lossy(value.as_bytes()).to_lowercase();
        if !["", "gzip", "x-gzip", "identity"].contains(&name.as_str()) {
            let detail = format!("use gzip or none, in place of `{name}`");
            return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "Unknown compression", detail));
        }
    }
    Ok(())
}

async fn read(
    mut chunks: BodyDataStream,
    is_grpc: bool,
    mut length: usize,
    mut share: Share,
) -> Result<Received> {
    let prefix_bytes = if is_grpc { GRPC_PREFIX_BYTES } else { 0 };
    let mut start = Vec::new();
    while start.len() < prefix_bytes + GZIP_MAGIC.len()
        && let Some(chunk) = chunks.next().await
    {
        start.extend_from_slice(&chunk.map_err(unreadable)?);
    }
    if is_grpc {
        let [_, a, b, c, d, ..] = start[..] else { return Err(unreadable("it holds no gRPC message")) };
        length = u32::from_be_bytes([a, b, c, d]) as usize;
        check_size(length)?;
        start.drain(..prefix_bytes);
    }
    let mut gzip = start.starts_with(&GZIP_MAGIC).then(|| MultiGzDecoder::new(Vec::new()));
    let mut plain = Vec::with_capacity(if gzip.is_some() { 0 } else { length });
    let (mut chunks, mut arrived) = (stream::iter([Ok(start.into())]).chain(chunks), 0);
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(unreadable)?;
        arrived += chunk.len();
        share.grow_to(arrived)?;
        match &mut gzip {
            Some(gzip) => inflate(gzip, &chunk, &mut share).await?,
            None => plain.extend_from_slice(&chunk),
        }
    }
    if is_grpc && arrived != length {
        return Err(unreadable("it is not exactly one gRPC message"));
    }
    let bytes = gzip.map_or(Ok(plain), MultiGzDecoder::finish).map_err(bad_gzip)?;
    share.grow_to(bytes.len())?;
    Ok(Received { bytes, share })
}

async fn inflate(gzip: &mut MultiGzDecoder<Vec<u8>>, chunk: &[u8], share: &mut Share) -> Result<()> {
    for step in chunk.chunks(GZIP_STEP_BYTES) {
        gzip.write_all(step).map_err(bad_gzip)?;
        share.grow_to(gzip.get_ref().len())?;
        // This thread also serves workers and pages.
        tokio::task::consume_budget().await;
    }
    Ok(())
}

fn unreadable(cause: impl ToString) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, "The body cannot be read", cause)
}

fn bad_gzip(error: io::Error) -> Problem {
    unreadable(format!("its gzip is damaged or cut off: {error}"))
}

/// Most senders write their whole body before they read the answer. If the connection closed under them, they
/// would see a broken pipe in place of a refusal, so whatever is left unread is read and thrown away.
pub fn read_to_its_end(body: Body) -> Body {
    struct Unread(Option<BodyDataStream>);
    impl Drop for Unread {
        fn drop(&mut self) {
            if let (Some(chunks), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
                runtime.spawn(discard(chunks));
            }
        }
    }
    Body::from_stream(
        stream::unfold(Unread(Some(body.into_data_stream())), async |mut unread| {
            let chunk = unread.0.as_mut()?.next().await;
            if !matches!(chunk, Some(Ok(_))) {
                unread.0 = None;
            }
            Some((chunk?, unread))
        })
        .fuse(),
    )
}

pub async fn discard(mut chunks: BodyDataStream) {
    let mut arrived = 0;
    let discarding = async {
        while arrived <= 2 * MAX_BODY_BYTES
            && let Some(Ok(chunk)) = chunks.next().await
        {
            arrived += chunk.len();
        }
    };
    let _ = timeout(SLOW, discarding).await;
}

#[cfg(test)]
mod tests {
    use axum::body::Bytes;
    use futures_util::FutureExt;

    use super::*;

    /// It announces the largest body, sends so many bytes, and then nothing.
    fn stalling(sent: usize) -> Request {
        let chunks = stream::iter([io::Result::Ok(Bytes::from(vec![b' '; sent]))]).chain(stream::pending());
        Request::builder().header("content-length", MAX_BODY_BYTES).body(Body::from_stream(chunks)).unwrap()
    }

    async fn status(request: Request, room: &Room) -> u16 {
        receive(request, room).await.map_or_else(|problem| problem.status.as_u16(), |_| 200)
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_sender_holds_only_what_it_has_sent_and_only_until_another_needs_it() {
        let room = Room::default();
        let large = || status(Request::new(vec![b' '; 40 << 20].into()), &room);
        let mut idle = status(stalling(10), &room).boxed();
        let mut greedy = status(stalling(60 << 20), &room).boxed();
        assert_eq!((&mut idle).now_or_never(), None);
        assert_eq!(large().await, 200);

        assert_eq!((&mut greedy).now_or_never(), None);
        assert_eq!(status(stalling(0), &room).now_or_never(), Some(503), "refused by its headers");
        assert!(
            timeout(SLOW * 2, &mut greedy).await.is_err(),
            "nobody has needed the room since it was slow"
        );
        assert_eq!([large().await, greedy.await, large().await], [503, 503, 200]);
        assert_eq!(idle.await, 503);
    }

    #[tokio::test]
    async fn gzip_in_several_members_is_read_however_its_bytes_arrive() {
        let member = |text: &str| {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            gzip.write_all(text.as_bytes()).and_then(|()| gzip.finish()).unwrap()
        };
        let gzip = [member("one\n"), member("two\n")].concat();
        let bytewise = |bytes: &[u8]| {
            let chunks = Vec::from_iter(bytes.iter().map(|byte| io::Result::Ok(vec![*byte])));
            Request::new(read_to_its_end(Body::from_stream(stream::iter(chunks))))
        };
        let room = Room::default();
        assert_eq!(receive(bytewise(&gzip), &room).await.unwrap().bytes, b"one\ntwo\n");
        for cut in [1, 9, 20] {
            assert_eq!(status(bytewise(&gzip[..gzip.len() - cut]), &room).await, 400, "{cut}");
        }
    }
}
