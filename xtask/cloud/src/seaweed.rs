//! A SeaweedFS server on loopback, which can be killed and started again.

use std::fs::File;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::Result;

pub(crate) const BUCKET: &str = "saves";
pub(crate) const KEY_ID: &str = "key-id-of-the-trials";
pub(crate) const SECRET: &str = "secret-of-the-trials";

const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Seaweed {
    /// That of its S3 service.
    pub(crate) port: u16,
    master_port: u16,
    folder: PathBuf,
    arguments: Vec<String>,
    process: Option<Child>,
}

pub(crate) fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// A program that has the server's keys and address, and none of the user's own.
pub(crate) fn client(program: &Path, port: u16) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("AWS_")) {
        command.env_remove(name);
    }
    command.envs([("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", SECRET)]);
    command.envs([
        ("AWS_ALLOW_HTTP", "true"),
        ("NO_PROXY", "127.0.0.1"),
        ("no_proxy", "127.0.0.1"),
    ]);
    command.env("AWS_ENDPOINT", format!("http://127.0.0.1:{port}"));
    command
}

impl Seaweed {
    pub(crate) fn start(folder: &Path) -> Result<Self> {
        // They are held together, so that no two are the same.
        let listeners = (0..8)
            .map(|_| TcpListener::bind("127.0.0.1:0"))
            .collect::<std::io::Result<Vec<_>>>()?;
        let ports =
            listeners.iter().map(|it| Ok(it.local_addr()?.port())).collect::<Result<Vec<_>>>()?;
        drop(listeners);
        let mut arguments = Vec::from(
            [
                "server",
                "-dir=.",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-s3",
                "-s3.port.iceberg=0",
                "-master.volumeSizeLimitMB=256",
                "-volume.max=32",
            ]
            .map(str::to_owned),
        );
        for (service, ports) in ["s3", "master", "volume", "filer"].into_iter().zip(ports.chunks(2))
        {
            arguments.push(format!("-{service}.port={}", ports[0]));
            arguments.push(format!("-{service}.port.grpc={}", ports[1]));
        }
        let folder = folder.to_owned();
        let mut server =
            Self { port: ports[0], master_port: ports[2], folder, arguments, process: None };
        server.restart()?;
        server.make_bucket(ports[3])?;
        Ok(server)
    }

    /// Kills it if it runs, starts it, and returns once it answers.
    pub(crate) fn restart(&mut self) -> Result {
        self.kill();
        let log = File::options().create(true).append(true).open(self.folder.join("weed.log"))?;
        let mut weed = client("weed".as_ref(), self.port);
        weed.args(&self.arguments).current_dir(&self.folder).stdout(Stdio::null()).stderr(log);
        let process = self.process.insert(weed.spawn()?);
        let deadline = Instant::now() + PATIENCE;
        while !answers(self.port) {
            if process.try_wait()?.is_some() || Instant::now() > deadline {
                let log = std::fs::read_to_string(self.folder.join("weed.log"))?;
                return Err(format!("SeaweedFS has not started:\n{log}").into());
            }
            thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }

    fn make_bucket(&self, master_grpc_port: u16) -> Result {
        let mut shell = Command::new("weed");
        shell
            .args(["shell", &format!("-master=127.0.0.1:{}.{master_grpc_port}", self.master_port)]);
        shell
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut shell = shell.spawn()?;
        if let Some(mut input) = shell.stdin.take() {
            writeln!(input, "s3.bucket.create -name {BUCKET}")?;
        }
        crate::require(shell.wait()?.success(), "`weed shell` has not made the bucket")
    }

    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            // Both fail only if it has ended already.
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

impl Drop for Seaweed {
    fn drop(&mut self) {
        self.kill();
    }
}

fn answers(port: u16) -> bool {
    let ask = || {
        let mut stream = TcpStream::connect(("127.0.0.1", port))?;
        stream.set_read_timeout(Some(Duration::from_secs(2)))?;
        stream.write_all(b"GET /status HTTP/1.0\r\n\r\n")?;
        stream.read_exact(&mut [0; 4])
    };
    ask().is_ok()
}
