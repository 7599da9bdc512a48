use crate::{Error, random};
use ndarray::{Array1, Array2};
use ndarray_rand::RandomExt;
use rand::Rng;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

/// A recipe for data with normally distributed columns and known weights.
#[must_use]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Generator {
    rows: usize,
    columns: usize,
    seed: u64,
    noise: f64,
    intercept: f64,
    weights: Option<Vec<f64>>,
    shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Correlation(f64),
    ConditionNumber(f64),
}

/// Generated data, with the truth behind it.
#[derive(Clone, Debug, PartialEq)]
pub struct Generated {
    /// The features, a row for each observation.
    pub x: Array2<f64>,
    /// The targets: numbers, or the labels 0 and 1.
    pub y: Array1<f64>,
    /// The true weights.
    pub weights: Array1<f64>,
    /// The true intercept.
    pub intercept: f64,
}

impl Generator {
    /// Independent columns of variance 1, no intercept, and seed 0.
    pub fn new(rows: usize, columns: usize) -> Self {
        Self {
            rows,
            columns,
            seed: 0,
            noise: 1.0,
            intercept: 0.0,
            weights: None,
            shape: Shape::Correlation(0.0),
        }
    }

    /// Another seed gives other data.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The scale of the noise, 1 by default; see [`regression`](Self::regression) and
    /// [`classification`](Self::classification).
    pub fn noise(self, scale: f64) -> Self {
        Self { noise: scale, ..self }
    }

    /// The true intercept.
    pub fn intercept(self, intercept: f64) -> Self {
        Self { intercept, ..self }
    }

    /// The true weights. By default they are random, with a length near 2.
    pub fn weights(self, weights: impl IntoIterator<Item = f64>) -> Self {
        Self { weights: Some(weights.into_iter().collect()), ..self }
    }

    /// Correlates columns i and j by ρ^|i − j|. Replaces a condition number.
    pub fn correlation(self, rho: f64) -> Self {
        Self { shape: Shape::Correlation(rho), ..self }
    }

    /// Lets the columns' variances fall evenly, on a log scale, from 1 to 1/κ, so that their covariance
    /// has condition number κ. Replaces a correlation.
    pub fn condition_number(self, kappa: f64) -> Self {
        Self { shape: Shape::ConditionNumber(kappa), ..self }
    }

    /// y = intercept + x·w + noise·N(0, 1)
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn regression(&self) -> Result<Generated, Error> {
        let mut random = random(self.seed, 2);
        self.generate(|margin, noise| margin + noise * random.sample::<f64, _>(StandardNormal))
    }

    /// y = 1 with probability σ((intercept + x·w)/noise), else 0. With the default noise the true
    /// weights are those of logistic regression; with none the classes are separable.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn classification(&self) -> Result<Generated, Error> {
        let mut random = random(self.seed, 2);
        self.generate(|margin, noise| {
            let chance: f64 = random.sample(rand_distr::Open01);
            f64::from(margin > noise * (chance / (1.0 - chance)).ln())
        })
    }

    fn generate(&self, mut target: impl FnMut(f64, f64) -> f64) -> Result<Generated, Error> {
        Error::if_negative("the noise", self.noise)?;
        let x = self.features()?;
        let weights = match &self.weights {
            Some(weights) => Array1::from(weights.clone()),
            None => {
                Array1::<f64>::random_using(self.columns, StandardNormal, &mut random(self.seed, 1))
                    * 2.0
                    / (self.columns as f64).sqrt()
            }
        };
        Error::unless_length("the list of true weights", self.columns, weights.len())?;
        if !(weights.sum() + self.intercept).is_finite() {
            return Err(Error::NotFinite("a true weight or the intercept"));
        }
        let y = x.dot(&weights).mapv_into(|margin| target(self.intercept + margin, self.noise));
        Ok(Generated { x, y, weights, intercept: self.intercept })
    }

    fn features(&self) -> Result<Array2<f64>, Error> {
        let cells = self.rows as f64 * self.columns as f64;
        Error::unless(
            (1.0..=1e10).contains(&cells),
            "rows times columns",
            "from 1 to 10¹⁰",
            cells,
        )?;
        let mut x = Array2::<f64>::random_using(
            (self.rows, self.columns),
            StandardNormal,
            &mut random(self.seed, 0),
        );
        match self.shape {
            Shape::Correlation(rho) => {
                Error::unless(rho.abs() < 1.0, "the correlation", "between −1 and 1", rho)?;
                let fresh = (1.0 - rho * rho).sqrt();
                for mut row in x.rows_mut() {
                    (1..self.columns).for_each(|j| row[j] = rho * row[j - 1] + fresh * row[j]);
                }
            }
            Shape::ConditionNumber(kappa) => {
                Error::unless(
                    kappa >= 1.0 && kappa.is_finite(),
                    "the condition number",
                    "finite and at least 1",
                    kappa,
                )?;
                Error::unless(
                    self.columns > 1 || kappa == 1.0,
                    "the condition number of one column",
                    "1",
                    kappa,
                )?;
                x *=
                    &Array1::linspace(0.0, -0.5, self.columns).mapv_into(|power| kappa.powf(power));
            }
        }
        Ok(x)
    }
}
