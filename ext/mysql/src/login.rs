//! Reaching a server, and proving who is asking.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hathi_ext_pdo::driver::Login;
use hathi_ext_pdo::{Dsn, Fault, Pdo};
use hathi_link::{Link, Tls, Verification};
use hathi_vm::prelude::*;
use openssl::rsa::{Padding, Rsa};
use openssl::sha::{sha1, sha256};

use crate::packets::{self, Body, Packets};
use crate::server::{Server, gone};
use crate::subclass::Mysql;

const SOCKETS: [&str; 3] = ["/var/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"];
const DEFAULT_TIMEOUT_SECONDS: u64 = 30;
const NATIVE_PASSWORD: &[u8] = b"mysql_native_password";
const CACHING_SHA2: &[u8] = b"caching_sha2_password";

mod capability {
    pub const FOUND_ROWS: u32 = 1 << 1;
    pub const WITH_DATABASE: u32 = 1 << 3;
    pub const IGNORE_SPACE: u32 = 1 << 8;
    pub const TLS: u32 = 1 << 11;
    pub const MULTI_STATEMENTS: u32 = 1 << 16;
    /// Long passwords and flags, protocol 4.1, transactions, several results, and plugins for authentication.
    pub const ALWAYS: u32 = 1 | 1 << 2 | 1 << 9 | 1 << 13 | 1 << 15 | 1 << 17 | 1 << 18 | 1 << 19;
}

/// The default collation of each character set in which every byte below 128 is that ASCII character. In the others,
/// such as `gbk` and `sjis`, a character could swallow the backslash that escapes a quote.
const CHARSETS: [(&str, u8); 20] = [
    ("utf8mb4", 45),
    ("utf8", 33),
    ("utf8mb3", 33),
    ("latin1", 8),
    ("latin2", 9),
    ("latin5", 30),
    ("latin7", 41),
    ("ascii", 11),
    ("binary", 63),
    ("cp1250", 26),
    ("cp1251", 51),
    ("cp1256", 57),
    ("cp1257", 59),
    ("cp866", 36),
    ("koi8r", 7),
    ("koi8u", 22),
    ("greek", 25),
    ("hebrew", 16),
    ("ujis", 12),
    ("gb2312", 24),
];

fn refusal(code: i64, message: impl Into<String>) -> Fault {
    Fault::new("HY000", code, message)
}

fn xor(bytes: &[u8], with: &[u8]) -> Vec<u8> {
    bytes.iter().zip(with.iter().cycle()).map(|(a, b)| a ^ b).collect()
}

/// `None` for a plugin that the driver lacks.
fn scramble(plugin: &[u8], password: &[u8], nonce: &[u8]) -> Option<Vec<u8>> {
    match plugin {
        NATIVE_PASSWORD | CACHING_SHA2 if password.is_empty() => Some(Vec::new()),
        NATIVE_PASSWORD => Some(xor(&sha1(password), &sha1(&[nonce, &sha1(&sha1(password))].concat()))),
        CACHING_SHA2 => Some(xor(&sha256(password), &sha256(&[&sha256(&sha256(password)), nonce].concat()))),
        _ => None,
    }
}

struct Attempt<'a> {
    login: &'a Login<'a>,
    dsn: &'a Dsn,
}

