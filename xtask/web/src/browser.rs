//! A headless Chromium, and its DevTools protocol.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use crate::Result;

/// Bevy starts slowly where graphics are drawn by the processor.
const PATIENCE: Duration = Duration::from_secs(60);

/// The last ones keep it from asking for anything but our pages.
const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-port=0",
    "--window-size=960,700",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--no-first-run",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// Dropping it kills all of its processes at once, as a crash would.
pub(crate) struct Browser {
    process: Process,
    socket: WebSocket<TcpStream>,
    calls: u64,
    /// The answers and events that have come, and that nobody has taken yet.
    inbox: Vec<Value>,
}

struct Process(Child);

impl Browser {
    pub(crate) fn launch(chromium: &Path, profile: &Path) -> Result<Self> {
        let port_file = profile.join("DevToolsActivePort");
        if port_file.exists() {
            fs::remove_file(&port_file)?;
        }
        let mut command = Command::new(chromium);
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.display()));
        #[cfg(unix)]
        {
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
            // Chromium does not start as root with its sandbox on.
            command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        }
        let process = Process(
            command.arg("about:blank").stdout(Stdio::null()).stderr(Stdio::null()).spawn()?,
        );

        let text = wait_for_file(&port_file, |bytes| {
            String::from_utf8(bytes).ok().filter(|text| text.contains("/devtools/"))
        })?;
        let (port, path) = text.split_once('\n').ok_or("Chromium has not told its port")?;
        let stream = TcpStream::connect(("127.0.0.1", port.parse()?))?;
        let address = format!("ws://127.0.0.1:{port}{}", path.trim());
        let (socket, _) =
            tungstenite::client(address, stream).map_err(|error| error.to_string())?;
        socket.get_ref().set_read_timeout(Some(Duration::from_millis(10)))?;
        Ok(Self { process, socket, calls: 0, inbox: Vec::new() })
    }

    /// Calls a method of the browser itself, or of a tab's session.
    pub(crate) fn call(
        &mut self,
        session: Option<&str>,
        method: &str,
        params: Value,
    ) -> Result<Value> {
        self.calls += 1;
        let id = self.calls;
        let mut call = json!({ "id": id, "method": method, "params": params });
        if let Some(session) = session {
            call["sessionId"] = session.into();
        }
        self.socket.send(Message::text(call.to_string()))?;
        let mut answer = self.wait_for(method, |message| message["id"] == id)?;
        match answer.get("error") {
            Some(error) => Err(format!("{method} has failed: {error}").into()),
            None => Ok(answer["result"].take()),
        }
    }

    /// Takes the first message that fits.
    pub(crate) fn wait_for(&mut self, what: &str, fits: impl Fn(&Value) -> bool) -> Result<Value> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(place) = self.inbox.iter().position(&fits) {
                return Ok(self.inbox.remove(place));
            }
            let lines = || Vec::from_iter(self.inbox.iter().filter_map(logged_line));
            if let Some(panic) = lines().iter().find(|line| line.contains("panicked at")) {
                return Err(panic.clone().into());
            }
            if Instant::now() > deadline {
                return Err(format!("{what} has not come; the console has {:#?}", lines()).into());
            }
            self.receive()?;
        }
    }

    /// Returns whether a message had come.
    fn receive(&mut self) -> Result<bool> {
        use io::ErrorKind::{TimedOut, WouldBlock};
        match self.socket.read() {
            Ok(message) => self.inbox.push(serde_json::from_str(message.to_text()?)?),
            Err(tungstenite::Error::Io(error)) if matches!(error.kind(), TimedOut | WouldBlock) => {
                return Ok(false);
            }
            Err(error) => return Err(error.into()),
        }
        Ok(true)
    }

    /// Kills it, and gives the lines that its pages had logged and that nobody has waited for.
    pub(crate) fn kill(mut self) -> Vec<String> {
        self.process.kill();
        while self.receive().unwrap_or(false) {}
        self.inbox.iter().filter_map(logged_line).collect()
    }
}

/// The text of a message, if it is a line of a page's console.
pub(crate) fn logged_line(message: &Value) -> Option<String> {
    if message["method"] != "Runtime.consoleAPICalled" {
        return None;
    }
    Some(message["params"]["args"][0]["value"].as_str()?.to_owned())
}

/// Waits until there is a file of which `read` can make something.
pub(crate) fn wait_for_file<T>(path: &Path, read: impl Fn(Vec<u8>) -> Option<T>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(content) = fs::read(path).ok().and_then(&read) {
            return Ok(content);
        }
        thread::sleep(Duration::from_millis(20));
    }
    Err(format!("Chromium has not written {}", path.display()).into())
}

impl Process {
    /// All of these calls fail only for a process that has ended.
    fn kill(&mut self) {
        if self.0.try_wait().is_ok_and(|status| status.is_some()) {
            return;
        }
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
