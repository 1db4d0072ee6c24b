//! Trials against a real S3 server on loopback. `cargo xtask cloud` builds this with the feature for that.
//!
//! A client takes its endpoint from the environment, so each trial is a process of its own.

mod command;
mod network;
mod players;
mod proxy;
mod seaweed;

use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

use futures_lite::future::block_on;
use pulse_cloud::BucketStorage;
use pulse_store::check_storage;
use seaweed::{Seaweed, free_port};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args().skip(1));
    let result = match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["all", parent, pulse] => all(parent.as_ref(), pulse.as_ref()),
        ["conformance"] => conformance(),
        ["network", proxy_port, server_port] => network::run(proxy_port, server_port),
        ["serve-players", seed] => players::serve(seed),
        ["read-players"] => players::print_all(),
        _ => Err("run this through `cargo xtask cloud`".into()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn all(parent: &Path, pulse: &Path) -> Result {
    let folder = tempfile::tempdir_in(parent)?;
    let mut server = Seaweed::start(folder.path())?;
    succeed(trial(server.port)?.arg("conformance"))?;
    let proxy_port = free_port()?;
    let mut network = trial(proxy_port)?;
    network.arg("network").args([proxy_port, server.port].map(|port| port.to_string()));
    succeed(network.env("AWS_TIMEOUT", "2s"))?;
    command::run(pulse, folder.path(), server.port)?;
    players::run(&mut server)?;
    println!("Every trial has passed.");
    Ok(())
}

fn conformance() -> Result {
    block_on(check_storage(&bucket("conformance")?))?;
    println!("The bucket passes the conformance suite.");
    Ok(())
}

fn bucket(prefix: &str) -> Result<BucketStorage> {
    Ok(BucketStorage::from_env(&format!("s3://{}/{prefix}", seaweed::BUCKET))?)
}

/// This program again, as a client of the server on this port.
fn trial(port: u16) -> Result<Command> {
    Ok(seaweed::client(&env::current_exe()?, port))
}

fn succeed(command: &mut Command) -> Result {
    require(command.status()?.success(), "a trial has failed")
}

fn require(holds: bool, complaint: impl Into<String>) -> Result {
    if holds { Ok(()) } else { Err(complaint.into().into()) }
}