impl Attempt<'_> {
    fn flag(&self, option: i64) -> Option<bool> {
        self.login.option(option).map(|value| hathi_ops::to_bool(&value))
    }

    fn text(&self, option: i64) -> Option<String> {
        self.login
            .option(option)?
            .into_str()
            .filter(|text| !text.is_empty())
            .map(|text| String::from_utf8_lossy(&text).into())
    }

    fn credential<'a>(&'a self, given: Option<&'a Str>, name: &str) -> &'a [u8] {
        given.map(Str::as_bytes).or(self.dsn.get(name).map(str::as_bytes)).unwrap_or_default()
    }

    fn host(&self) -> &str {
        self.dsn.get("host").filter(|host| !host.is_empty()).unwrap_or("localhost")
    }

    fn reach(&self, vm: &Vm, timeout: Option<Duration>) -> io::Result<Link> {
        if self.host() == "localhost" {
            let configured =
                vm.ini("pdo_mysql.default_socket").filter(|path| !path.is_empty()).map(|path| path.to_string());
            let usual = SOCKETS.into_iter().find(|path| Path::new(path).exists()).unwrap_or(SOCKETS[0]);
            return Link::unix(Path::new(self.dsn.get("unix_socket").or(configured.as_deref()).unwrap_or(usual)));
        }
        // A port may follow the host, unless that is an IPv6 address without brackets.
        let with_port = self.host().rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
        let (host, port) =
            with_port.unwrap_or((self.host(), self.dsn.get("port").filter(|port| !port.is_empty()).unwrap_or("3306")));
        let port = port.parse().map_err(|_| io::Error::other(format!("Invalid port \"{port}\"")))?;
        Link::tcp(host.trim_matches(['[', ']']), port, timeout).map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::other(format!(
                "php_network_getaddresses: getaddrinfo for {host} failed: Name or service not known"
            )),
            ErrorKind::TimedOut => io::Error::other("Connection timed out"),
            _ => error,
        })
    }

    /// Any of the options for TLS asks for it, and then there is no going on without.
    fn secure(&self, mut packets: Packets, opening: &mut [u8], offered: u32) -> Result<Packets, Fault> {
        let options = [
            Mysql::ATTR_SSL_CA,
            Mysql::ATTR_SSL_CAPATH,
            Mysql::ATTR_SSL_CERT,
            Mysql::ATTR_SSL_KEY,
            Mysql::ATTR_SSL_CIPHER,
        ];
        let texts = options.map(|option| self.text(option));
        if texts.iter().all(Option::is_none) || packets.link.is_unix() {
            return Ok(packets);
        }
        if offered & capability::TLS == 0 {
            return Err(refusal(2002, "Cannot connect to MySQL using SSL: the server does not offer it"));
        }
        opening[1] |= (capability::TLS >> 8) as u8;
        packets.send(opening).map_err(gone)?;
        let [authority_file, authority_directory, certificate, key, _] =
            texts.each_ref().map(|text| text.as_deref().map(Path::new));
        let verification = if self.flag(Mysql::ATTR_SSL_VERIFY_SERVER_CERT) == Some(false) {
            Verification::None
        } else {
            Verification::Full
        };
        let tls =
            Tls { verification, authority_file, authority_directory, certificate, key, ciphers: texts[4].as_deref() };
        let link = packets
            .link
            .secure(self.host(), &tls)
            .map_err(|error| refusal(2002, format!("Cannot connect to MySQL using SSL: {error}")))?;
        Ok(Packets { link, ..packets })
    }

    /// The password itself, for a server that has not cached its hash: encrypted, unless the connection is private.
    fn whole_password(&self, packets: &mut Packets, password: &[u8], nonce: &[u8]) -> io::Result<Vec<u8>> {
        let password = [password, b"\0"].concat();
        if packets.link.is_tls() || packets.link.is_unix() {
            return Ok(password);
        }
        let key = match self.text(Mysql::ATTR_SERVER_PUBLIC_KEY).map(PathBuf::from) {
            Some(path) => std::fs::read(path)?,
            None => packets.send(&[2]).and_then(|()| packets.receive())?.get(1..).unwrap_or_default().into(),
        };
        let key = Rsa::public_key_from_pem(&key)?;
        let mut encrypted = vec![0; key.size() as usize];
        key.public_encrypt(&xor(&password, nonce), &mut encrypted, Padding::PKCS1_OAEP)?;
        Ok(encrypted)
    }

    /// Answers the server until it has accepted the login, and gives its last packet.
    fn authenticate(&self, packets: &mut Packets, password: &[u8], mut nonce: Vec<u8>) -> Result<Vec<u8>, Fault> {
        loop {
            let packet = packets.receive().map_err(gone)?;
            packets::check(&packet).map_err(|fault| Fault { state: "HY000".into(), ..fault })?;
            let answer = match &*packet {
                [0, ..] => return Ok(packet),
                [1, 3] => continue,
                [1, 4] => self
                    .whole_password(packets, password, &nonce)
                    .map_err(|error| refusal(2002, hathi_link::describe(&error)))?,
                _ => {
                    let mut switch = Body(packet.get(1..).unwrap_or_default());
                    let plugin = switch.until_nul();
                    nonce = switch.take(20).into();
                    let unknown = || {
                        refusal(
                            2054,
                            format!(
                                "The server requested authentication method unknown to the client [{}]",
                                Shown(plugin)
                            ),
                        )
                    };
                    scramble(plugin, password, &nonce).ok_or_else(unknown)?
                }
            };
            packets.send(&answer).map_err(gone)?;
        }
    }

    /// The first 32 bytes of the client's answer to the greeting.
    fn opening(&self, own_collation: u8) -> Result<Vec<u8>, Fault> {
        if let Some(lacking) = [
            (Mysql::ATTR_COMPRESS, "ATTR_COMPRESS"),
            (Mysql::ATTR_LOCAL_INFILE, "ATTR_LOCAL_INFILE"),
            (Mysql::ATTR_LOCAL_INFILE_DIRECTORY, "ATTR_LOCAL_INFILE_DIRECTORY"),
        ]
        .into_iter()
        .find(|&(option, _)| self.flag(option) == Some(true))
        {
            return Err(refusal(2000, format!("Pdo\\Mysql::{} is not supported", lacking.1)));
        }
        let wanted = [
            (self.flag(Mysql::ATTR_FOUND_ROWS) == Some(true), capability::FOUND_ROWS),
            (self.flag(Mysql::ATTR_IGNORE_SPACE) == Some(true), capability::IGNORE_SPACE),
            (self.flag(Mysql::ATTR_MULTI_STATEMENTS) != Some(false), capability::MULTI_STATEMENTS),
            (true, capability::ALWAYS | capability::WITH_DATABASE),
        ];
        let capabilities: u32 = wanted.iter().filter(|(is_wanted, _)| *is_wanted).map(|(_, bits)| bits).sum();
        let collation = match self.dsn.get("charset").filter(|name| !name.is_empty()) {
            Some(name) => {
                CHARSETS
                    .iter()
                    .find(|(known, _)| known.eq_ignore_ascii_case(name))
                    .ok_or_else(|| refusal(2019, "Unknown character set"))?
                    .1
            }
            None => own_collation,
        };
        Ok([&capabilities.to_le_bytes()[..], &(1u32 << 30).to_le_bytes(), &[collation], &[0; 23]].concat())
    }
}

