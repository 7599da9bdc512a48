//! L1 on a table with more columns than rows leaves most weights at zero. So a few columns are fitted
//! at a time, which makes their Hessian cheap, until none of the others would leave zero.

use crate::Error;
use crate::columns::Columns;
use crate::solve::Solution;
use crate::task::Task;

/// The fewest columns that join the set at a time, if so many would.
const JOINING: usize = 100;

/// `fit` fits a task from some weights, and is told whether the set looks complete, so that it must be exact.
pub(crate) fn solve(
    task: Task<'_, '_>,
    mut weights: Vec<f64>,
    fit: impl Fn(Task<'_, '_>, Vec<f64>, bool) -> Result<Solution, Error>,
) -> Result<Solution, Error> {
    let (all, width) = (task.columns, task.columns.width());
    let coordinates = |place: usize| (place..task.dimension()).step_by(width);
    let (mut gradient, mut chosen) = (weights.clone(), vec![false; width]);
    let mut last: Option<Solution> = None;
    let mut round = 0;
    loop {
        round += 1;
        task.evaluate(&weights, Some(&mut gradient));
        let excess = |place: usize| {
            coordinates(place)
                .map(|i| gradient[i].abs() - task.l1 * all.penalty_scale(i))
                .fold(f64::MIN, f64::max)
        };
        let in_use =
            |place: usize| place < all.intercept || coordinates(place).any(|i| weights[i] != 0.0);
        let mut eager: Vec<(f64, usize)> = (0..width)
            .filter(|&place| !chosen[place] && !in_use(place))
            .map(|place| (excess(place), place))
            .collect();
        eager.sort_by(|a, b| b.0.total_cmp(&a.0));
        let complete = eager.first().is_none_or(|&(excess, _)| excess <= 0.0);
        if complete && let Some(last) = last {
            return Ok(Solution { weights, ..last });
        }
        // After a while no column leaves the set any more, so that the search must end.
        chosen = (0..width).map(|place| in_use(place) || (round > 20 && chosen[place])).collect();
        let joining = chosen.iter().filter(|&&chosen| chosen).count().max(JOINING);
        eager.iter().take(joining).for_each(|&(_, place)| chosen[place] = true);

        let active = all
            .active
            .iter()
            .zip(&chosen[all.intercept..])
            .filter(|(_, chosen)| **chosen)
            .map(|(&j, _)| j)
            .collect();
        let some = Columns { active, ..all.clone() };
        let fitted: Vec<usize> = (0..weights.len()).filter(|i| chosen[i % width]).collect();
        let solution = fit(
            Task { columns: &some, ..task },
            fitted.iter().map(|&i| weights[i]).collect(),
            complete,
        )?;
        fitted.iter().zip(&solution.weights).for_each(|(&i, &w)| weights[i] = w);
        last = complete.then_some(solution);
    }
}
