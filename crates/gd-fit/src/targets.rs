//! From labels to the targets that a loss takes.

use crate::Error;
use gd_problems::{Column, Linear};
use ndarray::aview1;

const MOST_CLASSES: usize = 1000;

/// The distinct labels in ascending order, and each row's index among them.
pub(crate) fn encode(labels: &[f64]) -> Result<(Vec<f64>, Column<'_>), Error> {
    let count = |label: f64| labels.iter().filter(|&&y| y == label).count();
    let ones = count(1.0);
    if ones > 0 && ones < labels.len() && ones + count(0.0) == labels.len() {
        return Ok((vec![0.0, 1.0], labels.into()));
    }
    let mut classes: Vec<f64> = vec![];
    for (row, &value) in labels.iter().enumerate() {
        if !value.is_finite() {
            return Err(
                gd_problems::Error::Row { name: "label", row, value, expected: "finite" }.into()
            );
        }
        if let Err(place) = find(&classes, value) {
            classes.insert(place, value + 0.0);
        }
        if classes.len() > MOST_CLASSES {
            return Err(Error::TooManyClasses(MOST_CLASSES));
        }
    }
    match classes.len() {
        0 => Err(gd_core::Error::Empty("the data").into()),
        1 => Err(Error::OneClass),
        _ => indices(&classes, labels).map(|indices| (classes, indices)),
    }
}

/// Each label's index among `classes`. With no classes, the labels are numbers and stay as they are.
pub(crate) fn indices<'y>(classes: &[f64], labels: &'y [f64]) -> Result<Column<'y>, Error> {
    let count = classes.len() as f64;
    let is_index = |label: f64| label as u32 as f64 == label && label < count;
    if classes.iter().all(|&class| is_index(class))
        && (classes.is_empty() || labels.iter().fold(true, |all, &label| all & is_index(label)))
    {
        return Ok(labels.into());
    }
    let index = |&label: &f64| {
        find(classes, label).map(|index| index as f64).map_err(|_| Error::UnknownClass(label))
    };
    labels.iter().map(index).collect::<Result<Vec<_>, _>>().map(Column::from)
}

/// The mean target, under the rows' weights.
pub(crate) fn mean(data: &Linear<'_>) -> f64 {
    let targets = aview1(data.targets());
    data.row_weights().map(aview1).map_or_else(
        || targets.sum() / targets.len() as f64,
        |weights| weights.dot(&targets) / weights.sum(),
    )
}

fn find(classes: &[f64], label: f64) -> Result<usize, usize> {
    // Adding 0 turns −0 into 0.
    classes.binary_search_by(|class| class.total_cmp(&(label + 0.0)))
}
