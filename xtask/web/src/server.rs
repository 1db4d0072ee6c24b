//! Serves the files of a folder on loopback.

use std::fs::File;
use std::path::{Component, Path};
use std::thread::{self, JoinHandle};

use tiny_http::{Header, Request, Response, Server};

use crate::Result;

/// Gives the origin. With port 0 the system chooses one.
pub(crate) fn start(site: &Path, port: u16) -> Result<(String, JoinHandle<()>)> {
    let server = Server::http(("127.0.0.1", port))
        .map_err(|error| format!("could not listen on port {port}: {error}"))?;
    let origin = format!("http://{}", server.server_addr());
    let site = site.to_owned();
    let serving = thread::spawn(move || {
        for request in server.incoming_requests() {
            // A browser that is closed in the middle of a download is no fault of the server.
            let _ = answer(&site, request);
        }
    });
    Ok((origin, serving))
}

fn answer(site: &Path, request: Request) -> std::io::Result<()> {
    let wanted = Path::new(request.url().trim_start_matches('/'));
    let is_inside = wanted.components().all(|part| matches!(part, Component::Normal(_)));
    let mut path = site.join(wanted);
    if path.is_dir() {
        path.push("index.html");
    }
    let Some(Ok(file)) = is_inside.then(|| File::open(&path)) else {
        return request.respond(Response::from_string("Not found").with_status_code(404));
    };
    let media_type = match path.extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html",
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    };
    let header = Header::from_bytes("Content-Type", media_type).expect("it is plain text");
    request.respond(Response::from_file(file).with_header(header))
}
