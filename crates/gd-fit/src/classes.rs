//! From labels to class indices.

use crate::Error;
use gd_problems::Column;

const MOST_CLASSES: usize = 1000;

/// The distinct labels in ascending order, and each row's index among them.
pub(crate) fn encode(labels: Column<'_>) -> Result<(Vec<f64>, Column<'_>), Error> {
    let count = |label: f64| labels.iter().filter(|&&y| y == label).count();
    let ones = count(1.0);
    if ones > 0 && ones < labels.len() && ones + count(0.0) == labels.len() {
        return Ok((vec![0.0, 1.0], labels));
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
        _ => indices(&classes, &labels).map(|indices| (classes, indices.into())),
    }
}

/// Each label's index among `classes`.
pub(crate) fn indices(classes: &[f64], labels: &[f64]) -> Result<Vec<f64>, Error> {
    labels
        .iter()
        .map(|&label| {
            find(classes, label).map(|index| index as f64).map_err(|_| Error::UnknownClass(label))
        })
        .collect()
}

fn find(classes: &[f64], label: f64) -> Result<usize, usize> {
    // Adding 0 turns −0 into 0.
    classes.binary_search_by(|class| class.total_cmp(&(label + 0.0)))
}
