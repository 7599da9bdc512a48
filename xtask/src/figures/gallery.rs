//! `index.html`: the figures that a folder holds, in the lectures' order.

use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

use anyhow::Result;
use html_escape::encode_quoted_attribute as escape;

use super::{Files, catalog::SECTIONS};

pub fn write(folder: &Path) -> Result<PathBuf> {
    let (mut contents, mut sections) = (String::new(), String::new());
    for (number, (heading, entries)) in SECTIONS.iter().enumerate() {
        let files = entries.iter().map(|entry| Files { folder, entry });
        let figures: String =
            files.filter(|files| files.path("png").exists()).map(figure).collect();
        if !figures.is_empty() {
            let heading = escape(heading);
            writeln!(contents, r##"<li><a href="#section-{number}">{heading}</a></li>"##)?;
            writeln!(sections, "<h2 id=\"section-{number}\">{heading}</h2>\n{figures}")?;
        }
    }
    let path = folder.join("index.html");
    gd_plot::write_whole(&path, |file| {
        write!(
            file,
            include_str!("gallery.html"),
            style = include_str!("gallery.css"),
            contents = contents,
            sections = sections
        )
    })?;
    Ok(path)
}

fn figure(files: Files) -> String {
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
    format!(
        r#"<figure id="{name}">
<picture>{animation}<img src="{name}.png" alt="{title}" width="1920" height="1080"></picture>
<figcaption><p>{see}</p><dl>{parameters}<dt>Files</dt><dd><code>{name}</code>{links}</dd></dl></figcaption>
</figure>
"#
    )
}
