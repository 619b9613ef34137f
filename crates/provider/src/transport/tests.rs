//! Real connections, all on loopback: `provider.test` is pinned to it, and never looked up.

use std::{net::SocketAddr, sync::Arc};

use axum::Router;
use axum_server::tls_rustls::RustlsConfig;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional},
    net::{TcpListener, TcpStream},
    sync::Mutex,
};

use super::*;

const HOST: &str = "provider.test";

async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

async fn plain_server(reply: &'static str) -> SocketAddr {
    let (listener, address) = listen().await;
    tokio::spawn(axum::serve(listener, Router::new().fallback(move || async move { reply })).into_future());
    address
}

/// With a folder that holds its private authority, as `ca.pem`.
async fn tls_server() -> (SocketAddr, tempfile::TempDir) {
    install_tls();
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new([HOST.to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    let config = RustlsConfig::from_pem(leaf.pem().into(), key.serialize_pem().into()).await.unwrap();
    let (listener, address) = listen().await;
    let server = axum_server::from_tcp_rustls(listener.into_std().unwrap(), config).unwrap();
    tokio::spawn(server.serve(Router::new().fallback(|| async { "secure" }).into_make_service()));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ca.pem"), authority.pem()).unwrap();
    (address, folder)
}

/// Tunnels one connection to `target`, and keeps the head of its request.
async fn tunnel_to(target: SocketAddr) -> (SocketAddr, Arc<Mutex<String>>) {
    let (listener, address) = listen().await;
    let head = Arc::new(Mutex::new(String::new()));
    let mut seen = head.clone().lock_owned().await;
    tokio::spawn(async move {
        let mut client = BufReader::new(listener.accept().await.unwrap().0);
        while client.read_line(&mut seen).await.unwrap() > "\r\n".len() {}
        drop(seen);
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
        copy_bidirectional(&mut client, &mut TcpStream::connect(target).await.unwrap()).await
    });
    (address, head)
}

async fn fetch(scheme: &str, server: SocketAddr, variables: &[(&str, &str)]) -> Result<String, String> {
    let url = Url::parse(&format!("{scheme}://{HOST}:{}/", server.port())).unwrap();
    let env = |name: &str| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string());
    let client = builder(&url, &env)?.resolve(HOST, server).build().map_err(|error| cause(&error))?;
    Ok(client.get(url).send().await.map_err(|error| cause(&error))?.text().await.unwrap())
}

#[tokio::test]
async fn the_usual_variables_choose_the_proxy() {
    let (server, proxy) = (plain_server("direct").await, plain_server("proxied").await);
    let (bare, proxy) = (&*proxy.to_string(), &*format!("http://{proxy}"));
    for (variables, expected) in [
        (&[][..], "direct"),
        (&[("HTTP_PROXY", proxy)], "proxied"),
        (&[("http_proxy", bare)], "proxied"),
        (&[("HTTP_PROXY", ""), ("ALL_PROXY", proxy)], "proxied"),
        (&[("HTTPS_PROXY", proxy)], "direct"),
        (&[("HTTP_PROXY", proxy), ("NO_PROXY", "other.test")], "proxied"),
        (&[("HTTP_PROXY", proxy), ("NO_PROXY", "other.test, .test")], "direct"),
        (&[("HTTP_PROXY", proxy), ("no_proxy", "*")], "direct"),
    ] {
        assert_eq!(fetch("http", server, variables).await.as_deref(), Ok(expected), "{variables:?}");
    }
}

#[test]
fn loopback_skips_the_proxy() {
    let url = Url::parse("http://127.0.0.1:1").unwrap();
    assert_eq!(proxy_for(&url, &|_| Some("http://127.0.0.1:2".to_owned())), None);
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_where_a_variable_names_it() {
    let (server, folder) = tls_server().await;
    let (file, folder) = (folder.path().join("ca.pem"), folder.path().to_str().unwrap());
    let files =
        ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"].map(|name| (name, file.to_str().unwrap()));
    for variable in files.into_iter().chain([("SSL_CERT_DIR", folder)]) {
        assert_eq!(fetch("https", server, &[variable]).await.as_deref(), Ok("secure"), "{variable:?}");
    }
    assert!(fetch("https", server, &[]).await.unwrap_err().contains("name yours in SSL_CERT_FILE"));
    let unreadable = fetch("https", server, &[("CURL_CA_BUNDLE", "absent")]).await.unwrap_err();
    assert!(unreadable.ends_with("the path in CURL_CA_BUNDLE"), "{unreadable}");
}

#[tokio::test]
async fn https_is_tunnelled_through_a_proxy_with_its_password() {
    let (server, folder) = tls_server().await;
    let (proxy, head) = tunnel_to(server).await;
    let variables = [
        ("HTTPS_PROXY", &*format!("http://me:pw@{proxy}")),
        ("SSL_CERT_DIR", folder.path().to_str().unwrap()),
    ];
    assert_eq!(fetch("https", server, &variables).await.as_deref(), Ok("secure"));
    let head = head.try_lock().unwrap();
    assert!(head.starts_with(&format!("CONNECT {HOST}:{}", server.port())), "{head}");
    assert!(head.contains("Basic bWU6cHc="), "{head}");
}

#[tokio::test]
async fn an_unusable_proxy_is_an_error_that_hides_its_password() {
    let server = plain_server("direct").await;
    let socks = format!("socks5://me:hunter2@{server}");
    for address in ["http://me:hunter2@[", &format!("ftp://me:hunter2@{server}"), &socks] {
        let error = fetch("http", server, &[("ALL_PROXY", address)]).await.unwrap_err();
        assert!(error.starts_with("ALL_PROXY") && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn every_spelling_of_this_machine_is_loopback() {
    let loopback = |host| is_loopback(&Url::parse(&format!("http://{host}:1/v1")).unwrap());
    for host in
        ["LOCALHOST", "localhost.", "a.localhost", "127.8.0.1", "0.0.0.0", "[::1]", "[::ffff:127.0.0.1]"]
    {
        assert!(loopback(host), "{host}");
    }
    for host in ["localhost.example", "notlocalhost", "192.0.2.1", "[2001:db8::1]"] {
        assert!(!loopback(host), "{host}");
    }
}
