//! Which addresses are public: the same list that the wallet applies to artifact links.

use std::net::IpAddr;
use std::sync::LazyLock;

use ipnet::IpNet;
use url::{Host, Url};

const PRIVATE_SUFFIXES: [&str; 5] = [".local", ".internal", ".localhost", ".onion", ".home.arpa"];

static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 \
     192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
     ::/96 64:ff9b::/32 100::/64 2001::/32 2001:10::/28 2001:20::/28 2001:db8::/32 2002::/16 fc00::/7 fe80::/10 \
     fec0::/10 ff00::/8"
        .split_whitespace()
        .map(|network| network.parse().expect("the list is well formed"))
        .collect()
});

pub(super) fn is_public(address: IpAddr) -> bool {
    let address = address.to_canonical();
    !NOT_PUBLIC.iter().any(|network| network.contains(&address))
}

/// What can be told without resolving the name.
pub(crate) fn is_public_https(url: &Url) -> bool {
    let public_host = match url.host() {
        Some(Host::Domain(name)) => {
            let name = name.trim_end_matches('.');
            name.contains('.') && !PRIVATE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        }
        Some(Host::Ipv4(address)) => is_public(address.into()),
        Some(Host::Ipv6(address)) => is_public(address.into()),
        None => false,
    };
    url.scheme() == "https" && crate::config::is_plain_http_url(url) && public_host
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_addresses_are_known_in_every_spelling() {
        let public = |url: &str| is_public_https(&url.parse().unwrap());
        assert!(public("https://api.example.org/v1") && public("https://1.1.1.1"));
        for host in
            ["localhost", "db.internal.", "0x7f.1", "2130706433", "[::ffff:10.0.0.1]", "[::1]", "user@example.org"]
        {
            assert!(!public(&format!("https://{host}/")), "{host}");
        }
        assert!(!public("http://api.example.org"));
    }
}
