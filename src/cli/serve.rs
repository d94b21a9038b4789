use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use phonara::dataset::Progress;
use phonara::web::{Options, Server};
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;

use super::{Failure, Outcome, Terminal};

/// Not a flag, since other users of a machine can read a command's arguments.
const TOKEN_VARIABLE: &str = "PHONARA_TOKEN";

#[derive(clap::Args)]
pub struct Args {
    /// Screen each participant with this model.phonara
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// Keep the takes in this folder, with a manifest to study [default: no audio is kept]
    #[arg(long, value_name = "DIR")]
    collect: Option<PathBuf>,
    /// The tasks: three-task, picture, voice or a TOML file [default: the model's, or voice]
    #[arg(long, value_name = "NAME|FILE")]
    protocol: Option<String>,
    /// The picture to show for the tasks that ask about one
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// The share of patients among those screened, such as 0.02; it turns the score into a risk
    #[arg(long, value_name = "P", requires = "model")]
    prevalence: Option<f64>,
    /// 0 takes any free port
    #[arg(long, value_name = "N", default_value_t = 8765)]
    port: u16,
    /// The address to listen on; 0.0.0.0 serves other devices, with TLS and an access token
    #[arg(
        long,
        value_name = "ADDRESS",
        default_value = "127.0.0.1",
        help_heading = "Other devices"
    )]
    host: IpAddr,
    /// Use TLS and an access token on loopback too; PHONARA_TOKEN sets the token
    #[arg(long, help_heading = "Other devices")]
    secure: bool,
    /// The certificate chain, in PEM [default: a self-signed one]
    #[arg(long, value_name = "FILE", requires = "key", help_heading = "Other devices")]
    cert: Option<PathBuf>,
    /// The certificate's key, in PEM
    #[arg(long, value_name = "FILE", requires = "cert", help_heading = "Other devices")]
    key: Option<PathBuf>,
    /// A host name by which this machine is reached
    #[arg(long = "name", value_name = "HOST", help_heading = "Other devices")]
    names: Vec<String>,
}

impl Args {
    pub fn run(self, threads: Option<usize>, terminal: &Terminal) -> Result<Outcome, Failure> {
        let options = Options {
            model: self.model,
            collect: self.collect,
            protocol: self.protocol,
            picture: self.picture,
            prevalence: self.prevalence,
            address: SocketAddr::new(self.host, self.port),
            secure: self.secure,
            certificate: self.cert.zip(self.key).map(Into::into),
            token: std::env::var(TOKEN_VARIABLE).ok(),
            names: self.names,
            threads,
        };
        let server = Server::bind(&options)?;
        terminal.print(&format!("Open {}\n", server.links.join("\n  or ")))?;
        let code = server
            .links
            .first()
            .filter(|_| server.is_secure())
            .and_then(|link| QrCode::new(link).ok());
        if let Some(code) = code {
            // Light modules are the ones drawn, as most terminals are dark.
            let mut drawing = code.render::<Dense1x2>();
            terminal.print(
                &(drawing.dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build() + "\n"),
            )?;
            terminal.note("Whoever has this address can use the page.");
            if options.certificate.is_none() {
                terminal.note("The certificate is self-signed, so a browser warns of it; --cert and --key give your own.");
            }
        }
        terminal.note(&match server.manifest() {
            Some(manifest) => format!("Takes are kept, and listed in {}.", manifest.display()),
            None => "No audio is kept; --collect DIR keeps it.".into(),
        });
        terminal.note("Ctrl-C stops the server.");
        server.run()?;
        Ok(Outcome::Done)
    }
}
