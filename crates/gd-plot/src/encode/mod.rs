//! From a figure to the bytes of a file.

mod animation;
mod layers;
mod palette;
mod raster;

use plotters::prelude::SVGBackend;

pub use self::{
    animation::gif,
    layers::{Frame, Overlay, backdrop, overlay},
};
use crate::{
    Figure,
    draw::{self, IN_MEMORY},
};

pub fn svg(figure: &Figure) -> Vec<u8> {
    let mut drawn = String::new();
    draw::still(SVGBackend::with_string(&mut drawn, draw::page_size(figure)), figure);
    document(figure, &drawn, true).into_bytes()
}

/// Gives what plotters drew another opening tag: its own cannot scale the page down, or round the
/// corners of lines.
fn document(figure: &Figure, drawn: &str, opaque: bool) -> String {
    let (_, body) = drawn.split_once('>').expect("an SVG opens with a tag");
    let ((width, height), (across, down)) = (figure.size, draw::page_size(figure));
    let paper =
        if opaque { "\n<rect width=\"100%\" height=\"100%\" fill=\"#FFFFFF\"/>" } else { "" };
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {across} {down}\" stroke-linejoin=\"round\" stroke-linecap=\"round\">\
         {paper}{body}"
    )
}

pub fn png(figure: &Figure) -> Vec<u8> {
    let mut pixmap = raster::paper(figure);
    draw::still(raster::Raster::new(&mut pixmap, figure), figure);
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, figure.size.0, figure.size.1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header().expect(IN_MEMORY);
    writer.write_image_data(pixmap.data()).and_then(|()| writer.finish()).expect(IN_MEMORY);
    bytes
}
