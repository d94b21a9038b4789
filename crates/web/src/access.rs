//! Who may be answered.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode};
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
            return Err(Problem::new(
                StatusCode::FORBIDDEN,
                "this server does not answer to that host name; --name adds one",
            ));
        };
        let is_api = request.uri().path().starts_with("/api/");
        let is_foreign = text("origin").is_some_and(|origin| {
            !origin.eq_ignore_ascii_case(&format!("{}://{host}", self.scheme()))
        }) || is_api
            && text("sec-fetch-site").is_some_and(|site| !["same-origin", "none"].contains(&site));
        if is_foreign {
            return Err(Problem::new(
                StatusCode::FORBIDDEN,
                "requests from other sites are refused",
            ));
        }
        let given = text("authorization")
            .and_then(|value| value.strip_prefix("Bearer "))
            .unwrap_or_default();
        match self.token.as_ref().filter(|_| is_api) {
            Some(token) if !bool::from(token.as_bytes().ct_eq(given.as_bytes())) => {
                Err(Problem::new(
                    StatusCode::UNAUTHORIZED,
                    "the access token is missing or wrong; open the address or the QR code that the server printed",
                ))
            }
            _ => Ok(()),
        }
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
        response
            .headers_mut()
            .insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}
