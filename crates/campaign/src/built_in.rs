//! The endpoints that need no `endpoints:` entry.

use std::net::IpAddr;

use probity_domain::Api;

pub(crate) struct BuiltIn {
    pub name: &'static str,
    pub api: Api,
    pub base_url: &'static str,
    pub key_env: Option<&'static str>,
    pub address_env: Option<AddressEnv>,
}

/// The variable by which the provider's own tools are pointed elsewhere.
pub(crate) struct AddressEnv {
    pub name: &'static str,
    pub to_base_url: fn(&str) -> String,
}

pub(crate) const BUILT_INS: &[BuiltIn] = &[
    BuiltIn {
        name: "openai",
        api: Api::Openai,
        base_url: "https://api.openai.com/v1",
        key_env: Some("OPENAI_API_KEY"),
        address_env: Some(AddressEnv { name: "OPENAI_BASE_URL", to_base_url: str::to_owned }),
    },
    BuiltIn {
        name: "ollama",
        api: Api::Openai,
        base_url: "http://127.0.0.1:11434/v1",
        key_env: None,
        address_env: Some(AddressEnv { name: "OLLAMA_HOST", to_base_url: ollama_base_url }),
    },
];

/// Follows Ollama's `envconfig.Host`: the scheme, host, port and path are each optional.
fn ollama_base_url(written: &str) -> String {
    let written = written.trim_matches(['"', '\'']).trim();
    let (scheme, rest, default_port) = match written.split_once("://") {
        Some(("https", rest)) => ("https", rest, 443),
        Some((scheme, rest)) => (scheme, rest, 80),
        None if written == "ollama.com" => ("https", written, 443),
        None => ("http", written, 11434),
    };
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let address = |host: &str| host.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if address(authority).is_none() && !port.contains('@') => {
            (host, port.parse::<u16>().unwrap_or(default_port))
        }
        _ => (authority, default_port),
    };
    // The same variable tells the server where to listen, and "everywhere" is no address to call.
    let host = match address(host) {
        Some(IpAddr::V4(ip)) if ip.is_unspecified() => "127.0.0.1".to_owned(),
        Some(IpAddr::V6(ip)) if ip.is_unspecified() => "[::1]".to_owned(),
        Some(IpAddr::V6(ip)) => format!("[{ip}]"),
        _ if host.is_empty() => "127.0.0.1".to_owned(),
        _ => host.to_owned(),
    };
    let root = format!("{scheme}://{host}:{port}/{path}");
    let root = root.trim_end_matches('/');
    format!("{}/v1", root.strip_suffix("/v1").unwrap_or(root))
}
