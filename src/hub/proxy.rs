//! Which proxy a request goes through.

use crate::system::variable;
use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

/// The proxy of the address's own scheme, as in Python. Otherwise any other, an HTTP proxy before a SOCKS one.
pub fn proxy_for(address: &Uri) -> Option<Proxy> {
    // Only ureq's own choice knows `no_proxy`.
    if Proxy::try_from_env()?.is_no_proxy(address) {
        return None;
    }
    let named = |scheme: &str| {
        let name = format!("{scheme}_proxy");
        Proxy::new(&variable(&name).or_else(|| variable(&name.to_uppercase()))?).ok()
    };
    let is_socks = |proxy: &Proxy| !matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
    named(address.scheme_str()?).or_else(|| ["all", "https", "http"].into_iter().filter_map(named).min_by_key(is_socks))
}
