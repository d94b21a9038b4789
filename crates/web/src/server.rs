//! The socket, its certificate and token, and the loop that answers.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::middleware::from_fn_with_state;
use axum_server::Handle;
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use phonara_workers::Workers;
use tokio::runtime::Runtime;

use crate::access::{Access, guard};
use crate::api::Service;
use crate::collection::Collection;
use crate::intake::Intake;
use crate::problem::Problem;
use crate::session::Session;
use crate::{Options, ServeError, api, page};

const SHORTEST_TOKEN: usize = 16;
/// After Ctrl-C, requests that are under way get this long.
const GRACE: Duration = Duration::from_secs(10);

/// A server that has its port, and is not yet answering.
pub struct Server {
    runtime: Runtime,
    listener: TcpListener,
    tls: Option<RustlsConfig>,
    access: Access,
    service: Service,
    /// The page's addresses, likeliest first. Any access token is after the `#`, which a browser never sends.
    pub links: Vec<String>,
}

impl Server {
    /// Reads all that the options name, and takes the port.
    pub fn bind(options: &Options) -> Result<Self, ServeError> {
        let is_loopback = options.address.ip().is_loopback();
        let is_secure = options.secure
            || !is_loopback
            || options.certificate.is_some()
            || options.token.is_some()
            || !options.names.is_empty();
        let token = is_secure.then(|| token(options)).transpose()?;
        let access = Access { token, is_loopback, names: options.names.clone() };
        let session = Arc::new(Session::new(options)?);
        let workers = Workers::new(options.threads).map_err(ServeError::system("start threads"))?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(ServeError::system("start threads"))?;

        let addresses = addresses(options.address.ip());
        let tls = is_secure.then(|| runtime.block_on(tls(options, &addresses))).transpose()?;
        let listen = || {
            let listener = TcpListener::bind(options.address)?;
            listener.set_nonblocking(true)?;
            Ok::<_, std::io::Error>((listener.local_addr()?.port(), listener))
        };
        let action = format!("listen on {} (`port=` picks another port)", options.address);
        let (port, listener) = listen().map_err(ServeError::system(action))?;
        let named = options.names.iter().map(|name| format!("{name}:{port}"));
        let hosts =
            named.chain(addresses.into_iter().map(|ip| SocketAddr::new(ip, port).to_string()));
        let fragment = access.token.as_ref().map_or(String::new(), |token| format!("#{token}"));
        let links = hosts.map(|host| format!("{}://{host}/{fragment}", access.scheme())).collect();
        let service = Service { session, intake: Intake::new(workers).into() };
        Ok(Self { runtime, listener, tls, access, service, links })
    }

    /// Whether it has TLS and an access token.
    pub fn is_secure(&self) -> bool {
        self.tls.is_some()
    }

    /// The manifest of the takes that it collects.
    pub fn manifest(&self) -> Option<PathBuf> {
        self.service.session.collection.as_ref().map(Collection::manifest)
    }

    /// Answers requests until Ctrl-C.
    pub fn run(self) -> Result<(), ServeError> {
        let routes = page::routes()
            .merge(api::routes(self.service))
            .fallback(async || Problem::not_found("there is nothing at this address"))
            .layer(from_fn_with_state(Arc::new(self.access), guard))
            .into_make_service();
        let serve = async {
            let handle = Handle::new();
            let server = axum_server::from_tcp(self.listener)?.handle(handle.clone());
            tokio::spawn(async move {
                if tokio::signal::ctrl_c().await.is_ok() {
                    handle.graceful_shutdown(Some(GRACE));
                }
            });
            match self.tls {
                Some(tls) => {
                    let acceptor = RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor);
                    server.acceptor(acceptor).serve(routes).await
                }
                None => server.acceptor(NoDelayAcceptor).serve(routes).await,
            }
        };
        self.runtime.block_on(serve).map_err(ServeError::system("serve"))
    }
}

fn token(options: &Options) -> Result<String, ServeError> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    match &options.token {
        Some(token) if token.len() >= SHORTEST_TOKEN && token.chars().all(is_plain) => {
            Ok(token.clone())
        }
        Some(_) => Err(ServeError::usage(format!(
            "an access token needs {SHORTEST_TOKEN} or more letters, digits, - or _"
        ))),
        None => {
            let mut bytes = [0; 18];
            getrandom::fill(&mut bytes)
                .map_err(|error| error.to_string())
                .map_err(ServeError::system("make an access token"))?;
            Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
        }
    }
}

/// Those at which a socket bound to this one is reached, with loopback last.
fn addresses(bound: IpAddr) -> Vec<IpAddr> {
    if !bound.is_unspecified() {
        return vec![bound];
    }
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let reachable = interfaces.iter().filter(|link| !link.is_link_local()).map(|link| link.ip());
    let mut all = Vec::from_iter(reachable.filter(|ip| ip.is_ipv4() == bound.is_ipv4()));
    all.sort_by_key(IpAddr::is_loopback);
    all
}

async fn tls(options: &Options, addresses: &[IpAddr]) -> Result<RustlsConfig, ServeError> {
    if let Some([chain, key]) = &options.certificate {
        let action =
            format!("use {} and {} as a certificate and its key", chain.display(), key.display());
        return RustlsConfig::from_pem_file(chain, key).await.map_err(ServeError::system(action));
    }
    let mut names = options.names.clone();
    names.extend(addresses.iter().map(IpAddr::to_string).chain(["localhost".into()]));
    let made = rcgen::generate_simple_self_signed(names)
        .map_err(ServeError::system("make a certificate"))?;
    let config =
        RustlsConfig::from_der(vec![made.cert.der().to_vec()], made.signing_key.serialize_der());
    config.await.map_err(ServeError::system("make a certificate"))
}
