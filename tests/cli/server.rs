//! A running `phonara serve`, and requests written by hand so that they can be wrong or unfinished.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use crate::support::Scratch;

pub struct Server {
    pub process: Child,
    pub address: String,
    _output: BufReader<ChildStdout>,
}

impl Server {
    pub fn start(scratch: &Scratch, flags: &str) -> Self {
        let mut command = scratch.command(&format!("serve --port 0 --quiet {flags}"));
        let mut process =
            command.env("TMPDIR", scratch.path("")).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, mut line) =
            (BufReader::new(process.stdout.take().unwrap()), String::new());
        output.read_line(&mut line).unwrap();
        Self { address: line.split('/').nth(2).unwrap().into(), process, _output: output }
    }

    /// Sends a request's head, with a `Host` unless `headers` has one.
    pub fn begin(&self, request: &str, headers: &str, length: usize) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let host = if headers.contains("Host:") {
            String::new()
        } else {
            format!("Host: {}\r\n", self.address)
        };
        let head = format!(
            "{request} HTTP/1.1\r\n{host}{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n"
        );
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    pub fn post(&self, path: &str, body: &[u8]) -> (u16, Value) {
        let mut stream = self.begin(&format!("POST /api/{path}"), "", body.len());
        // A refusal can come before the body has been taken.
        stream.write_all(body).ok();
        answer(stream)
    }

    /// The most memory that it has held, in MiB, where the system says.
    pub fn peak_memory(&self) -> Option<usize> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).ok()?;
        Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<usize>().ok()? >> 10)
    }
}

/// The status, and any JSON. 0 where the server went away.
pub fn answer(mut stream: TcpStream) -> (u16, Value) {
    let mut text = String::new();
    stream.read_to_string(&mut text).ok();
    let status = text.split(' ').nth(1).map_or(0, |status| status.parse().unwrap());
    (
        status,
        text.split_once("\r\n\r\n")
            .and_then(|parts| serde_json::from_str(parts.1).ok())
            .unwrap_or_default(),
    )
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
