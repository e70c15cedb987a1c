//! Sockets, files, child processes and signals. Both ends of a socket are in this process.

use std::future::Future;
use std::io::IoSlice;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::io::{BufReader, BufWriter};
use tokio::net::{lookup_host, TcpListener, TcpStream, UdpSocket, UnixListener, UnixStream};
use tokio::process::Command;
use tokio::signal::unix::{signal, SignalKind};
use tokio::{fs, spawn};

use super::{workloads, BATCH};
use crate::workloads::sum_of;

const MESSAGE_SIZE: usize = 173;
const BLOCK_SIZE: usize = 2_900;
const PIECE_SIZE: usize = 11;
const LARGE_SIZE: usize = 301 * 1024;
const BUFFER_SIZE: usize = 64 * 1024;
const ANY_PORT: &str = "127.0.0.1:0";

static DATA: [u8; LARGE_SIZE] = [b'x'; LARGE_SIZE];

trait Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static {}
impl<S: AsyncRead + AsyncWrite + Unpin + Send + 'static> Stream for S {}

/// Counts the turns in which the block, which may await, yields true.
macro_rules! successes {
    ($count:expr, $turn:expr) => {{
        let mut done = 0;
        for _ in 0..$count {
            done += i64::from($turn);
        }
        done
    }};
}

pub fn raise_descriptor_limit() {
    let mut files = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: both calls touch only `files`.
    unsafe {
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut files);
        files.rlim_cur = files.rlim_max;
        libc::setrlimit(libc::RLIMIT_NOFILE, &files);
    }
}

async fn tcp_pair(listener: &TcpListener) -> (TcpStream, TcpStream) {
    let client = TcpStream::connect(listener.local_addr().unwrap())
        .await
        .unwrap();
    let (server, _) = listener.accept().await.unwrap();
    client.set_nodelay(true).unwrap();
    server.set_nodelay(true).unwrap();
    (client, server)
}

async fn over_tcp<F: Future<Output = i64>>(traffic: impl Fn((TcpStream, TcpStream)) -> F) -> i64 {
    traffic(tcp_pair(&TcpListener::bind(ANY_PORT).await.unwrap()).await).await
}

fn unix_pair() -> (UnixStream, UnixStream) {
    UnixStream::pair().unwrap()
}

async fn echo(mut peer: impl Stream, mut bytes: usize) {
    let mut buffer = [0; 1024];
    while bytes > 0 {
        let size = peer.read(&mut buffer).await.unwrap();
        peer.write_all(&buffer[..size]).await.unwrap();
        bytes -= size;
    }
    // Closing could reset the connection before the answer is read.
    let _ = peer.read(&mut buffer).await;
}

async fn round_trips<S: Stream>((mut client, server): (S, S), count: i64, size: usize) -> i64 {
    let echoing = spawn(echo(server, count as usize * size));
    let mut answer = vec![0; size];
    let right = successes!(count, {
        client.write_all(&DATA[..size]).await.unwrap();
        client.read_exact(&mut answer).await.unwrap();
        answer == DATA[..size]
    });
    drop(client);
    echoing.await.unwrap();
    right
}

async fn pour(mut peer: impl Stream, bytes: usize, at_once: usize) {
    for done in (0..bytes).step_by(at_once) {
        peer.write_all(&DATA[..at_once.min(bytes - done)])
            .await
            .unwrap();
    }
}

async fn drain(mut peer: impl Stream, unit: usize) -> i64 {
    let mut buffer = vec![0; BUFFER_SIZE];
    let mut bytes = 0;
    while let size @ 1.. = peer.read(&mut buffer).await.unwrap() {
        bytes += size;
    }
    (bytes / unit) as i64
}

async fn one_way<S: Stream>((from, to): (S, S), count: i64, unit: usize, at_once: usize) -> i64 {
    spawn(pour(from, count as usize * unit, at_once));
    drain(to, unit).await
}

async fn tcp_connects(count: i64) -> i64 {
    let listener = TcpListener::bind(ANY_PORT).await.unwrap();
    successes!(
        count,
        tcp_pair(&listener)
            .await
            .0
            .set_linger(Some(Duration::ZERO))
            .is_ok()
    )
}

async fn unix_connects(count: i64) -> i64 {
    let listener = UnixListener::bind("socket").unwrap();
    let made = successes!(count, {
        let _client = UnixStream::connect("socket").await.unwrap();
        listener.accept().await.is_ok()
    });
    std::fs::remove_file("socket").unwrap();
    made
}

async fn connections(count: i64, trips: i64) -> i64 {
    let listener = TcpListener::bind(ANY_PORT).await.unwrap();
    let mut all = Vec::new();
    for _ in 0..count {
        let ends = tcp_pair(&listener).await;
        ends.0.set_linger(Some(Duration::ZERO)).unwrap();
        ends.1.set_linger(Some(Duration::ZERO)).unwrap();
        all.push(ends);
    }
    sum_of(
        all.into_iter()
            .map(|ends| spawn(round_trips(ends, trips, MESSAGE_SIZE)))
            .collect(),
    )
    .await
}