pub(crate) fn connect(vm: &Vm, login: &Login<'_>, dsn: &Dsn) -> Result<Server, Fault> {
    let attempt = Attempt { login, dsn };
    let seconds = login.option(Pdo::ATTR_TIMEOUT).and_then(|seconds| hathi_ext_pdo::as_integer(vm, &seconds).ok());
    let timeout = Some(seconds.map_or(DEFAULT_TIMEOUT_SECONDS, |seconds| seconds.max(0) as u64))
        .filter(|&seconds| seconds > 0)
        .map(Duration::from_secs);
    let link = attempt.reach(vm, timeout).map_err(|error| refusal(2002, hathi_link::describe(&error)))?;
    link.set_read_timeout(timeout).map_err(gone)?;
    let mut packets = Packets { link, sequence: 0 };
    let greeting = packets.receive().map_err(gone)?;
    packets::check(&greeting)?;

    let mut body = Body(&greeting);
    let (_, version, _, nonce_start) = (body.take(1), body.until_nul(), body.take(4), body.take(8));
    let (_, offered, collation, _, nonce_end) =
        (body.take(1), body.int(2) as u32, body.int(1) as u8, body.take(15), body.until_nul());
    let (nonce, plugin) = (
        [nonce_start, nonce_end].concat(),
        if body.until_nul() == CACHING_SHA2 { CACHING_SHA2 } else { NATIVE_PASSWORD },
    );

    let mut answer = attempt.opening(collation)?;
    let mut packets = attempt.secure(packets, &mut answer, offered)?;
    let (user, password) = (attempt.credential(login.user, "user"), attempt.credential(login.password, "password"));
    if user.contains(&0) {
        return Err(refusal(2000, "The user's name contains a null byte"));
    }
    answer.extend([user, b"\0"].concat());
    packets::push_counted(&mut answer, &scramble(plugin, password, &nonce).unwrap_or_default());
    answer.extend([attempt.credential(None, "dbname"), b"\0", plugin, b"\0"].concat());
    packets.send(&answer).map_err(gone)?;
    let accepted = attempt.authenticate(&mut packets, password, nonce)?;
    packets.link.set_read_timeout(None).map_err(gone)?;

    let route = if packets.link.is_unix() {
        "Localhost via UNIX socket".into()
    } else {
        format!("{} via TCP/IP", attempt.host())
    };
    // MariaDB 10 puts an old version before its own.
    Ok(Server::new(packets, &accepted, Str::new(version.strip_prefix(b"5.5.5-").unwrap_or(version)), route))
}
