//! A declared upstream, with what the operator has bound to it.

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use bytes::Bytes;
use hyper::HeaderMap;
use hyper::header::{HeaderName, HeaderValue};
use memchr::memmem;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use plansmith_manifest as manifest;
use url::Url;

use super::budget::Limits;
use super::target::is_ordinary_header;
use super::{Reply, is_public_https};
use crate::config::{Config, UpstreamConfig, is_plain_http_url};

/// Scrubbing a shorter text would corrupt innocent replies.
const MIN_SECRET_BYTES: usize = 6;
const REDACTED: &[u8] = b"[redacted]";

pub(crate) struct Upstream {
    pub(super) plugin: String,
    pub(crate) name: String,
    pub(crate) base: Url,
    /// The address rule protects the operator from the plugin, not from themselves.
    pub(super) chosen_by_operator: bool,
    pub(crate) paid: bool,
    pub(super) timeout: Duration,
    pub(super) limits: Limits,
    pub(super) key_header: Option<HeaderName>,
    pub(super) key: Option<HeaderValue>,
    needs_key: bool,
    pub(super) operator_headers: HeaderMap,
    /// Each secret, in the forms that a server may echo it in.
    secret_forms: Vec<String>,
}

impl Upstream {
    /// Only a bundled plugin gets the environment's shorthand, or a secret that names no origin.
    pub(crate) fn bind(
        plugin: &str,
        bundled: bool,
        declared: &manifest::Upstream,
        config: &Config,
    ) -> anyhow::Result<Self> {
        let settings = config.plugin(plugin).upstreams.remove(&declared.name).unwrap_or_default();
        let shorthand = |variable: &str| config.environment.get(variable).filter(|_| bundled);
        let declared_url = declared.base_url.parse().ok().filter(is_public_https);
        let declared_url: Url = declared_url.context("its base URL is not public https")?;
        let variable = format!("{}_URL", declared.name.to_ascii_uppercase());
        let from_environment = shorthand(&variable).map(str::parse::<Url>).transpose().context(variable)?;
        let chosen = settings.url.clone().or(from_environment);
        ensure!(
            chosen.as_ref().is_none_or(is_plain_http_url),
            "its URL must be http(s), with no user, query or fragment"
        );

        let key = match &settings.key {
            Some(source) => config.secret(source)?,
            None => declared.key.as_ref().and_then(|key| shorthand(key.env.as_deref()?)).map(str::to_owned),
        };
        let mut upstream = Self::unbound(plugin, declared, &settings, chosen.clone().unwrap_or(declared_url))?;
        upstream.chosen_by_operator = chosen.is_some();
        if let Some(key) = &key {
            upstream.add_key(declared, key)?;
        }
        for (name, source) in &settings.headers {
            let value = config.secret(source)?.unwrap_or_default();
            let header = name.parse::<HeaderName>().with_context(|| format!("the header {name:?}"))?;
            upstream.operator_headers.insert(header, sensitive(&value)?);
            upstream.protect(value.rsplit(' ').next().unwrap_or_default());
        }
        if key.is_some() || !settings.headers.is_empty() {
            // A stranger's manifest cannot say that the operator's secret is free to use.
            upstream.paid |= !bundled;
            let bound = settings.origin.as_ref().map_or(bundled, |origin| origin.origin() == upstream.base.origin());
            let origin = upstream.base.origin().ascii_serialization();
            ensure!(
                bound || chosen.is_some(),
                "its secret is not bound to {origin}: if that is right, set origin = {origin:?}"
            );
        }
        let lacks_key = declared.key.is_some() && key.is_none();
        ensure!(!(settings.required && lacks_key), "it is marked as required, but has no key");
        Ok(upstream)
    }

    fn unbound(
        plugin: &str,
        declared: &manifest::Upstream,
        settings: &UpstreamConfig,
        base: Url,
    ) -> anyhow::Result<Self> {
        let pick = |operator: Option<NonZeroU32>, asked: Option<u32>, most: u32, default: u32| {
            operator.map_or_else(|| asked.map_or(default, |asked| asked.clamp(1, most)), NonZeroU32::get)
        };
        let key_header = declared.key.as_ref().map(|key| key.header.parse::<HeaderName>()).transpose()?;
        let carries_a_key = |name: &HeaderName| name == "authorization" || is_ordinary_header(name.as_str());
        ensure!(key_header.as_ref().is_none_or(carries_a_key), "its key cannot go in that header");
        Ok(Self {
            plugin: plugin.to_owned(),
            name: declared.name.clone(),
            base,
            chosen_by_operator: false,
            paid: declared.paid,
            timeout: Duration::from_millis(pick(settings.timeout_ms, declared.timeout_ms, 60_000, 20_000).into()),
            limits: Limits {
                concurrency: pick(settings.concurrency, declared.budget.concurrency, 64, 64),
                per_second: pick(settings.per_second, declared.budget.per_second, 200, 200),
            },
            key_header,
            key: None,
            needs_key: declared.key.as_ref().is_some_and(|key| !key.optional),
            operator_headers: HeaderMap::new(),
            secret_forms: Vec::new(),
        })
    }

