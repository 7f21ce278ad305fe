//! The queue of whole requests, from which any worker takes the next. It outlasts each of them.
//!
//! A message is a request's head and body, with the client's socket. A long body comes as a second descriptor instead.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Read, Seek, Write};
use std::mem::MaybeUninit;
use std::net::TcpStream;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, SocketFlags, SocketType,
};

use crate::request::{LONGEST_HEAD, Request};

const LONGEST_INLINE_BODY: usize = 32 << 10;
const DESCRIPTOR_BYTES: usize = rustix::cmsg_space!(ScmRights(2));

pub struct Sender(OwnedFd);

pub struct Receiver {
    socket: OwnedFd,
    message: Vec<u8>,
}

pub fn new() -> io::Result<(Sender, Receiver)> {
    let (near, far) = rustix::net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
    Ok((Sender(near), Receiver { socket: far, message: vec![0; LONGEST_HEAD + LONGEST_INLINE_BODY] }))
}

pub struct Parcel {
    bytes: Vec<u8>,
    long_body: Option<File>,
}

impl Parcel {
    pub fn new(mut bytes: Vec<u8>, body: &[u8]) -> io::Result<Parcel> {
        if body.len() <= LONGEST_INLINE_BODY {
            bytes.extend(body);
            return Ok(Parcel { bytes, long_body: None });
        }
        let mut file = File::from(rustix::fs::memfd_create("body", rustix::fs::MemfdFlags::CLOEXEC)?);
        file.write_all(body).and_then(|()| file.rewind())?;
        Ok(Parcel { bytes, long_body: Some(file) })
    }
}

impl Sender {
    /// Fails with `WouldBlock` while the queue is full.
    pub fn send(&self, client: &TcpStream, parcel: &Parcel) -> io::Result<()> {
        let descriptors: Vec<_> =
            [client.as_fd()].into_iter().chain(parcel.long_body.as_ref().map(File::as_fd)).collect();
        let mut space = [MaybeUninit::uninit(); DESCRIPTOR_BYTES];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        rustix::net::sendmsg(&self.0, &[IoSlice::new(&parcel.bytes)], &mut control, SendFlags::DONTWAIT)?;
        Ok(())
    }
}

impl Receiver {
    /// Fails with `WouldBlock` while the queue is empty.
    pub fn receive(&mut self) -> io::Result<(TcpStream, Request)> {
        let mut space = [MaybeUninit::uninit(); DESCRIPTOR_BYTES];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC;
        let length =
            rustix::net::recvmsg(&self.socket, &mut [IoSliceMut::new(&mut self.message)], &mut control, flags)?.bytes;
        let Some(RecvAncillaryMessage::ScmRights(mut descriptors)) = control.drain().next() else {
            return Err(io::ErrorKind::UnexpectedEof.into());
        };
        let parsed = descriptors.next().zip(Request::parse(&self.message[..length]));
        let (client, (mut request, head_length)) = parsed.ok_or(io::ErrorKind::InvalidData)?;
        request.body.extend(&self.message[head_length..length]);
        descriptors.try_for_each(|body| File::from(body).read_to_end(&mut request.body).map(drop))?;
        Ok((client.into(), request))
    }
}

impl AsFd for Sender {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl AsFd for Receiver {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
