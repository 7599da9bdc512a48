//! Which of a formula's names are columns, and which are parameters.

use crate::Error;
use gd_formula::Equation;

/// The formula's parameters and columns, each in the formula's order.
pub(super) fn split(
    equation: &Equation,
    columns: &[String],
    is_parameter: impl Fn(&str) -> bool,
) -> Result<[Vec<String>; 2], Error> {
    let (mut parameters, mut used) = (vec![], vec![]);
    for name in equation.right.variables() {
        if is_parameter(name) {
            parameters.push(name.clone());
        } else if columns.contains(name) {
            used.push(name.clone());
        } else if gd_formula::constant(name).is_none() {
            let is_unused = |column: &&String| {
                ![&equation.left, &equation.right]
                    .iter()
                    .any(|side| side.variables().contains(column))
            };
            if let Some(column) =
                columns.iter().filter(is_unused).find(|column| is_nearly(name, column))
            {
                return Err(Error::NearlyAColumn { name: name.clone(), column: column.clone() });
            }
            parameters.push(name.clone());
        }
    }
    if parameters.is_empty() {
        return Err(Error::Curve(
            "the formula has no parameter: each of its names is a column".into(),
        ));
    } else if used.is_empty() {
        let listed = columns[..columns.len().min(20)].join(", ");
        return Err(Error::Curve(format!(
            "the right side names none of the columns, which are {listed}"
        )));
    }
    Ok([parameters, used])
}

/// Whether the two differ only in letter case, in punctuation, or by one slip in every four letters.
fn is_nearly(name: &str, column: &str) -> bool {
    let [name, column] =
        [name, column].map(|text| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""));
    let slips = name.chars().count().max(column.chars().count()) / 4;
    name.len().abs_diff(column.len()) <= 4 * slips && strsim::osa_distance(&name, &column) <= slips
}
