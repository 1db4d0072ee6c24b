//! A proxy on loopback that counts the requests to the server, and spoils some.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::seaweed::{KEY_ID, SECRET};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// The request is carried out, and the answer says that the server has failed.
    LandedWithError,
    /// The request is carried out, and the connection is closed.
    AnswerLost,
    /// The answer stops one byte early.
    CutShort,
    /// Nothing happens for longer than the client waits.
    Silence,
    Throttled,
    /// The refusal quotes the credentials, as S3's does.
    Expired,
}

/// Gets the first line of a request.
type Decide = Box<dyn FnMut(&str) -> Option<Fault> + Send>;

#[derive(Default)]
pub(crate) struct Traffic {
    /// The first line of each.
    pub(crate) requests: Vec<String>,
    /// With the headers.
    pub(crate) bytes_up: usize,
    pub(crate) bytes_down: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Proxy {
    decide: Arc<Mutex<Option<Decide>>>,
    traffic: Arc<Mutex<Traffic>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Proxy {
    pub(crate) fn start(port: u16, server_port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind(("127.0.0.1", port))?;
        let proxy = Self::default();
        let serving = proxy.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let proxy = serving.clone();
                // A client that gives up is part of the trial.
                thread::spawn(move || _ = proxy.pass_on(client, server_port));
            }
        });
        Ok(proxy)
    }

    pub(crate) fn decide(&self, decide: impl FnMut(&str) -> Option<Fault> + Send + 'static) {
        *lock(&self.decide) = Some(Box::new(decide));
    }

    pub(crate) fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut lock(&self.traffic))
    }

    /// Each connection carries one request, so its answer ends where the connection does.
    fn pass_on(&self, mut client: TcpStream, server_port: u16) -> io::Result<()> {
        let (first_line, request) = read_request(&client)?;
        let fault = lock(&self.decide).as_mut().and_then(|decide| decide(&first_line));
        let forward = || {
            let mut server = TcpStream::connect(("127.0.0.1", server_port))?;
            server.write_all(&request)?;
            let mut answer = Vec::new();
            server.read_to_end(&mut answer).map(|_| answer)
        };
        let answer = match fault {
            None => forward()?,
            Some(Fault::LandedWithError) => forward().map(|_| refusal(500, "InternalError"))?,
            Some(Fault::AnswerLost) => forward().map(|_| Vec::new())?,
            Some(Fault::CutShort) => {
                forward()?.split_last().map(|(_, rest)| rest.to_vec()).unwrap_or_default()
            }
            Some(Fault::Silence) => {
                thread::sleep(Duration::from_secs(3));
                Vec::new()
            }
            Some(Fault::Throttled) => refusal(503, "SlowDown"),
            Some(Fault::Expired) => refusal(400, "ExpiredToken"),
        };
        let mut traffic = lock(&self.traffic);
        traffic.requests.push(first_line);
        traffic.bytes_up += request.len();
        traffic.bytes_down += answer.len();
        drop(traffic);
        client.write_all(&answer)
    }
}

fn read_request(client: &TcpStream) -> io::Result<(String, Vec<u8>)> {
    let mut reader = BufReader::new(client);
    let mut lines = Vec::new();
    for line in (&mut reader).lines() {
        match line? {
            line if line.is_empty() => break,
            line => lines.push(line),
        }
    }
    let length = lines.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut request = format!("{}\r\nconnection: close\r\n\r\n", lines.join("\r\n")).into_bytes();
    reader.take(length.unwrap_or(0)).read_to_end(&mut request)?;
    Ok((lines.into_iter().next().ok_or(io::ErrorKind::UnexpectedEof)?, request))
}

fn refusal(status: u16, code: &str) -> Vec<u8> {
    let body =
        format!("<Error><Code>{code}</Code><Key>{KEY_ID}</Key><Token>{SECRET}</Token></Error>");
    let head =
        format!("HTTP/1.1 {status} No\r\nconnection: close\r\ncontent-length: {}", body.len());
    format!("{head}\r\n\r\n{body}").into_bytes()
}
