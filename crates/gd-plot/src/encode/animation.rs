//! GIFs. The background is drawn once, trails are only extended, and a frame stores only what changed.

use gif::{DisposalMethod, Encoder, Frame, Repeat};
use tiny_skia::Pixmap;

use super::{
    IN_MEMORY,
    palette::{Palette, Pixel},
    raster::{Raster, paper},
};
use crate::{
    Figure,
    draw::{self, Pen},
};

pub fn gif(figure: &Figure) -> Vec<u8> {
    let marks = figure.rows.iter().flatten().flat_map(|plot| &plot.marks);
    let last = marks.filter_map(|mark| mark.last_step()).max().unwrap_or(0);
    let mut trails = paper(figure);
    let panels = draw::background(&Pen::new(Raster::new(&mut trails, figure)), figure, true);
    // A broad trail must stay under a narrow one that came that way before it.
    let bare = panels.iter().any(|panel| panel.has_nested_trails).then(|| trails.clone());
    let advance = |trails: &mut Pixmap, picture: &mut Pixmap, mut from, to| {
        if let Some(bare) = &bare {
            trails.data_mut().copy_from_slice(bare.data());
            from = None;
        }
        let pen = Pen::new(Raster::new(trails, figure));
        panels.iter().for_each(|panel| panel.draw_trails(&pen, from, to));
        drop(pen);
        picture.data_mut().copy_from_slice(trails.data());
        let pen = Pen::new(Raster::new(picture, figure));
        panels.iter().for_each(|panel| {
            panel.draw_heads(&pen, to, true);
            panel.draw_states(&pen, to);
        });
    };

    let (mut picture, mut shown) = (paper(figure), paper(figure));
    advance(&mut trails.clone(), &mut picture, None, last);
    let mut palette = Palette::of(pixels(&picture));
    let (width, height) = (figure.size.0 as u16, figure.size.1 as u16);
    let mut encoder = Encoder::new(Vec::new(), width, height, &palette.rgb()).expect(IN_MEMORY);
    encoder.set_repeat(Repeat::Infinite).expect(IN_MEMORY);

    // No opaque pixel equals these, so the first frame is stored whole.
    shown.data_mut().fill(0);
    let mut previous = None;
    for (i, step) in steps_shown(last, figure.frames).into_iter().enumerate() {
        advance(&mut trails, &mut picture, previous.replace(step), step);
        // In hundredths of a second: slow at first, to be followed, with a rest at the end.
        let delay = match i {
            _ if step == last => 250,
            0 => 100,
            1..10 => 40,
            _ => 14,
        };
        encoder
            .write_frame(&Frame { delay, ..changes(&shown, &picture, &mut palette) })
            .expect(IN_MEMORY);
        std::mem::swap(&mut shown, &mut picture);
    }
    encoder.into_inner().expect(IN_MEMORY)
}

/// At most `frames` steps from 0 to `last`: one by one at first, then in strides that grow.
fn steps_shown(last: u64, frames: usize) -> Vec<u64> {
    let mut steps = vec![0];
    let mut step = 0;
    while step < last {
        let left = frames - steps.len();
        let growth = (last as f64 / step.max(1) as f64).powf(1.0 / left as f64);
        step = match left {
            1 => last,
            _ if steps.len() <= frames / 4 || last - step <= left as u64 => step + 1,
            _ => ((step as f64 * growth) as u64).clamp(step + 1, last),
        };
        steps.push(step);
    }
    steps
}

fn pixels(image: &Pixmap) -> &[Pixel] {
    image.data().as_chunks().0
}

/// The smallest frame that turns `before` into `after`.
fn changes(before: &Pixmap, after: &Pixmap, palette: &mut Palette) -> Frame<'static> {
    let width = after.width() as usize;
    let rows = || pixels(before).chunks(width).zip(pixels(after).chunks(width));
    let (mut left, mut top, mut right, mut bottom) = (width, usize::MAX, 0, 0);
    for (y, (old, new)) in rows().enumerate().filter(|(_, (old, new))| old != new) {
        left = (0..left).find(|&x| old[x] != new[x]).unwrap_or(left);
        right = (right..width).rfind(|&x| old[x] != new[x]).unwrap_or(right);
        (top, bottom) = (top.min(y), y);
    }
    let (left, top) = (left.min(right), top.min(bottom));

    let mut indices = vec![Palette::TRANSPARENT; (right + 1 - left) * (bottom + 1 - top)];
    let mut latest = ([0; 4], 0);
    for (row, (old, new)) in indices.chunks_mut(right + 1 - left).zip(rows().skip(top)) {
        let pixels = row.iter_mut().zip(&old[left..]).zip(&new[left..]);
        for ((index, _), new) in pixels.filter(|((_, old), new)| old != new) {
            if *new != latest.0 {
                latest = (*new, palette.nearest(*new));
            }
            *index = latest.1;
        }
    }
    let (width, height) = ((right + 1 - left) as u16, (bottom + 1 - top) as u16);
    let frame = Frame::from_indexed_pixels(width, height, indices, Some(Palette::TRANSPARENT));
    Frame { left: left as u16, top: top as u16, dispose: DisposalMethod::Keep, ..frame }
}
