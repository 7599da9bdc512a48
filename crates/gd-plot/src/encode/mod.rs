//! From a figure to the bytes of a file.

mod animation;
mod palette;
mod raster;

use plotters::prelude::SVGBackend;

pub use self::animation::gif;
use crate::{
    Figure,
    draw::{self, IN_MEMORY},
};

pub fn svg(figure: &Figure) -> Vec<u8> {
    let (mut drawn, page @ (across, down)) = (String::new(), draw::page_size(figure));
    draw::still(SVGBackend::with_string(&mut drawn, page), figure);
    // plotters' opening tag has no way to scale the page down, or to round the corners of lines.
    let (_, body) = drawn.split_once('>').expect("an SVG opens with a tag");
    let (width, height) = figure.size;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {across} {down}\" stroke-linejoin=\"round\" stroke-linecap=\"round\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#FFFFFF\"/>{body}"
    )
    .into_bytes()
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
