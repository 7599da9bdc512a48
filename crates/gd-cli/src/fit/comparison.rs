//! Several fits of one file: their table, and their loss curves together.

use super::{Fitted, report};
use crate::output::table;
use gd_core::Rounded;
use gd_fit::Status;
use gd_plot::{Color, Figure, Mark, Plot, Scale};

/// The fit with the lowest objective, which is the one that is shown in full and saved.
pub fn best<'a>(fits: &'a [Fitted<'a>]) -> &'a Fitted<'a> {
    let lowest =
        fits.iter().min_by(|a, b| a.model.objective.abs().total_cmp(&b.model.objective.abs()));
    lowest.expect("there is always a plan")
}

pub fn text(fits: &[Fitted]) -> String {
    let scored = if fits[0].test.is_some() { "test" } else { "training" };
    let header = ["run", "status", "epochs", "objective", scored].map(str::to_owned).to_vec();
    let row = |fitted @ Fitted { name, model, training, test, .. }: &Fitted| {
        let quality = test.as_ref().unwrap_or(training).scores.quality.to_string();
        let objective = Rounded(model.objective, 10).to_string();
        vec![name.clone(), status(fitted).into(), epochs(fitted).to_string(), objective, quality]
    };
    let rows: Vec<_> = [header].into_iter().chain(fits.iter().map(row)).collect();
    format!("{}\nThe lowest objective is that of {}:\n\n", table(&rows), best(fits).name)
}

/// The objectives, and beside them how far each is above the lowest, where the noise of batches shows.
pub fn figure(fits: &[Fitted]) -> Figure<'static> {
    let objectives = || fits.iter().flat_map(|fit| &fit.model.course).map(|point| point.1);
    let lowest = objectives().fold(best(fits).model.objective, f64::min);
    let first = fits
        .iter()
        .filter_map(|fit| fit.model.course.first())
        .fold(lowest, |most, p| p.1.max(most));
    // A run that diverges leaves the frame, and does not squash the others.
    let ceiling = first + (first - lowest) / 10.0;
    let curves = |height: &dyn Fn(f64) -> f64| {
        let curve = |(fitted, color): (&Fitted, Color)| {
            let course =
                fitted.model.course.iter().map(|&(epochs, objective)| [epochs, height(objective)]);
            let name = format!("{}: {} at epoch {}", fitted.name, status(fitted), epochs(fitted));
            Mark::line(course).name(name).color(color).weight(0.7)
        };
        let marks = fits.iter().zip(Color::CYCLE.into_iter().cycle()).map(curve);
        let is_repeat = |i| i >= Color::CYCLE.len();
        Vec::from_iter(
            marks.enumerate().map(|(i, mark)| if is_repeat(i) { mark.dashed() } else { mark }),
        )
    };
    let gaps = objectives().map(|value| value - lowest).filter(|&gap| gap > 0.0);
    let floor = gaps.fold(ceiling - lowest, f64::min) / 2.0;
    let mut whole = Plot::new("epochs", "objective").with_all(curves(&|objective| objective));
    // A log scale has no place for the lowest itself, so its run leaves through the floor.
    let mut excess = Plot::new("epochs", "objective − lowest objective")
        .y_scale(Scale::Log)
        .with_all(curves(&|objective| (objective - lowest).max(floor / 2.0)));
    if floor > 0.0 {
        whole = whole.y_range(lowest - (ceiling - first) / 2.0..ceiling);
        excess = excess.y_range(floor..2.0 * (ceiling - lowest));
    }
    Figure::new([whole, excess]).title(report::title(&fits[0]).replace('`', "")).size(1600, 720)
}

fn epochs(fitted: &Fitted) -> Rounded {
    Rounded(fitted.model.course.last().map_or(0.0, |point| point.0), 4)
}

fn status(fitted: &Fitted) -> &'static str {
    match fitted.model.status {
        Status::Converged => "converged",
        Status::Separable => "separable",
        Status::StepLimit => "step limit",
        Status::Stalled => "stalled",
        Status::Diverged => "diverged",
    }
}
