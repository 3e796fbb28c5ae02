//! Relays that stand between the command and `plane serve`.

use std::sync::Arc;

use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tokio_rustls::TlsAcceptor;

/// A request that waits in the relay until the sender is used or dropped.
pub type Held = (String, oneshot::Sender<()>);

/// Holds each request that contains one of `marks`. Returns its own endpoint.
pub async fn holding(port: u16, marks: &'static [&str]) -> (String, mpsc::Receiver<Held>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}/mcp", listener.local_addr().unwrap());
    let (arrivals, held) = mpsc::channel(8);
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(hold(client, port, marks, arrivals.clone()));
        }
    });
    (endpoint, held)
}

async fn hold(
    client: TcpStream,
    port: u16,
    marks: &[&str],
    arrivals: mpsc::Sender<Held>,
) -> std::io::Result<()> {
    let (mut from_client, mut to_client) = client.into_split();
    let (mut from_plane, mut to_plane) =
        TcpStream::connect(("127.0.0.1", port)).await?.into_split();
    tokio::spawn(async move { copy(&mut from_plane, &mut to_client).await });
    let mut chunk = Vec::with_capacity(1 << 16);
    while from_client.read_buf(&mut chunk).await? > 0 {
        let text = String::from_utf8_lossy(&chunk).into_owned();
        if marks.iter().any(|mark| text.contains(mark)) {
            let (release, released) = oneshot::channel();
            arrivals.send((text, release)).await.unwrap();
            let _ = released.await;
        }
        to_plane.write_all(&chunk).await?;
        chunk.clear();
    }
    Ok(())
}

#[allow(
    deprecated,
    reason = "it is the provider that the client is built with"
)]
pub fn ring() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Serves TLS for `name`. Returns its own endpoint, and its self-signed certificate in PEM.
pub async fn tls(port: u16, name: &str) -> (String, String) {
    let identity = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
    let key = PrivateKeyDer::try_from(identity.signing_key.serialize_der()).unwrap();
    let config = ServerConfig::builder_with_provider(ring()).with_safe_default_protocol_versions();
    let config = config.unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![identity.cert.der().clone()], key);
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("https://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let handshake = acceptor.accept(client);
            tokio::spawn(async move {
                let mut client = handshake.await?;
                let mut plane = TcpStream::connect(("127.0.0.1", port)).await?;
                copy_bidirectional(&mut client, &mut plane).await
            });
        }
    });
    (endpoint, identity.cert.pem())
}