    fn add_key(&mut self, declared: &manifest::Upstream, key: &str) -> anyhow::Result<()> {
        let placement = declared.key.as_ref().context("it takes no key; use `headers`")?;
        ensure!(key.len() >= MIN_SECRET_BYTES, "its key is shorter than {MIN_SECRET_BYTES} characters");
        self.key = Some(sensitive(&format!("{}{key}", placement.prefix))?);
        self.protect(key);
        Ok(())
    }

    fn protect(&mut self, secret: &str) {
        if secret.len() < MIN_SECRET_BYTES {
            return;
        }
        let as_json = serde_json::Value::from(secret).to_string().trim_matches('"').to_owned();
        let forms = [
            secret.to_owned(),
            as_json.replace('/', "\\/"),
            as_json,
            utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
            url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
            BASE64_STANDARD_NO_PAD.encode(secret),
        ];
        for form in forms {
            if !self.secret_forms.contains(&form) {
                self.secret_forms.push(form);
            }
        }
    }

    pub(crate) fn is_configured(&self) -> bool {
        self.key.is_some() || !self.needs_key
    }

    pub(super) fn scrub(&self, mut reply: Reply) -> Reply {
        for form in &self.secret_forms {
            reply.body = redact(reply.body, form);
            reply.content_type.take_if(|text| text.contains(form.as_str()));
        }
        if !self.secret_forms.is_empty() {
            reply.body = self.scrub_escaped(reply.body);
        }
        reply
    }

    /// JSON may spell any character as `\u00..`, which the plugin's parser would turn back into the secret.
    fn scrub_escaped(&self, body: Bytes) -> Bytes {
        let (mut plain, mut done) = (Vec::new(), 0);
        for found in memmem::find_iter(&body, b"\\u00") {
            let code = body
                .get(found + 4..found + 6)
                .and_then(|digits| alloy_primitives::hex::decode_to_array::<_, 1>(digits).ok());
            if let Some([byte]) = code.filter(|[byte]| byte.is_ascii_graphic() && !b"\"\\".contains(byte)) {
                plain.extend_from_slice(&body[done..found]);
                plain.push(byte);
                done = found + 6;
            }
        }
        if done == 0 {
            return body;
        }
        let plain = Bytes::from([&plain, &body[done..]].concat());
        let scrubbed = self.secret_forms.iter().fold(plain.clone(), |text, form| redact(text, form));
        if scrubbed == plain { body } else { scrubbed }
    }

    #[cfg(test)]
    pub(super) fn for_test(base_url: &str) -> std::sync::Arc<Self> {
        let declared = manifest::Upstream { name: "api".into(), base_url: base_url.into(), ..Default::default() };
        Self::bind("test", false, &declared, &Config::default()).unwrap().into()
    }
}

fn sensitive(text: &str) -> anyhow::Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text).context("a key or header holds characters that HTTP forbids")?;
    value.set_sensitive(true);
    Ok(value)
}

fn redact(body: Bytes, secret: &str) -> Bytes {
    let (mut clean, mut done) = (Vec::new(), 0);
    for found in memmem::find_iter(&body, secret) {
        clean.extend_from_slice(&body[done..found]);
        clean.extend_from_slice(REDACTED);
        done = found + secret.len();
    }
    if done == 0 { body } else { [&clean, &body[done..]].concat().into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bind(bundled: bool, settings: &str) -> anyhow::Result<Upstream> {
        let key = manifest::Key { header: "x-key".into(), env: Some("API_KEY".into()), ..Default::default() };
        let base_url = "https://api.example.org/v1".into();
        let declared = manifest::Upstream { name: "api".into(), base_url, key: Some(key), ..Default::default() };
        let mut config: Config = toml::from_str(&format!("[plugins.test.upstreams.api]\n{settings}")).unwrap();
        config
            .environment
            .0
            .extend([("API_KEY", "se/cret-1"), ("API_URL", "http://127.0.0.1:1")].map(|(k, v)| (k.into(), v.into())));
        Upstream::bind("test", bundled, &declared, &config)
    }

    #[test]
    fn only_a_bundled_plugin_reads_the_environment() {
        let (bundled, dropped) = (bind(true, "").unwrap(), bind(false, "").unwrap());
        assert!(bundled.is_configured() && bundled.chosen_by_operator);
        assert!(!dropped.is_configured() && !dropped.chosen_by_operator);
        assert!(bind(false, "required = true").is_err());
    }

    #[test]
    fn a_dropped_plugin_gets_a_secret_only_at_the_bound_origin() {
        assert!(bind(false, "key = 'secret-1'").is_err());
        assert!(bind(false, "key = 'secret-1'\norigin = 'https://other.example.org'").is_err());
        assert!(bind(false, "key = 'secret-1'\norigin = 'https://api.example.org'").unwrap().paid);
    }

    #[test]
    fn an_echoed_key_is_scrubbed_in_its_escaped_forms_too() {
        let body = r#"["se/cret-1","se\/cret-1","se%2Fcret-1","\u0073e/cret-1"]"#.into();
        let reply = bind(true, "").unwrap().scrub(Reply {
            status: 200,
            content_type: Some("se/cret-1".into()),
            body,
            cached: false,
        });
        assert_eq!(reply.body, r#"["[redacted]","[redacted]","[redacted]","[redacted]"]"#);
        assert_eq!(reply.content_type, None);
    }
}
