//! Who gets an answer from the server.

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    thread,
};

#[test]
fn only_requests_for_the_page_at_its_own_host_are_answered() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    thread::spawn(move || gd_explore::serve(&listener, ""));
    let own = format!("Host: {host}\r\n");
    for (line, headers, status, content) in [
        ("GET /", own.clone(), "200", "<h1>"),
        ("GET /answer?problem=sine", own.clone(), "200", "-1.110451"),
        ("GET /", format!("{own}Sec-Fetch-Site: cross-site\r\n"), "200", "<h1>"),
        ("GET /answer", format!("{own}Sec-Fetch-Site: cross-site\r\n"), "403", ""),
        ("GET /", format!("Host: example.org:{}\r\n", host.port()), "403", ""),
        ("GET /", String::new(), "403", ""),
        ("GET /../Cargo.toml", own.clone(), "404", ""),
        ("POST /answer", own.clone(), "405", ""),
        ("nonsense", own.clone(), "400", ""),
    ] {
        let (mut stream, mut reply) = (TcpStream::connect(host).unwrap(), String::new());
        stream.write_all(format!("{line} HTTP/1.1\r\n{headers}\r\n").as_bytes()).unwrap();
        stream.shutdown(std::net::Shutdown::Write).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert!(
            reply.starts_with(&format!("HTTP/1.1 {status}")) && reply.contains(content),
            "{line} {headers}"
        );
    }
}