async fn datagrams(count: i64) -> i64 {
    let from = UdpSocket::bind(ANY_PORT).await.unwrap();
    let to = UdpSocket::bind(ANY_PORT).await.unwrap();
    let address = to.local_addr().unwrap();
    let mut data = [0; MESSAGE_SIZE];
    successes!(count, {
        from.send_to(&data, address).await.unwrap();
        to.recv_from(&mut data).await.unwrap().0 == MESSAGE_SIZE
    })
}

async fn vectored(count: i64) -> i64 {
    let (mut from, to) = unix_pair();
    let size = MESSAGE_SIZE + BLOCK_SIZE;
    spawn(async move {
        let pieces = [&DATA[..MESSAGE_SIZE], &DATA[..BLOCK_SIZE]].map(IoSlice::new);
        for _ in 0..count {
            let sent = from.write_vectored(&pieces).await.unwrap();
            from.write_all(&DATA[sent..size]).await.unwrap();
        }
    });
    drain(to, size).await
}

/// Tokio has no `sendfile`. Reading a cached file on the worker is the cheapest way that is left.
async fn files_sent((mut from, to): (TcpStream, TcpStream), count: i64) -> i64 {
    use std::os::unix::fs::FileExt;
    spawn(async move {
        let source = std::fs::File::open("files/large").unwrap();
        let mut buffer = vec![0; LARGE_SIZE];
        for _ in 0..count {
            source.read_exact_at(&mut buffer, 0).unwrap();
            from.write_all(&buffer).await.unwrap();
        }
    });
    drain(to, LARGE_SIZE).await
}

async fn buffered(count: i64, framed: bool) -> i64 {
    let (from, to) = unix_pair();
    spawn(async move {
        let mut out = BufWriter::with_capacity(BUFFER_SIZE, from);
        for size in (0..count as usize).map(|i| i % MESSAGE_SIZE) {
            let prefix = (size as u32).to_be_bytes();
            let text = &DATA[..size];
            let pieces: [&[u8]; 2] = if framed {
                [&prefix, text]
            } else {
                [text, b"\n"]
            };
            for piece in pieces {
                out.write_all(piece).await.unwrap();
            }
        }
        out.shutdown().await.unwrap();
    });
    let mut source = BufReader::with_capacity(BUFFER_SIZE, to);
    let mut message = Vec::new();
    let mut right = 0;
    for _ in 0..count {
        let size = if framed {
            message.resize(source.read_u32().await.unwrap() as usize, 0);
            source.read_exact(&mut message).await.unwrap()
        } else {
            message.clear();
            source.read_until(b'\n', &mut message).await.unwrap() - 1
        };
        right += usize::from(size == right % MESSAGE_SIZE);
    }
    right as i64
}

async fn long_line(pieces: i64) -> i64 {
    let (from, to) = unix_pair();
    spawn(pour(from, pieces as usize * PIECE_SIZE, PIECE_SIZE));
    let size = BufReader::new(to)
        .read_until(b'\n', &mut Vec::new())
        .await
        .unwrap();
    (size / PIECE_SIZE) as i64
}

async fn resolves(count: i64, name: &str) -> i64 {
    successes!(count, lookup_host(name).await.unwrap().next().is_some())
}

async fn writes(count: i64) -> i64 {
    let mut target = fs::File::create("written").await.unwrap();
    let whole = successes!(count, target.write_all(&DATA[..BLOCK_SIZE]).await.is_ok());
    target.flush().await.unwrap();
    fs::remove_file("written").await.unwrap();
    whole
}

async fn replace() -> std::io::Result<()> {
    let mut draft = fs::File::create("draft").await?;
    draft.write_all(&DATA[..BLOCK_SIZE]).await?;
    draft.sync_data().await?;
    fs::rename("draft", "final").await
}

async fn signals(count: i64) -> i64 {
    let mut caught = signal(SignalKind::user_defined1()).unwrap();
    successes!(count, {
        // SAFETY: the signal has a handler.
        unsafe { libc::raise(libc::SIGUSR1) };
        caught.recv().await.is_some()
    })
}

workloads! { n;
    "unix-round-trip" => async move { round_trips(unix_pair(), n, MESSAGE_SIZE).await },
    "byte-round-trip" => over_tcp(move |ends| round_trips(ends, n, 1)),
    "byte-stream" => over_tcp(move |ends| one_way(ends, n, 1, 1)),
    "transfer" => over_tcp(move |ends| one_way(ends, n, 1024, LARGE_SIZE)),
    "tcp-connect" => tcp_connects(n),
    "unix-connect" => unix_connects(n),
    "connections" => connections(n, 1),
    "echoes" => connections(BATCH, n / BATCH),
    "resolve-numeric" => resolves(n, "127.0.0.1:80"),
    "resolve-localhost" => resolves(n, "localhost:80"),
    "datagram" => datagrams(n),
    "vectored" => vectored(n),
    "send-file" => over_tcp(move |ends| files_sent(ends, n)),
    "lines" => buffered(n, false),
    "frames" => buffered(n, true),
    "long-line" => long_line(n),
    "file-open" => async move { successes!(n, fs::File::open("files/large").await.is_ok()) },
    "file-stat" => async move { successes!(n, fs::metadata("files/large").await.is_ok()) },
    "file-write" => writes(n),
    "file-replace" => async move { successes!(n, replace().await.is_ok()) },
    "process" => async move { successes!(n, Command::new("/bin/true").status().await.unwrap().success()) },
    "signal" => signals(n),
}
