//! A buffered connection to a database server, over TCP, a Unix socket or TLS.

mod tls;

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use openssl::ssl::SslStream;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::sockopt::{self, Timeout};
pub use tls::{Tls, Verification};

const CHUNK: usize = 64 << 10;

enum Socket {
    Tcp(TcpStream),
    Unix(UnixStream),
    Tls(Box<SslStream<TcpStream>>),
}

pub struct Link {
    socket: Socket,
    buffer: Vec<u8>,
    /// The part of the buffer that has been received and not read.
    unread: std::ops::Range<usize>,
}

impl Link {
    fn over(socket: Socket) -> Link {
        Link { socket, buffer: Vec::new(), unread: 0..0 }
    }

    /// Tries each of the host's addresses. Resolving its name fails with [`ErrorKind::NotFound`].
    pub fn tcp(host: &str, port: u16, timeout: Option<Duration>) -> io::Result<Link> {
        let mut outcome = Err(ErrorKind::NotFound.into());
        for address in (host, port).to_socket_addrs().map_err(|error| io::Error::new(ErrorKind::NotFound, error))? {
            outcome = outcome.or_else(|_| {
                timeout.map_or_else(|| TcpStream::connect(address), |time| TcpStream::connect_timeout(&address, time))
            });
        }
        let stream = outcome?;
        stream.set_nodelay(true)?;
        sockopt::set_socket_keepalive(&stream, true)?;
        Ok(Link::over(Socket::Tcp(stream)))
    }

    pub fn unix(path: &Path) -> io::Result<Link> {
        Ok(Link::over(Socket::Unix(UnixStream::connect(path)?)))
    }

    /// Goes on in TLS. Bytes that came before the handshake and are still unread are refused, since anyone could have sent them.
    pub fn secure(self, host: &str, tls: &Tls<'_>) -> io::Result<Link> {
        match self.socket {
            Socket::Tcp(stream) if self.unread.is_empty() => {
                Ok(Link::over(Socket::Tls(Box::new(tls.connect(host, stream)?))))
            }
            _ => Err(io::Error::other("the connection cannot be turned into TLS")),
        }
    }

    pub fn is_tls(&self) -> bool {
        matches!(self.socket, Socket::Tls(_))
    }

    pub fn is_unix(&self) -> bool {
        matches!(self.socket, Socket::Unix(_))
    }

    /// The hash of the server's certificate, for channel binding.
    pub fn certificate_hash(&self) -> Option<Vec<u8>> {
        if let Socket::Tls(stream) = &self.socket { tls::certificate_hash(stream.ssl()) } else { None }
    }

    fn descriptor(&self) -> BorrowedFd<'_> {
        match &self.socket {
            Socket::Tcp(stream) => stream.as_fd(),
            Socket::Unix(stream) => stream.as_fd(),
            Socket::Tls(stream) => stream.get_ref().as_fd(),
        }
    }

    pub fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        Ok(sockopt::set_socket_timeout(self.descriptor(), Timeout::Recv, timeout)?)
    }

    /// Waits until there is something to read, and says whether there is. A signal ends the wait.
    pub fn is_readable(&self, wait: Option<Duration>) -> bool {
        let is_pending = matches!(&self.socket, Socket::Tls(stream) if stream.ssl().pending() > 0);
        let wait = wait.and_then(|wait| wait.try_into().ok());
        !self.unread.is_empty()
            || is_pending
            || poll(&mut [PollFd::from_borrowed_fd(self.descriptor(), PollFlags::IN)], wait.as_ref()) == Ok(1)
    }

    /// The next `length` bytes. The buffer grows as they arrive, whatever the server says is to come.
    #[inline]
    pub fn read(&mut self, length: usize) -> io::Result<&[u8]> {
        if self.unread.len() < length {
            self.receive(length)?;
        }
        self.unread.start += length;
        Ok(&self.buffer[self.unread.start - length..self.unread.start])
    }

    fn receive(&mut self, length: usize) -> io::Result<()> {
        self.buffer.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        if length <= CHUNK {
            self.buffer.resize(CHUNK, 0);
            self.buffer.shrink_to_fit();
        }
        while self.unread.end < length {
            if self.unread.end == self.buffer.len() {
                self.buffer.resize((2 * self.buffer.len()).clamp(CHUNK, length), 0);
            }
            let room = &mut self.buffer[self.unread.end..];
            let received = match &mut self.socket {
                Socket::Tcp(stream) => stream.read(room),
                Socket::Unix(stream) => stream.read(room),
                Socket::Tls(stream) => stream.read(room),
            };
            match received {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(count) => self.unread.end += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.socket {
            Socket::Tcp(stream) => stream.write_all(bytes),
            Socket::Unix(stream) => stream.write_all(bytes),
            Socket::Tls(stream) => stream.write_all(bytes),
        }
    }
}

/// An error's text without its number.
pub fn describe(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().into()
}
