//! A figure as two SVGs, for a page that redraws only what moves.

use plotters::prelude::SVGBackend;

use super::document;
use crate::{
    Figure, Point,
    draw::{self, Pen},
};

/// What moves in a figure, from [`Figure::overlay`].
#[derive(Clone, Debug)]
pub struct Overlay {
    /// A transparent SVG, to lie on the [backdrop](Figure::backdrop).
    pub svg: String,
    /// Where each plot is, row by row.
    pub frames: Vec<Frame>,
}

/// Where a plot's axes lie, so that a place in the figure can be turned into values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// The bottom left and the top right corner, as shares of the figure from its top left.
    pub corners: [Point; 2],
    /// The x and y at those corners. On a surface they are the ends of the floor.
    pub values: [Point; 2],
}

pub fn backdrop(figure: &Figure) -> String {
    let mut drawn = String::new();
    draw::background(&pen(&mut drawn, figure), figure, false);
    document(figure, &drawn, true)
}

pub fn overlay(figure: &Figure) -> Overlay {
    let (mut unused, mut drawn) = (String::new(), String::new());
    let panels = draw::background(&pen(&mut unused, figure).dry(), figure, false);
    let pen = pen(&mut drawn, figure);
    draw::foreground(&pen, &panels, figure.step);
    let frames = panels.iter().map(|panel| panel.frame(pen.page())).collect();
    drop(pen);
    Overlay { svg: document(figure, &drawn, false), frames }
}

fn pen<'a>(text: &'a mut String, figure: &Figure) -> Pen<SVGBackend<'a>> {
    Pen::new(SVGBackend::with_string(text, draw::page_size(figure)))
}
