//! The page and [`answer`] over HTTP, for a browser on the same machine.

use std::{
    borrow::Cow,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    thread,
    time::Duration,
};

use crate::{PAGE, answer};

/// The connections served at once. A browser opens up to six.
const THREADS: usize = 24;
/// The most bytes in a request's line and headers, which is ample for the longest address.
const HEAD: u64 = 1 << 16;
/// An idle connection is closed after this long, to free its thread.
const PATIENCE: Duration = Duration::from_secs(5);
/// The page loads nothing from elsewhere, runs no script but its own, and is framed by no other.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'";

/// Serves the playground for ever. A page whose address holds no settings opens with `opening`.
///
/// It answers only requests addressed to the listener's own host, and touches no file.
///
/// # Errors
/// If the listener has no address.
pub fn serve(listener: &TcpListener, opening: &str) -> io::Result<()> {
    let host = listener.local_addr()?.to_string();
    let opening = serde_json::to_string(opening)?;
    let engine = include_str!("../page/engine-server.js").replace("\"OPENING\"", &opening);
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                for stream in listener.incoming().flatten() {
                    // A connection that breaks or idles concerns no other.
                    let _ = converse(&stream, &host, &engine);
                }
            });
        }
    });
    Ok(())
}

/// Answers one connection's requests until one is refused.
fn converse(mut stream: &TcpStream, host: &str, engine: &str) -> io::Result<()> {
    // Without this, the end of a reply waits some 40 ms for an acknowledgement.
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut reader = BufReader::new(stream);
    while !reader.fill_buf()?.is_empty() {
        let (mut head, mut limited) = (Vec::new(), reader.by_ref().take(HEAD));
        while limited.read_until(b'\n', &mut head)? > "\r\n".len() {}
        let reply = respond(&head, host, engine);
        let (status, connection, (media, body)) = match reply {
            Ok(content) => ("200 OK", "keep-alive", content),
            Err(status) => (status, "close", ("text/plain", status.as_bytes().into())),
        };
        let head = format!(
            "HTTP/1.1 {status}\r\nConnection: {connection}\r\nContent-Type: {media}\r\n\
             Content-Length: {}\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\
             Content-Security-Policy: {POLICY}\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.as_bytes(), &body].concat())?;
        if connection == "close" {
            break;
        }
    }
    Ok(())
}

/// The media type and the body of the reply, or the status that refuses the request.
fn respond<'a>(
    head: &[u8],
    host: &str,
    engine: &'a str,
) -> Result<(&'static str, Cow<'a, [u8]>), &'static str> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    if !request.parse(head).is_ok_and(|status| status.is_complete()) {
        return Err("400 Bad Request");
    }
    let header = |name: &str| {
        request
            .headers
            .iter()
            .find(|header| header.name.eq_ignore_ascii_case(name))
            .map(|h| h.value)
    };
    let target = request.path.unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    // Another site may link to the page, but neither reach it by a name of its own nor set it to work.
    let is_foreign = matches!(header("Sec-Fetch-Site"), Some(b"cross-site" | b"same-site"));
    if header("Host") != Some(host.as_bytes()) || (is_foreign && path == "/answer") {
        return Err("403 Forbidden");
    }
    if request.method != Some("GET") {
        return Err("405 Method Not Allowed");
    }
    let name = match path {
        "/answer" => return Ok(("application/octet-stream", answer(query).into())),
        "/" => "index.html",
        _ => path.trim_start_matches('/'),
    };
    let mut files = PAGE.into_iter().chain([("engine.js", engine)]);
    let (_, text) = files.find(|(file, _)| *file == name).ok_or("404 Not Found")?;
    let media = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "text/javascript; charset=utf-8",
    };
    Ok((media, text.as_bytes().into()))
}
