//! Receiving one request from a connection, without blocking.
//!
//! `hyper` checks the request, asks for its body and decodes that. It does not write the response, nor report the
//! headers: it folds the case of their names and chunks bodies, and scripts and their clients see both as PHP has them.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::future::{pending, poll_fn};
use std::io::{self, ErrorKind};
use std::net::TcpStream;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use http::StatusCode;
use hyper::body::{Body, Incoming};
use hyper::rt::ReadBufCursor;
use rustix::net::{RecvFlags, SendFlags};

use crate::request::{LONGEST_HEAD, MOST_HEADERS, Request};

pub enum Progress {
    Waiting,
    Gone,
    Refused(StatusCode),
    Complete { head: Vec<u8>, body: Vec<u8> },
}

struct Shared {
    socket: Rc<TcpStream>,
    /// The first bytes, as they came.
    start: RefCell<Vec<u8>>,
    outcome: Cell<Option<Progress>>,
}

/// The socket as `hyper` sees it.
struct Wire(Rc<Shared>);

impl hyper::rt::Read for Wire {
    fn poll_read(self: Pin<&mut Self>, _: &mut Context, mut into: ReadBufCursor) -> Poll<io::Result<()>> {
        let mut piece = Vec::with_capacity(into.remaining());
        match rustix::net::recv(&self.0.socket, rustix::buffer::spare_capacity(&mut piece), RecvFlags::DONTWAIT) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                return Poll::Pending;
            }
            received => received?,
        };
        let mut start = self.0.start.borrow_mut();
        let is_in_first_line = start.len() < LONGEST_HEAD && !start.contains(&b'\n');
        let room = LONGEST_HEAD - start.len();
        start.extend(&piece[..piece.len().min(room)]);
        // PHP takes these in a target, though they should be escaped.
        let line = piece.iter_mut().take_while(|byte| is_in_first_line && **byte != b'\n');
        line.filter(|byte| b"\"<>`".contains(byte)).for_each(|byte| *byte = b'_');
        into.put_slice(&piece);
        Poll::Ready(Ok(()))
    }
}

impl hyper::rt::Write for Wire {
    /// Only the consent to a body goes out. A refusal is sent by the caller.
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        if bytes.starts_with(b"HTTP/1.1 100 ") {
            rustix::net::send(&self.0.socket, bytes, SendFlags::DONTWAIT | SendFlags::NOSIGNAL)?;
        }
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl Shared {
    /// The length of the head, unless the request is to be refused for that.
    fn head_length(&self) -> Result<usize, StatusCode> {
        let start = self.start.borrow();
        let fault = || if start.len() == LONGEST_HEAD { self.too_long() } else { StatusCode::BAD_REQUEST };
        let (request, length) = Request::parse(&start).ok_or_else(fault)?;
        match request.header("transfer-encoding") {
            Some(_) if request.header("content-length").is_some() => Err(StatusCode::BAD_REQUEST),
            Some(coding) if !coding.eq_ignore_ascii_case(b"chunked") => Err(StatusCode::NOT_IMPLEMENTED),
            _ => Ok(length),
        }
    }

    async fn receive(&self, mut incoming: Incoming, longest_body: usize) -> Result<Progress, StatusCode> {
        let (length, mut body) = (self.head_length()?, Vec::new());
        while body.len() as u64 + incoming.size_hint().lower() <= longest_body as u64 {
            let Some(frame) = poll_fn(|context| Pin::new(&mut incoming).poll_frame(context)).await else {
                return Ok(Progress::Complete { head: self.start.borrow()[..length].into(), body });
            };
            body.extend(frame.map_err(|_| StatusCode::BAD_REQUEST)?.data_ref().map_or(&[][..], |data| data));
        }
        Err(StatusCode::PAYLOAD_TOO_LARGE)
    }

    fn too_long(&self) -> StatusCode {
        const LONGEST_TARGET: usize = u16::MAX as usize;
        match self.start.borrow().iter().position(|&byte| byte == b'\n') {
            Some(..LONGEST_TARGET) => StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE,
            _ => StatusCode::URI_TOO_LONG,
        }
    }

    fn refusal(&self, error: &hyper::Error) -> StatusCode {
        if error.is_parse_too_large() {
            self.too_long()
        } else {
            self.head_length().err().unwrap_or(StatusCode::BAD_REQUEST)
        }
    }
}

/// Whether `hyper` has more to do before the socket does.
struct Stirred(AtomicBool);

impl Wake for Stirred {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

pub struct Intake {
    connection: Pin<Box<dyn Future<Output = hyper::Result<()>>>>,
    shared: Rc<Shared>,
    stirred: Arc<Stirred>,
}

impl Intake {
    pub fn new(socket: Rc<TcpStream>, longest_body: usize) -> Intake {
        let shared = Rc::new(Shared { socket, start: RefCell::default(), outcome: Cell::new(None) });
        let (wire, served) = (Wire(shared.clone()), shared.clone());
        let service = hyper::service::service_fn(move |request: http::Request<Incoming>| {
            let shared = served.clone();
            async move {
                let outcome = shared.receive(request.into_body(), longest_body).await;
                shared.outcome.set(Some(outcome.unwrap_or_else(Progress::Refused)));
                pending::<Result<http::Response<String>, Infallible>>().await
            }
        });
        let mut options = hyper::server::conn::http1::Builder::new();
        options.half_close(true).max_buf_size(LONGEST_HEAD).max_headers(MOST_HEADERS).header_read_timeout(None);
        Intake {
            connection: Box::pin(options.serve_connection(wire, service)),
            shared,
            stirred: Stirred(false.into()).into(),
        }
    }

    /// Takes what has come. It is not called again once it has given anything but [`Progress::Waiting`].
    pub fn advance(&mut self) -> Progress {
        let waker = Waker::from(self.stirred.clone());
        loop {
            let ended = self.connection.as_mut().poll(&mut Context::from_waker(&waker));
            match (self.shared.outcome.take(), ended) {
                (Some(outcome), _) => return outcome,
                (_, Poll::Ready(Err(error))) if error.is_parse() => {
                    return Progress::Refused(self.shared.refusal(&error));
                }
                (_, Poll::Ready(_)) => return Progress::Gone,
                _ if !self.stirred.0.swap(false, Relaxed) => return Progress::Waiting,
                _ => {}
            }
        }
    }
}
