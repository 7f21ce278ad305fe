//! The signatures of archives.

use hathi_vm::prelude::*;

/// The number of the default algorithm, SHA-256.
pub const DEFAULT: u32 = 3;

pub struct Algorithm {
    pub number: u32,
    pub name: &'static str,
    digest: &'static str,
    /// `None` for one that uses a key.
    pub length: Option<usize>,
}

pub const ALGORITHMS: &[Algorithm] = &[
    Algorithm { number: 1, name: "MD5", digest: "md5", length: Some(16) },
    Algorithm { number: 2, name: "SHA-1", digest: "sha1", length: Some(20) },
    Algorithm { number: 3, name: "SHA-256", digest: "sha256", length: Some(32) },
    Algorithm { number: 4, name: "SHA-512", digest: "sha512", length: Some(64) },
    #[cfg(feature = "openssl")]
    Algorithm { number: 16, name: "OpenSSL", digest: "sha1", length: None },
    #[cfg(feature = "openssl")]
    Algorithm { number: 17, name: "OpenSSL_SHA256", digest: "sha256", length: None },
    #[cfg(feature = "openssl")]
    Algorithm { number: 18, name: "OpenSSL_SHA512", digest: "sha512", length: None },
];

#[derive(Clone)]
pub struct Signature {
    pub algorithm: &'static Algorithm,
    pub bytes: Vec<u8>,
    /// In PEM.
    #[cfg_attr(not(feature = "openssl"), expect(dead_code))]
    pub private_key: Option<Str>,
}

impl Signature {
    pub fn new(number: u32, bytes: &[u8]) -> Option<Self> {
        let algorithm = ALGORITHMS.iter().find(|known| known.number == number)?;
        Some(Self { algorithm, bytes: bytes.into(), private_key: None })
    }

    /// Reads the `.phar/signature.bin` of a tar or a zip.
    pub fn from_record(record: &[u8]) -> Option<Self> {
        Self::new(u32::from_le_bytes(*record.first_chunk()?), record.get(8..)?)
    }

    pub fn record(&self) -> Vec<u8> {
        [&self.algorithm.number.to_le_bytes()[..], &(self.bytes.len() as u32).to_le_bytes(), &self.bytes].concat()
    }

    fn digest(&self, signed: &[u8]) -> Option<Vec<u8>> {
        Some(hathi_ext_hash::hash(self.algorithm.digest.as_bytes(), signed, true).ok()?.to_vec())
    }

    /// The public key is in the file beside the archive that has `.pubkey` added to its name.
    pub fn is_right(&self, signed: &[u8], _archive: &[u8]) -> bool {
        #[cfg(feature = "openssl")]
        if self.algorithm.length.is_none() {
            let verify = || {
                let pem = std::fs::read(hathi_ext_files::as_path(&[_archive, b".pubkey"].concat())).ok()?;
                let key = openssl::pkey::PKey::public_key_from_pem(&pem).ok()?;
                let digest = openssl::hash::MessageDigest::from_name(self.algorithm.digest)?;
                openssl::sign::Verifier::new(digest, &key).ok()?.verify_oneshot(&self.bytes, signed).ok()
            };
            return verify() == Some(true);
        }
        self.digest(signed).is_some_and(|digest| digest == self.bytes)
    }

    pub fn sign(&mut self, signed: &[u8]) -> Result<(), String> {
        let bytes = match self.algorithm.length {
            #[cfg(feature = "openssl")]
            None => self.private_key.as_ref().and_then(|pem| {
                let key = openssl::pkey::PKey::private_key_from_pem_passphrase(pem, b"").ok()?;
                let digest = openssl::hash::MessageDigest::from_name(self.algorithm.digest)?;
                openssl::sign::Signer::new(digest, &key).ok()?.sign_oneshot_to_vec(signed).ok()
            }),
            _ => self.digest(signed),
        };
        self.bytes = bytes.ok_or("phar error: unable to write signature: unable to process private key")?;
        Ok(())
    }
}
