//! Each kind of figure, drawn into memory at 1280 × 720 pixels, from a short and a long run.

mod brief;

use criterion::{BenchmarkId, criterion_main};
use gd_core::{Descent, Momentum, Objective, Trace};
use gd_data::Generator;
use gd_plot::{Figure, Format, Mark, Plot};
use gd_problems::{Quadratic, Sine};

/// A run that takes about as long to arrive as it has steps.
fn run(objective: &impl Objective, start: &[f64], steps: u64) -> Trace {
    let descent = Descent::new(objective, Momentum { mu: 0.4 }).rate(5.0 / steps as f64);
    descent.steps(steps).trace().minimize(start.to_vec()).unwrap().trace
}

fn figures() {
    let mut criterion = brief::criterion();
    let valley = Quadratic::diagonal([20.0, 1.0]).unwrap();
    let height = |x, y| valley.loss(&[x, y]);
    for size in [100, 1_000_000] {
        let (on_curve, in_valley) = (run(&Sine, &[5.0], size), run(&valley, &[-2.0, -4.0], size));
        let data = Generator::new(size as usize, 1).regression().unwrap();
        let (axes, path) = (|| Plot::new("x", "y"), |trace| Mark::path(trace).name("momentum"));
        let plots: [(_, &dyn Fn() -> _); 6] = [
            ("loss", &|| Plot::losses(&[("momentum", &in_valley)])),
            ("parameters", &|| Plot::parameters(&in_valley, &["x", "y"])),
            ("curve", &|| axes().with(Mark::curve(Sine::value)).with(path(&on_curve))),
            ("contours", &|| axes().contours(height).with(path(&in_valley))),
            ("surface", &|| axes().surface(height).with(path(&in_valley))),
            ("scatter", &|| Plot::predictions(data.x.iter().zip(&data.y).map(|(&x, &y)| [x, y]))),
        ];
        for (kind, plot) in plots {
            let mut group = criterion.benchmark_group(format!("figures/{kind}"));
            for format in [Format::Png, Format::Svg, Format::Gif] {
                group.bench_function(BenchmarkId::new(format!("{format:?}"), size), |bencher| {
                    bencher.iter(|| Figure::new([plot()]).render(format).unwrap());
                });
            }
        }
    }
}

criterion_main!(figures);
