//! Who may be answered.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use crate::problem::Problem;

/// On every answer. The browser itself then keeps the page from asking anything of another site.
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; \
         media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("permissions-policy", "microphone=(self), camera=()"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub(crate) struct Access {
    /// There is one exactly where there is TLS.
    pub token: Option<String>,
    pub is_loopback: bool,
    pub names: Vec<String>,
}

impl Access {
    pub fn scheme(&self) -> &'static str {
        if self.token.is_some() { "https" } else { "http" }
    }

    /// Another site can point a name of its own at this machine, but it cannot be one of its addresses. Any port
    /// will do, since a tunnel changes it.
    fn knows(&self, host: &Authority) -> bool {
        match host.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || !self.is_loopback,
            Err(_) => {
                let mut names = self.names.iter().map(String::as_str).chain(["localhost"]);
                names.any(|name| name.eq_ignore_ascii_case(host.host()))
            }
        }
    }

    fn admit(&self, request: &Request) -> Result<(), Problem> {
        let text = |name: &str| {
            request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
        };
        let host = request.uri().authority().cloned().or_else(|| text("host")?.parse().ok());
        let Some(host) = host.filter(|host| self.knows(host)) else {
            let problem = "this server does not answer to that host name; --name adds one";
            return Err(Problem::forbidden(problem));
        };
        let is_api = request.uri().path().starts_with("/api/");
        let own_origin = format!("{}://{host}", self.scheme());
        let is_foreign = text("origin").is_some_and(|from| !from.eq_ignore_ascii_case(&own_origin));
        let is_cross_site = !matches!(text("sec-fetch-site"), None | Some("same-origin" | "none"));
        if is_foreign || is_api && is_cross_site {
            return Err(Problem::forbidden("requests from other sites are refused"));
        }
        let given = text("authorization").and_then(|value| value.strip_prefix("Bearer "));
        let is_given = |token: &String| {
            bool::from(token.as_bytes().ct_eq(given.unwrap_or_default().as_bytes()))
        };
        if is_api && !self.token.as_ref().is_none_or(is_given) {
            let problem = "the access token is missing or wrong; open the address or the QR code that the server printed";
            return Err(Problem::new(StatusCode::UNAUTHORIZED, problem));
        }
        Ok(())
    }
}

pub(crate) async fn guard(
    State(access): State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match access.admit(&request) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
