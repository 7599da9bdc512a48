//! `index.html`: the figures that a folder holds, in the lectures' order.

use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

use anyhow::Result;
use gd_explore::Settings;
use html_escape::encode_quoted_attribute as escape;

use super::{Files, catalog::SECTIONS, variations};
use crate::site::PLAYGROUND;

pub fn write(folder: &Path) -> Result<PathBuf> {
    let (mut contents, mut sections) = (String::new(), String::new());
    let has_playground = folder.join(PLAYGROUND).join("index.html").exists();
    for (number, (heading, entries)) in SECTIONS.iter().enumerate() {
        let files = entries.iter().map(|entry| Files { folder, entry });
        let drawn = files.filter(|files| files.path("png").exists());
        let figures =
            drawn.map(|files| figure(files, has_playground)).collect::<Result<String>>()?;
        if !figures.is_empty() {
            let heading = escape(heading);
            writeln!(contents, r##"<li><a href="#section-{number}">{heading}</a></li>"##)?;
            writeln!(sections, "<h2 id=\"section-{number}\">{heading}</h2>\n{figures}")?;
        }
    }
    let playground = match has_playground {
        true => {
            format!(r#"<a class="open" href="{PLAYGROUND}/index.html">Open the playground</a>"#)
        }
        false => "To vary them with sliders, run <code>descend explore</code>.".to_owned(),
    };
    let path = folder.join("index.html");
    gd_plot::write_whole(&path, |file| {
        write!(
            file,
            include_str!("gallery.html"),
            style = include_str!("gallery.css"),
            playground = playground,
            contents = contents,
            sections = sections
        )
    })?;
    Ok(path)
}

fn figure(files: Files, has_playground: bool) -> Result<String> {
    let (entry, name) = (files.entry, files.entry.name);
    let links: String = ["png", "svg", "gif", "csv"]
        .into_iter()
        .filter(|extension| files.path(extension).exists())
        .map(|extension| format!(r#" <a href="{name}.{extension}">{extension}</a>"#))
        .collect();
    let parameters: String = [("The lecture’s", entry.given), ("Chosen", entry.chosen)]
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(origin, text)| format!("<dt>{origin}</dt><dd>{}</dd>", escape(text)))
        .collect();
    // Readers who ask for less motion get the still.
    let motion = r#"media="(prefers-reduced-motion: no-preference)""#;
    let animation = if entry.animated {
        format!(r#"<source srcset="{name}.gif" {motion}>"#)
    } else {
        String::new()
    };
    let (title, see) = (escape(entry.title), escape(entry.see));
    let vary = vary(&files, has_playground)?;
    Ok(format!(
        r#"<figure id="{name}">
<picture>{animation}<img src="{name}.png" alt="{title}" width="1920" height="1080"></picture>
<figcaption><p>{see}</p><dl>{parameters}<dt>Files</dt><dd><code>{name}</code>{links}</dd>{vary}</dl></figcaption>
</figure>
"#
    ))
}

/// The commands that vary a figure, each with a link to its settings if there is a playground.
fn vary(Files { entry, .. }: &Files, has_playground: bool) -> Result<String> {
    let (views, addresses) = variations::of(entry.name);
    let (extension, mut html) = (if entry.animated { "gif" } else { "png" }, String::new());
    for (address, number) in addresses.iter().zip(1..) {
        let settings: Settings = address.parse()?;
        let number = if addresses.len() > 1 { format!("-{number}") } else { String::new() };
        let command = settings.command(views, &format!("my-{}{number}.{extension}", entry.name));
        write!(html, "<dt>Vary it</dt><dd><pre>{}</pre>", html_escape::encode_text(&command))?;
        if has_playground {
            let link = format!("{PLAYGROUND}/index.html#{settings}");
            write!(html, r#"<a class="open" href="{}">Open in the playground</a>"#, escape(&link))?;
        }
        html += "</dd>";
    }
    Ok(html)
}
