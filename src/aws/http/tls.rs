//! Which certificate authorities to trust.

use std::io::Read;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

const LARGEST_BUNDLE: u64 = 16 << 20;

/// The system's roots, unless others are given before the first TLS connection.
#[derive(Clone, Debug, Default)]
pub struct Trust(Arc<OnceLock<Arc<ClientConfig>>>);

fn config(roots: RootCertStore) -> Arc<ClientConfig> {
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().expect("aws-lc has ciphers for TLS 1.2 and 1.3");
    Arc::new(builder.with_root_certificates(roots).with_no_client_auth())
}

impl Trust {
    /// Trusts only the certificates in `pem`.
    pub fn only(&self, pem: &[u8]) -> Result<(), String> {
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(pem) {
            roots.add(certificate.map_err(|error| error.to_string())?).map_err(|error| error.to_string())?;
        }
        if roots.is_empty() {
            return Err("it holds no PEM certificate".into());
        }
        self.0.get_or_init(|| config(roots));
        Ok(())
    }

    pub fn only_bundle(&self, path: &Path) -> Result<(), String> {
        let mut pem = Vec::new();
        let trusted =
            match std::fs::File::open(path).and_then(|file| file.take(LARGEST_BUNDLE + 1).read_to_end(&mut pem)) {
                Ok(size) if size as u64 > LARGEST_BUNDLE => Err("it is larger than the limit of 16 MiB".into()),
                Ok(_) => self.only(encoding_rs::UTF_8.decode(&pem).0.as_bytes()),
                Err(error) => Err(error.to_string()),
            };
        trusted.map_err(|why| format!("the CA bundle {} cannot be used: {why}", path.display()))
    }

    /// Loading the system's roots takes longer than a small upload, so plain HTTP does without them.
    pub(super) fn config(&self) -> Arc<ClientConfig> {
        let of_system = || {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            config(roots)
        };
        self.0.get_or_init(of_system).clone()
    }
}
