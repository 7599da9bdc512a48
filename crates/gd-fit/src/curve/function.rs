//! The curve itself: a formula or a closure, of parameters and a row.

use crate::Error;
use gd_core::Objective;
use gd_formula::{Equation, Input};
use gd_problems::Matrix;
use std::cell::Cell;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// The rows that are evaluated together: few enough to stay in the first cache.
pub(super) const BLOCK: usize = 256;

type Closure = dyn Fn(&[f64], &[f64]) -> f64 + Send + Sync;

#[derive(Clone)]
pub(super) enum Function {
    Formula(Equation),
    Closure(Arc<Closure>),
}

/// What a variable of a formula stands for.
#[derive(Clone, Copy)]
enum Role {
    Parameter(usize),
    Column(usize),
    Constant(f64),
}

/// A function whose names have been matched with parameters and columns.
pub(super) struct Bound<'a> {
    pub function: &'a Function,
    roles: Vec<Role>,
}

impl Function {
    /// `parameters` must be in the order of the formula's variables.
    pub fn bind(&self, parameters: &[String], columns: &[String]) -> Result<Bound<'_>, Error> {
        let Self::Formula(equation) = self else {
            return Ok(Bound { function: self, roles: vec![] });
        };
        target_of(equation)?;
        let mut next = 0;
        let role = |name: &String| {
            if parameters.get(next) == Some(name) {
                next += 1;
                return Ok(Role::Parameter(next - 1));
            }
            let column = columns.iter().position(|column| column == name).map(Role::Column);
            let unknown = || Error::Schema(format!("`{name}` is neither a parameter nor a column"));
            column.or(gd_formula::constant(name).map(Role::Constant)).ok_or_else(unknown)
        };
        let roles = equation.right.variables().iter().map(role).collect::<Result<_, _>>()?;
        gd_core::Error::unless_length("the list of parameters", next, parameters.len())?;
        Ok(Bound { function: self, roles })
    }

    /// The left side of the equation for a block of targets. It is worked out in `room`, unless it is the target.
    pub fn left_side<'t>(&self, targets: &'t [f64], room: &'t mut [f64]) -> &'t [f64] {
        let left = match self {
            Self::Formula(equation) if equation.left.size() > 1 => &equation.left,
            _ => return targets,
        };
        let input = |name: &String| match gd_formula::constant(name) {
            Some(value) if left.variables().len() > 1 => Input::Constant(value),
            _ => Input::Column(targets),
        };
        left.on_rows(&Vec::from_iter(left.variables().iter().map(input)), room, &mut []);
        room
    }

    /// Hands the left side's values to `each`, a block at a time, as long as they are finite.
    pub fn visit_left_side(
        &self,
        targets: &[f64],
        mut each: impl FnMut(&[f64]),
    ) -> Result<(), Error> {
        let mut room = [0.0; BLOCK];
        for targets in targets.chunks(BLOCK) {
            let values = self.left_side(targets, &mut room[..targets.len()]);
            if let Some(row) = values.iter().position(|value| !value.is_finite()) {
                return Err(Error::LeftSide { target: targets[row] });
            }
            each(values);
        }
        Ok(())
    }

    pub fn left_sides(&self, targets: &[f64]) -> Result<Vec<f64>, Error> {
        let mut all = Vec::with_capacity(targets.len());
        self.visit_left_side(targets, |values| all.extend(values)).map(|()| all)
    }
}

/// The one name on the left side that is no constant, or else the only name there.
pub(super) fn target_of(equation: &Equation) -> Result<&String, Error> {
    let names = equation.left.variables();
    match (
        &Vec::from_iter(names.iter().filter(|name| gd_formula::constant(name).is_none()))[..],
        names,
    ) {
        (&[name], _) | ([], [name]) => Ok(name),
        _ => Err(Error::Curve(
            "the left side must be the target's column, or a function of it alone".into(),
        )),
    }
}

impl Bound<'_> {
    /// About how many operations a row takes.
    pub fn work(&self) -> usize {
        if let Function::Formula(equation) = self.function {
            4 * equation.right.size()
        } else {
            200
        }
    }

    /// Writes the values of some `rows` and, unless there is no room, their derivatives by each parameter in turn.
    pub fn evaluate(
        &self,
        parameters: &[f64],
        (x, rows): (Matrix<'_>, Range<usize>),
        columns: &mut Vec<f64>,
        [values, derivatives]: [&mut [f64]; 2],
    ) {
        let count = rows.len();
        match self.function {
            Function::Formula(equation) => {
                columns.clear();
                for role in &self.roles {
                    if let Role::Column(column) = *role {
                        copy_column(x, rows.clone(), column, columns);
                    }
                }
                let mut columns = columns.chunks(count);
                let input = |role: &Role| match *role {
                    Role::Parameter(index) => Input::Parameter(parameters[index]),
                    Role::Constant(value) => Input::Constant(value),
                    Role::Column(_) => Input::Column(columns.next().unwrap_or_default()),
                };
                equation.right.on_rows(
                    &Vec::from_iter(self.roles.iter().map(input)),
                    values,
                    derivatives,
                );
            }
            Function::Closure(closure) => {
                let (width, place) = (x.columns(), Cell::new(0));
                columns.resize(count * width, 0.0);
                rows.zip(0..)
                    .for_each(|(row, i)| x.copy_row(row, &[], &mut columns[i * width..][..width]));
                let of_row =
                    gd_core::function(|w| closure(w, &columns[place.get() * width..][..width]));
                let mut gradient = vec![0.0; derivatives.len() / count];
                for (i, value) in values.iter_mut().enumerate() {
                    place.set(i);
                    *value = of_row.loss_and_gradient(parameters, &mut gradient);
                    gradient.iter().enumerate().for_each(|(j, &g)| derivatives[j * count + i] = g);
                }
            }
        }
    }

    /// The value of every row.
    pub fn values(&self, parameters: &[f64], x: Matrix<'_>) -> Vec<f64> {
        let (mut values, mut columns) = (vec![0.0; x.rows()], vec![]);
        for (i, values) in values.chunks_mut(BLOCK).enumerate() {
            self.evaluate(
                parameters,
                (x, i * BLOCK..i * BLOCK + values.len()),
                &mut columns,
                [values, &mut []],
            );
        }
        values
    }
}

fn copy_column(x: Matrix<'_>, rows: Range<usize>, column: usize, out: &mut Vec<f64>) {
    match x {
        Matrix::F64(x) if let Some(values) = x.column(column).to_slice() => {
            out.extend(&values[rows])
        }
        _ => out.extend(rows.map(|row| x.value(row, column))),
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Formula(equation) = self {
            write!(f, "{equation}")
        } else {
            f.write_str("a closure")
        }
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Formula(a), Self::Formula(b)) => a.to_string() == b.to_string(),
            (Self::Closure(a), Self::Closure(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl serde::Serialize for Function {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Formula(equation) => to.collect_str(equation),
            Self::Closure(_) => {
                Err(serde::ser::Error::custom("a closure cannot be saved; fit a formula"))
            }
        }
    }
}

impl<'de> serde::Deserialize<'de> for Function {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map(Self::Formula).map_err(serde::de::Error::custom)
    }
}
