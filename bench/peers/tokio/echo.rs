//! Echo with a Tokio task per connection.

use std::error::Error;
use std::io;
use std::net::Ipv4Addr;
use std::num::NonZeroUsize;
use std::os::unix::io::AsRawFd;
use std::process::ExitCode;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::{Builder, Runtime};

// The buffer doubles whenever a read fills it, so small messages keep connections small.
const INITIAL_BUFFER: usize = 1024;
const LARGEST_BUFFER: usize = 65536;

async fn echo(mut peer: TcpStream) -> io::Result<()> {
    let mut buffer = vec![0; INITIAL_BUFFER];
    loop {
        let length = peer.read(&mut buffer).await?;
        if length == 0 {
            return Ok(());
        }
        peer.write_all(&buffer[..length]).await?;
        if length == buffer.len() && length < LARGEST_BUFFER {
            buffer.resize(2 * length, 0);
        }
    }
}

async fn accept_all(port: u16) -> io::Result<()> {
    let listener = listen(port)?;
    loop {
        let (peer, _) = listener.accept().await?;
        tokio::spawn(echo(peer));
    }
}

fn listen(port: u16) -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    set_nodelay(&socket)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    socket.listen(65535)
}

/// Accepted sockets inherit the option, which saves a system call per connection.
fn set_nodelay(socket: &TcpSocket) -> io::Result<()> {
    let on: libc::c_int = 1;
    // SAFETY: the pointer and the length describe `on`, which outlives the call.
    check(unsafe {
        libc::setsockopt(
            socket.as_raw_fd(),
            libc::IPPROTO_TCP,
            libc::TCP_NODELAY,
            std::ptr::addr_of!(on).cast(),
            std::mem::size_of_val(&on) as libc::socklen_t,
        )
    })
}

fn raise_descriptor_limit() -> io::Result<()> {
    let mut files = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `files` is a valid `rlimit` that outlives both calls.
    unsafe {
        check(libc::getrlimit(libc::RLIMIT_NOFILE, &mut files))?;
        files.rlim_cur = files.rlim_max;
        check(libc::setrlimit(libc::RLIMIT_NOFILE, &files))
    }
}

fn check(result: libc::c_int) -> io::Result<()> {
    match result {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn build_runtime(threads: NonZeroUsize) -> io::Result<Runtime> {
    match threads.get() {
        1 => Builder::new_current_thread().enable_io().build(),
        many => Builder::new_multi_thread()
            .worker_threads(many)
            .enable_io()
            .build(),
    }
}

fn serve() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (port, threads) = match args.as_slice() {
        [port, threads] => (port.parse()?, threads.parse()?),
        _ => return Err("expected PORT THREADS".into()),
    };
    raise_descriptor_limit()?;
    let runtime = build_runtime(threads)?;
    // Spawned, because `block_on` would accept on a thread outside the pool.
    Ok(runtime.block_on(runtime.spawn(accept_all(port)))??)
}

fn main() -> ExitCode {
    if let Err(error) = serve() {
        eprintln!("echo-tokio: {error}");
    }
    ExitCode::FAILURE
}
