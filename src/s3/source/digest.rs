//! Checksums: the CRC64NVME that uploads carry, and those that an existing object may have.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crc_fast::CrcAlgorithm;
use sha2::digest::DynDigest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Algorithm {
    Crc64Nvme,
    Crc32c,
    Crc32,
    Sha256,
    Sha512,
    Sha1,
    Md5,
}

impl Algorithm {
    /// In bytes.
    pub fn width(self) -> usize {
        match self {
            Self::Crc32c | Self::Crc32 => 4,
            Self::Crc64Nvme => 8,
            Self::Md5 => 16,
            Self::Sha1 => 20,
            Self::Sha256 => 32,
            Self::Sha512 => 64,
        }
    }
}

pub enum Hasher {
    /// With the checksum's width in bytes.
    Crc(Box<crc_fast::Digest>, usize),
    Hash(Box<dyn DynDigest + Send>),
}

impl Hasher {
    pub fn new(algorithm: Algorithm) -> Self {
        let crc = |kind| Self::Crc(Box::new(crc_fast::Digest::new(kind)), algorithm.width());
        match algorithm {
            Algorithm::Crc64Nvme => crc(CrcAlgorithm::Crc64Nvme),
            Algorithm::Crc32c => crc(CrcAlgorithm::Crc32Iscsi),
            Algorithm::Crc32 => crc(CrcAlgorithm::Crc32IsoHdlc),
            Algorithm::Sha256 => Self::Hash(Box::new(sha2::Sha256::default())),
            Algorithm::Sha512 => Self::Hash(Box::new(sha2::Sha512::default())),
            Algorithm::Sha1 => Self::Hash(Box::new(sha1::Sha1::default())),
            Algorithm::Md5 => Self::Hash(Box::new(md5::Md5::default())),
        }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Crc(crc, _) => crc_fast::Digest::update(crc, bytes),
            Self::Hash(hash) => hash.update(bytes),
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.finish_in_place()
    }

    pub fn finish_in_place(&mut self) -> Vec<u8> {
        match self {
            Self::Crc(crc, width) => crc_fast::Digest::finalize(crc).to_be_bytes()[8 - *width..].into(),
            Self::Hash(hash) => {
                let mut value = vec![0; hash.output_size()];
                hash.finalize_into_reset(&mut value).map_or(Vec::new(), |()| value)
            }
        }
    }
}

/// The CRC64NVME of pieces joined in order, from each piece's own and its size.
pub fn joined_crc(pieces: impl IntoIterator<Item = (u64, u64)>) -> u64 {
    pieces
        .into_iter()
        .fold(0, |whole, (crc, size)| crc_fast::checksum_combine(CrcAlgorithm::Crc64Nvme, whole, crc, size))
}

pub fn crc_from(bytes: &[u8]) -> Option<u64> {
    bytes.try_into().ok().map(u64::from_be_bytes)
}

pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    STANDARD.encode(bytes)
}

/// Gives nothing for a checksum of checksums, which ends in `-N`.
pub fn decode(text: &str) -> Option<Vec<u8>> {
    STANDARD.decode(text).ok()
}

/// The ETag's bytes, if it has the form of an MD5.
pub fn md5_in(etag: &str) -> Option<[u8; 16]> {
    hex::decode(etag).ok()?.try_into().ok()
}

/// The ETag that most stores give an object made of parts with these ETags.
pub fn joined_etag<'a>(etags: impl ExactSizeIterator<Item = &'a str>) -> Option<String> {
    let count = etags.len();
    let mut hasher = Hasher::new(Algorithm::Md5);
    for etag in etags {
        hasher.update(&md5_in(etag)?);
    }
    Some(format!("{}-{count}", hex::encode(hasher.finish())))
}

pub fn of(algorithm: Algorithm, bytes: &[u8]) -> Vec<u8> {
    let mut hasher = Hasher::new(algorithm);
    hasher.update(bytes);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_algorithm_gives_its_check_value() {
        for (algorithm, start) in [
            (Algorithm::Crc64Nvme, "ae8b14860a799888"),
            (Algorithm::Crc32c, "e3069283"),
            (Algorithm::Crc32, "cbf43926"),
            (Algorithm::Sha256, "15e2b0d3"),
            (Algorithm::Sha512, "d9e6762d"),
            (Algorithm::Sha1, "f7c3bc1d"),
            (Algorithm::Md5, "25f9e794"),
        ] {
            assert!(hex::encode(of(algorithm, b"123456789")).starts_with(start), "{algorithm:?}");
        }
    }

    #[test]
    fn the_joined_crc_does_not_depend_on_the_part_size() {
        for part_size in [1, 4, 9] {
            let piece = |part: &[u8]| (crc_from(&of(Algorithm::Crc64Nvme, part)).unwrap(), part.len() as u64);
            assert_eq!(joined_crc(b"123456789".chunks(part_size).map(piece)), 0xae8b_1486_0a79_9888);
        }
    }
}
