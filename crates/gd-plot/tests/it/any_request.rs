//! Whatever is asked for, a figure or an error comes back.

use gd_plot::{Error, Figure, Format, Mark, Plot, Point, Scale, Side};
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use crate::{read::Svg, run};

struct Dice(ChaCha8Rng);

impl Dice {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *options.choose(&mut self.0).unwrap()
    }

    fn number(&mut self) -> f64 {
        let edges = [
            0.0,
            1.0,
            1.0 + 1e-15,
            1.0 + 1e-11,
            5e-324,
            1e-300,
            1e300,
            f64::MAX,
            f64::INFINITY,
            f64::NAN,
        ];
        let sizes = [
            self.pick(&edges),
            10f64.powf(self.0.random_range(-320.0..308.0)),
            self.0.random(),
            3.0,
        ];
        self.pick(&sizes) * self.pick(&[1.0, 1.0, -1.0])
    }

    fn points(&mut self) -> Vec<Point> {
        let (count, scale) = (self.pick(&[0, 1, 2, 3, 30, 6000]), self.number());
        let wild = self.pick(&[0.0, 0.01, 1.0]);
        let mut value = || {
            if self.0.random_bool(wild) { self.number() } else { scale * self.0.random::<f64>() }
        };
        (0..count).map(|_| [value(), value()]).collect()
    }

    fn text(&mut self) -> String {
        self.pick(&["", "x", "<&\"\0\n\u{ffff}", "β₀ 損失 🙂"]).repeat(self.pick(&[1, 1, 300]))
    }

    fn field(&mut self) -> impl Fn(f64, f64) -> f64 + use<> {
        let shapes: [fn(f64, f64) -> f64; 5] = [
            |_, _| 1.0,
            |x, y| x * x + y * y,
            |x, y| x.ln() / y,
            |x, y| (1e9 * x * y).tan(),
            |x, y| (x - y).exp(),
        ];
        let (shape, scale) = (self.pick(&shapes), self.number());
        move |x, y| scale * shape(x, y)
    }

    fn mark<'a>(&mut self, trace: &'a gd_core::Trace<f64>) -> Mark<'a> {
        let (at, f) = ([self.number(), self.number()], self.field());
        let mark = match self.0.random_range(0..11) {
            0 => Mark::line(self.points()),
            1 => Mark::steps(self.points()),
            2 => Mark::dots(self.points()),
            3 => Mark::polygon(self.points()),
            4 => Mark::curve(move |x| f(x, x)),
            5 => Mark::tangent(at, self.number(), self.number()),
            6 => Mark::vertical(at[0]),
            7 => Mark::note(at, Side::Left, self.text()),
            8 => Mark::path(trace),
            9 => Mark::loss(trace),
            _ => Mark::model(trace, move |w, x| f(w[0], x)),
        };
        match self.0.random_range(0..4) {
            0 => mark.dashed(),
            1 => mark.weight(self.number()),
            _ => mark.name(self.text()),
        }
    }

    fn plot<'a>(&mut self, trace: &'a gd_core::Trace<f64>) -> Plot<'a> {
        let mut plot = match self.0.random_range(0..8) {
            0 => Plot::blank(),
            1 => Plot::losses(&[(&self.text(), trace)]),
            2 => Plot::parameters(trace, &[self.text(), self.text()]),
            3 => Plot::dot_chart(
                "",
                &Vec::from_iter(self.points().iter().take(40).map(|p| ("row", p[0]))),
            ),
            _ => Plot::new(self.text(), self.text()),
        };
        for _ in 0..self.0.random_range(0..7) {
            let (a, b) = (self.number(), self.number());
            plot = match self.0.random_range(0..16) {
                0 => plot.contours(self.field()),
                1 => plot.surface(self.field()),
                2 => plot.x_range(a.min(b)..a.max(b)),
                3 => plot.y_range(a.min(b)..a.max(b)),
                4 => plot.x_scale(Scale::Log),
                5 => plot.y_scale(Scale::Log),
                6 => plot.equal_scales(),
                7 => plot.title(self.text()),
                _ => plot.with(self.mark(trace)),
            };
        }
        plot
    }
}

#[test]
fn any_request_returns() {
    let traces = [(1, 0.1, 0), (2, 0.1, 30), (1, 1e100, 9), (3, 0.5, 5)];
    let traces = traces.map(|(size, rate, steps)| run(&vec![1.0; size], rate, steps));
    let (requests, mut drawn) = (300, 0);
    for seed in 0..requests {
        println!("seed {seed}");
        let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed));
        let trace = &traces[seed as usize % traces.len()];
        let mut figure = Figure::new([dice.plot(trace)]);
        if seed % 5 == 0 {
            figure = figure.row([(); 4].map(|()| dice.plot(trace))).title(dice.text());
        }
        let figure = figure.size(dice.pick(&[64, 200, 701]), dice.pick(&[64, 150, 333])).frames(3);
        match figure.render(dice.pick(&[Format::Png, Format::Gif])) {
            Ok(_) => drawn += usize::from(Svg::of(&figure).texts().len() > 1),
            Err(error) => assert!(matches!(error, Error::Range(_)), "{error}"),
        }
    }
    assert!(drawn > requests as usize / 2, "only {drawn} figures were drawn");
}
