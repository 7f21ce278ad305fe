//! The client's side of TLS.

use std::io;
use std::net::TcpStream;
use std::path::Path;

use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::ssl::{ConnectConfiguration, SslConnector, SslFiletype, SslMethod, SslRef, SslStream, SslVerifyMode};
use openssl::x509::store::X509StoreBuilder;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Verification {
    None,
    /// The certificate is from a trusted authority.
    Chain,
    /// It is also for the host that was asked for.
    #[default]
    Full,
}

/// With neither a file nor a directory of authorities, the system's are trusted.
#[derive(Default)]
pub struct Tls<'a> {
    pub verification: Verification,
    pub authority_file: Option<&'a Path>,
    pub authority_directory: Option<&'a Path>,
    pub certificate: Option<&'a Path>,
    pub key: Option<&'a Path>,
    pub ciphers: Option<&'a str>,
}

impl Tls<'_> {
    fn configuration(&self) -> Result<ConnectConfiguration, ErrorStack> {
        let mut builder = SslConnector::builder(SslMethod::tls_client())?;
        builder.set_cert_store(X509StoreBuilder::new()?.build());
        if self.verification == Verification::None {
            builder.set_verify(SslVerifyMode::NONE);
        } else if self.authority_file.or(self.authority_directory).is_some() {
            builder.load_verify_locations(self.authority_file, self.authority_directory)?;
        } else {
            let system = openssl_probe::probe();
            builder.load_verify_locations(system.cert_file.as_deref(), system.cert_dir.as_deref())?;
        }
        if let Some(certificate) = self.certificate {
            builder.set_certificate_chain_file(certificate)?;
            builder.set_private_key_file(self.key.unwrap_or(certificate), SslFiletype::PEM)?;
        }
        self.ciphers.map(|ciphers| builder.set_cipher_list(ciphers)).transpose()?;
        Ok(builder.build().configure()?.verify_hostname(self.verification == Verification::Full))
    }

    pub(crate) fn connect(&self, host: &str, stream: TcpStream) -> io::Result<SslStream<TcpStream>> {
        // The library panics at a name that it cannot pass to C.
        let paths = [self.authority_file, self.authority_directory, self.certificate, self.key];
        if paths
            .into_iter()
            .flatten()
            .map(Path::to_str)
            .chain([self.ciphers.or(Some(""))])
            .any(|name| name.is_none_or(|name| name.contains('\0')))
        {
            return Err(io::Error::other("a TLS option is not valid text"));
        }
        self.configuration()?.connect(host, stream).map_err(|error| io::Error::other(error.to_string()))
    }
}

/// As RFC 5929 has it: by the certificate's own digest, or by SHA-256 in place of a weak one.
pub(crate) fn certificate_hash(session: &SslRef) -> Option<Vec<u8>> {
    let certificate = session.peer_certificate()?;
    let digest = match certificate.signature_algorithm().object().nid().signature_algorithms()?.digest {
        Nid::MD5 | Nid::SHA1 => MessageDigest::sha256(),
        own => MessageDigest::from_nid(own)?,
    };
    Some(certificate.digest(digest).ok()?.to_vec())
}
