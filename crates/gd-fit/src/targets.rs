//! From labels to the targets that a loss takes.

use crate::Error;

const MOST_CLASSES: usize = 1000;

/// Adds those of `labels` that are new to `classes`, which stay in ascending order.
pub(crate) fn add_classes(classes: &mut Vec<f64>, labels: &[f64]) -> Result<(), Error> {
    // The usual labels are counted, which runs on vectors.
    let counts = [0.0, 1.0].map(|label| (label, labels.iter().filter(|&&y| y == label).count()));
    let usual = Vec::from_iter(counts.iter().filter(|it| it.1 > 0).map(|it| it.0));
    let labels = if counts[0].1 + counts[1].1 == labels.len() { &usual } else { labels };
    for (row, &value) in labels.iter().enumerate() {
        if !value.is_finite() {
            return Err(
                gd_problems::Error::Row { name: "label", row, value, expected: "finite" }.into()
            );
        }
        if let Err(place) = find(classes, value) {
            classes.insert(place, value + 0.0);
        }
        if classes.len() > MOST_CLASSES {
            return Err(Error::TooManyClasses(MOST_CLASSES));
        }
    }
    Ok(())
}

/// Each label's index among `classes`, unless it is that already. With no classes, the labels are numbers
/// and stay as they are.
pub(crate) fn indices(classes: &[f64], labels: &[f64]) -> Result<Option<Vec<f64>>, Error> {
    let count = classes.len() as f64;
    let is_index = |label: f64| label as u32 as f64 == label && label < count;
    if classes.iter().all(|&class| is_index(class))
        && (classes.is_empty() || labels.iter().fold(true, |all, &label| all & is_index(label)))
    {
        return Ok(None);
    }
    let index = |&label: &f64| {
        find(classes, label).map(|index| index as f64).map_err(|_| Error::UnknownClass(label))
    };
    labels.iter().map(index).collect::<Result<_, _>>().map(Some)
}

fn find(classes: &[f64], label: f64) -> Result<usize, usize> {
    // Adding 0 turns −0 into 0.
    classes.binary_search_by(|class| class.total_cmp(&(label + 0.0)))
}
