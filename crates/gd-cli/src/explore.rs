//! `descend explore`: the playground, served to a browser on this machine.

use crate::output::Report;
use anyhow::Context;
use gd_explore::Settings;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};

const EXAMPLES: &str = "\
Examples:
  Play with the lectures' problems:
    descend explore
  Begin with a formula of your own:
    descend explore '(1-x)^2 + 100*(y-x^2)^2'

The first line printed is the page's address. Ctrl-C ends the command.";

/// Open a playground in the browser, where the picture follows the sliders
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A formula of one or two variables to begin with, in quotes
    #[arg(allow_hyphen_values = true)]
    formula: Option<String>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// The port to listen on, so that links last from one run to the next [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true, value_name = "N")]
    port: u16,
}

pub fn run(Arguments { formula, no_open, port }: &Arguments) -> anyhow::Result<Report> {
    let opening = formula.as_deref().map(Settings::address_of).transpose()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, *port))
        .with_context(|| format!("cannot listen on port {port}"))?;
    let address = format!("http://{}/", listener.local_addr()?);
    writeln!(io::stdout(), "{address}").context("cannot write to standard output")?;
    let advice = match *no_open || open::that_detached(&address).is_err() {
        true => "Open this address in a browser",
        false => "The playground opens in your browser",
    };
    let _ = writeln!(io::stderr(), "{advice}. Ctrl-C ends it.");
    gd_explore::serve(&listener, &opening.unwrap_or_default())?;
    Ok(Report { text: String::new(), succeeded: true })
}
