//! What is minimised: a formula, or a model on one of the lectures' data sets.

use std::{str::FromStr, sync::LazyLock};

use gd_core::{
    Batch, Objective, Sampler, Trace,
    ndarray::{Array1, Array2},
};
use gd_data::{Generator, Shuffled, lecture};
use gd_formula::Formula;
use gd_plot::{Comparison, Data};
use gd_problems::Linear;

use crate::Error;

/// A data set of the lectures, with the model that they fit to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataSet {
    /// A line through ten points, by the summed squares. Batches come in stored order.
    TenPoints,
    /// The chance of passing an exam from the hours of study, by the summed cross-entropy.
    HoursOfStudy,
    /// A line through 200 generated points, by half the mean square.
    Generated,
}

impl DataSet {
    const ALL: [Self; 3] = [Self::TenPoints, Self::HoursOfStudy, Self::Generated];
    /// The names that data sets are parsed from.
    pub const NAMES: [&str; 3] = ["ten-points", "hours-of-study", "generated"];

    /// The name that this data set is parsed from.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The one column of x, and y.
    pub fn rows(self) -> &'static (Array2<f64>, Array1<f64>) {
        static ROWS: LazyLock<[(Array2<f64>, Array1<f64>); 3]> = LazyLock::new(|| {
            let generator = Generator::new(200, 1).intercept(1.0).weights([2.0]).noise(1.5).seed(1);
            let generated = generator.regression().expect("the generator's settings are valid");
            [lecture::ten_points(), lecture::hours_of_study(), (generated.x, generated.y)]
        });
        &ROWS[self as usize]
    }

    /// The loss of an intercept and a slope.
    pub fn objective(self) -> Linear<'static> {
        let (x, y) = self.rows();
        let objective = match self {
            Self::TenPoints => Linear::least_squares(x, y).map(Linear::summed),
            Self::HoursOfStudy => Linear::logistic(x, y).map(Linear::summed),
            Self::Generated => Linear::least_squares(x, y),
        };
        objective.expect("the lectures' data are valid")
    }

    /// The observations and the model, to be drawn.
    pub fn data(self) -> Data {
        let (x, y) = self.rows();
        let points = x.iter().zip(y).map(|(&x, &y)| [x, y]).collect();
        if self == Self::HoursOfStudy {
            let model = |w: &[f64], x: f64| 1.0 / (1.0 + (-w[0] - w[1] * x).exp());
            Data { labels: ["hours of study", "chance of passing"], points, model }
        } else {
            Data { labels: ["x", "y"], points, model: |w, x| w[0] + w[1] * x }
        }
    }
}

impl FromStr for DataSet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let choices = Self::NAMES.join(", ");
        let unknown =
            || Error::of("data", format!("there is no data set `{name}`; choose from {choices}"));
        Self::ALL.into_iter().find(|set| set.name().eq_ignore_ascii_case(name)).ok_or_else(unknown)
    }
}

/// A loss with named variables.
pub struct Problem {
    /// The loss.
    pub objective: Box<dyn Objective>,
    /// Its variables, in the order of the weights.
    pub variables: Vec<String>,
    /// The formula as it was typed, or the name of the data set.
    pub text: String,
    /// The data set, if the loss is not a formula.
    pub data_set: Option<DataSet>,
    /// The least and the greatest value of each variable; empty if there are no bounds.
    pub(crate) bounds: Vec<(f64, f64)>,
    /// About how many operations the loss takes on one row.
    pub(crate) size: usize,
}

impl Problem {
    /// The problem of minimising a formula.
    ///
    /// # Errors
    /// If the formula cannot be read, or has no variable.
    pub fn formula(text: &str) -> Result<Self, Error> {
        let formula: Formula = text.parse()?;
        let (variables, size) = (formula.variables().to_vec(), formula.size());
        if variables.is_empty() {
            let value = formula.loss(&[]);
            let message = format!("the formula has no variable to change; its value is {value}");
            return Err(Error::of("formula", message));
        }
        Ok(Self {
            objective: Box::new(formula),
            variables,
            text: text.into(),
            data_set: None,
            bounds: Vec::new(),
            size,
        })
    }

    /// The problem of fitting a data set.
    pub fn fitting(set: DataSet) -> Self {
        let variables = vec!["intercept".into(), "slope".into()];
        let (objective, text) = (Box::new(set.objective()), set.name().into());
        Self { objective, variables, text, data_set: Some(set), bounds: Vec::new(), size: 1 }
    }

    /// The formula on one line and cut to the length of a heading, or the model and its data.
    pub fn title(&self) -> String {
        const LENGTH: usize = 70;
        let line = match self.data_set {
            Some(DataSet::TenPoints) => "Least squares on ten points".into(),
            Some(DataSet::HoursOfStudy) => "Logistic regression on hours of study".into(),
            Some(DataSet::Generated) => "Least squares on 200 generated points".into(),
            None => self.text.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        line.char_indices()
            .nth(LENGTH)
            .map_or(line.clone(), |(end, _)| format!("{}…", &line[..end]))
    }

    /// The rows of the data. A formula counts as one.
    pub(crate) fn rows(&self) -> usize {
        self.objective.rows().max(1)
    }

    /// The batches of this size, or of all rows.
    pub(crate) fn order(&self, batch: Option<usize>) -> Order {
        let size = batch.unwrap_or(usize::MAX);
        let shuffles = size < self.rows() && self.data_set != Some(DataSet::TenPoints);
        Order { size, shuffled: shuffles.then(|| Shuffled::new(size, 1)) }
    }

    /// Named runs on this problem, ready to be drawn.
    ///
    /// # Errors
    /// If a trace is of another problem.
    pub fn comparison<'a>(
        &'a self,
        runs: &[(&str, &'a Trace)],
    ) -> Result<Comparison<'a>, gd_plot::Error> {
        Ok(Comparison::new(&*self.objective, &self.variables, runs)?
            .data(self.data_set.map(DataSet::data)))
    }
}

/// The order in which a [`Problem`]'s rows are taken.
#[derive(Clone, Debug)]
pub struct Order {
    size: usize,
    shuffled: Option<Shuffled>,
}

impl Sampler for Order {
    fn size(&self) -> usize {
        self.size
    }

    fn order(&mut self, epoch: u64, rows: usize) -> Batch<'_> {
        self.shuffled.as_mut().map_or(Batch::All, |shuffled| shuffled.order(epoch, rows))
    }
}

/// "1 step", "2 steps".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
