//! Reading figures back.

use std::io::Cursor;

use gd_plot::{Color, Figure, Format, Point};

pub struct Svg {
    pub source: String,
}

impl Svg {
    pub fn of(figure: &Figure) -> Self {
        Self { source: String::from_utf8(figure.render(Format::Svg).unwrap()).unwrap() }
    }

    /// Reads each element with this tag, given the number of pixels to a unit.
    fn each<T>(&self, tag: &str, read: impl Fn(roxmltree::Node, f64) -> Option<T>) -> Vec<T> {
        let document = roxmltree::Document::parse(&self.source).unwrap();
        let root = document.root_element();
        let units: f64 =
            root.attribute("viewBox").unwrap().split(' ').nth(2).unwrap().parse().unwrap();
        let scale = root.attribute("width").unwrap().parse::<f64>().unwrap() / units;
        let tagged = root.descendants().filter(|node| node.has_tag_name(tag));
        tagged.filter_map(|node| read(node, scale)).collect()
    }

    /// Each text with its place in pixels.
    pub fn texts(&self) -> Vec<(String, Point)> {
        self.each("text", |node, scale| {
            let at = ["x", "y"]
                .map(|name| scale * node.attribute(name).unwrap().parse::<f64>().unwrap());
            Some((node.text()?.trim().to_owned(), at))
        })
    }

    pub fn has_text(&self, text: &str) -> bool {
        self.texts().iter().any(|(shown, _)| shown == text)
    }

    /// The height of the leftmost label that reads so.
    pub fn y_tick(&self, label: &str) -> f64 {
        let places = self.texts().into_iter().filter(|text| text.0 == label).map(|text| text.1);
        places.min_by(|a, b| a[0].total_cmp(&b[0])).unwrap_or_else(|| panic!("no label {label}"))[1]
    }

    /// The lines of a colour, in pixels.
    pub fn lines(&self, Color(red, green, blue): Color) -> Vec<Vec<Point>> {
        self.each("polyline", |node, scale| {
            let point = |pair: &str| {
                <[&str; 2]>::from(pair.split_once(',').unwrap())
                    .map(|n| scale * n.parse::<f64>().unwrap())
            };
            let points = node.attribute("points")?.split_whitespace().map(point);
            (node.attribute("stroke")? == format!("#{red:02X}{green:02X}{blue:02X}"))
                .then(|| points.collect())
        })
    }
}

#[derive(Clone)]
pub struct Picture {
    pub width: usize,
    pub rgba: Vec<[u8; 4]>,
}

impl Picture {
    pub fn of(figure: &Figure) -> Self {
        let bytes = figure.render(Format::Png).unwrap();
        let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().unwrap();
        let mut data = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut data).unwrap().width as usize;
        Self { width, rgba: data.as_chunks().0.to_vec() }
    }

    /// What a viewer shows at each frame of the GIF.
    pub fn frames(figure: &Figure) -> Vec<Self> {
        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let decoder = options.read_info(Cursor::new(figure.render(Format::Gif).unwrap())).unwrap();
        let (width, height) = (usize::from(decoder.width()), usize::from(decoder.height()));
        let mut screen = Self { width, rgba: vec![[0; 4]; width * height] };
        let show = |frame: gif::Frame| {
            let [left, top, across] = [frame.left, frame.top, frame.width].map(usize::from);
            let pixels = frame.buffer.as_chunks::<4>().0.iter().enumerate();
            for (i, pixel) in pixels.filter(|(_, pixel)| pixel[3] > 0) {
                screen.rgba[(top + i / across) * width + left + i % across] = *pixel;
            }
            screen.clone()
        };
        decoder.into_iter().map(Result::unwrap).map(show).collect()
    }

    /// The centres of the pixels that are close to a colour.
    pub fn pixels(&self, Color(red, green, blue): Color) -> impl Iterator<Item = Point> {
        let close = move |pixel: &[u8; 4]| {
            pixel.iter().zip([red, green, blue]).all(|(a, b)| a.abs_diff(b) < 16)
        };
        let indices = (0..self.rgba.len()).filter(move |&i| close(&self.rgba[i]));
        indices.map(|i| [i % self.width, i / self.width].map(|n| n as f64 + 0.5))
    }
}
