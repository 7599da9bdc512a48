//! The `descend minimize` command that repeats what the page shows.

use gd_plot::View;

use super::{Settings, ranges::ends};
use crate::{
    Choices,
    choices::{exact, joined},
};

impl Settings {
    /// The command that repeats the runs and draws these views of them in the file. Runs that are
    /// not the combinations of any lists take a command each.
    pub fn command(&self, views: &[View], file: &str) -> String {
        let problem = match self.problem.data_set {
            Some(set) => format!("--data {}", set.name()),
            // No formula has a quote in it.
            None => format!("'{}'", joined(self.problem.text.split_whitespace(), " ")),
        };
        let tolerance = self.stop.tolerance.map(|norm| format!(" --tolerance {}", exact(norm)));
        let stop = format!("--steps {}{}", self.stop.steps, tolerance.unwrap_or_default());
        let [x, y] = self.ranges.each_ref().map(ends);
        let shows_paths = views.iter().any(|view| view.shows_paths());
        let ranges =
            if shows_paths { format!(" --x-range {x} --y-range {y}") } else { String::new() };
        let line = |choices: Choices, prefix: String| {
            let views = joined(views, ",");
            format!(
                "descend minimize {problem} {choices} {stop} --view {views}{ranges} --plot {prefix}{file}"
            )
        };
        let mut plans = self.plans();
        // In a list of batch sizes, all rows need a number too.
        if plans.iter().any(|plan| plan.batch.is_some()) {
            for plan in plans.iter_mut().filter(|plan| !plan.searches()) {
                plan.batch.get_or_insert(self.problem.rows());
            }
        }
        let alone =
            |(plan, i)| Some(line(Choices::behind(std::slice::from_ref(plan))?, format!("{i}-")));
        match Choices::behind(&plans) {
            Some(choices) => line(choices, String::new()),
            None => joined(plans.iter().zip(1..).filter_map(alone), "\n"),
        }
    }
}
