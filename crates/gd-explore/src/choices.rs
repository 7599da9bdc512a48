//! Lists of settings, of which every combination runs.

use std::{fmt, str::FromStr};

use gd_core::{AnyMethod, Lbfgs, Momentum, Plain, Rounded};

use crate::{Decay, Error, Plan};

/// Lists of settings. An empty list leaves its setting at the default.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// By default L-BFGS; momentum if there are momenta, and plain descent if a rule is implied.
    pub methods: Vec<AnyMethod>,
    /// A method takes the rates that name it or, if none does, those that name no method.
    pub rates: Vec<Rate>,
    /// For the methods that have a μ.
    pub momenta: Vec<f64>,
    /// For the methods that do not search.
    pub batches: Vec<usize>,
    /// For the methods that do not search.
    pub decay: Option<Decay>,
    /// The starts.
    pub starts: Vec<Vec<f64>>,
}

/// A learning rate, written `0.1`, or `adam=0.1` for one method alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    /// The name of that method.
    pub method: Option<&'static str>,
    /// η
    pub value: f64,
}

impl Choices {
    /// The most runs in a comparison.
    pub const RUNS: usize = 1000;

    /// Every combination, in the order of the lists.
    ///
    /// # Errors
    /// If a list repeats a value, no method heeds a setting, or there are too many combinations.
    pub fn plans(&self) -> Result<Vec<Plan>, Error> {
        let methods = if self.methods.is_empty() { &self.implied_methods() } else { &self.methods };
        let mut plans = Vec::new();
        for &method in methods {
            let bare = Plan { method, rate: None, decay: None, batch: None, start: Vec::new() };
            let rates_of =
                |name| Vec::from_iter(self.rates.iter().filter(|rate| rate.method == name));
            let own = rates_of(Some(method.name()));
            let rates = if own.is_empty() { rates_of(None) } else { own };
            let momenta = if bare.momentum().is_some() { &self.momenta[..] } else { &[] };
            let (batches, decay) =
                if bare.searches() { (&[][..], None) } else { (&self.batches[..], self.decay) };

            let mut some = vec![Plan { decay, ..bare }];
            some = vary(some, &rates, |plan, rate| Plan { rate: Some(rate.value), ..plan })?;
            some = vary(some, momenta, |plan, &mu| plan.with_momentum(mu))?;
            some = vary(some, batches, |plan, &size| Plan { batch: Some(size), ..plan })?;
            plans.extend(vary(some, &self.starts, |plan, start| Plan {
                start: start.clone(),
                ..plan
            })?);
            few_enough(plans.len())?;
        }
        self.check(methods, &plans)?;
        Ok(plans)
    }

    fn implied_methods(&self) -> Vec<AnyMethod> {
        let named = distinct(self.rates.iter().filter_map(|rate| rate.method?.parse().ok()));
        let needs_rule = !self.rates.is_empty() || !self.batches.is_empty() || self.decay.is_some();
        match (named.is_empty(), self.momenta.is_empty(), needs_rule) {
            (false, ..) => named,
            (_, false, _) => vec![AnyMethod::Momentum(Momentum::default())],
            (.., true) => vec![AnyMethod::Plain(Plain)],
            _ => vec![AnyMethod::Lbfgs(Lbfgs::default())],
        }
    }

    fn check(&self, methods: &[AnyMethod], plans: &[Plan]) -> Result<(), Error> {
        once("method", methods, |method| method.name().into())?;
        once("rate", &self.rates, Rate::to_string)?;
        once("momentum", &self.momenta, f64::to_string)?;
        once("batch", &self.batches, usize::to_string)?;
        once("start", &self.starts, |start| list(start))?;
        for rate in &self.rates {
            let heeds = |plan: &Plan| {
                plan.rate.map(f64::to_bits) == Some(rate.value.to_bits())
                    && rate.method.is_none_or(|name| name == plan.method.name())
            };
            let message = format!("--rate {rate} applies to none of the methods");
            Error::unless(plans.iter().any(heeds), "rate", message)?;
        }
        let has_momentum = plans.iter().any(|plan| plan.momentum().is_some());
        let message = "--momentum applies only to the methods momentum and nesterov";
        Error::unless(self.momenta.is_empty() || has_momentum, "momentum", message)?;
        for (name, is_given) in
            [("decay", self.decay.is_some()), ("batch", !self.batches.is_empty())]
        {
            let message = format!(
                "--{name} does not apply to a method that searches for its step; choose a rule"
            );
            Error::unless(!is_given || !plans.iter().all(Plan::searches), name, message)?;
        }
        Ok(())
    }

    /// The lists whose combinations are just these plans, if there are such lists.
    pub(crate) fn behind(plans: &[Plan]) -> Option<Self> {
        let with_rates = |named: bool| Self {
            methods: distinct(plans.iter().filter_map(|plan| plan.method.name().parse().ok())),
            rates: distinct(plans.iter().filter_map(|plan| {
                Some(Rate { method: named.then(|| plan.method.name()), value: plan.rate? })
            })),
            momenta: distinct(plans.iter().filter_map(Plan::momentum)),
            batches: distinct(plans.iter().filter_map(|plan| plan.batch)),
            decay: plans.iter().find_map(|plan| plan.decay),
            starts: distinct(plans.iter().map(|plan| plan.start.clone())),
        };
        let wanted = distinct(plans.iter());
        [false, true].map(with_rates).into_iter().find(|choices| {
            let found = choices.plans().unwrap_or_default();
            found.len() == wanted.len() && found.iter().all(|plan| plans.contains(plan))
        })
    }
}

/// The options of `descend` that give these lists.
impl fmt::Display for Choices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let starts = self.starts.iter().map(|start| ("start", list(start)));
        let options = starts.chain([
            ("method", joined(self.methods.iter().map(AnyMethod::name), ",")),
            ("rate", joined(&self.rates, ",")),
            ("momentum", list(&self.momenta)),
            ("batch", joined(&self.batches, ",")),
            ("decay", joined(self.decay, ",")),
        ]);
        let given = options.filter(|(_, values)| !values.is_empty());
        f.write_str(&joined(given.map(|(name, values)| format!("--{name} {values}")), " "))
    }
}

impl FromStr for Rate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (method, value) = match text.split_once('=') {
            Some((name, value)) => (Some(name.parse::<AnyMethod>()?.name()), value),
            None => (None, text),
        };
        let message = "a rate is a number such as 0.1, or one for a method such as adam=0.1";
        Ok(Self { method, value: value.trim().parse().map_err(|_| Error::of("rate", message))? })
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.method.map_or(String::new(), |name| format!("{name}="));
        write!(f, "{method}{}", exact(self.value))
    }
}

/// Each plan with each of the values, if there are any.
fn vary<T>(
    plans: Vec<Plan>,
    values: &[T],
    set: impl Fn(Plan, &T) -> Plan,
) -> Result<Vec<Plan>, Error> {
    if values.is_empty() {
        return Ok(plans);
    }
    few_enough(plans.len() * values.len())?;
    Ok(plans.iter().flat_map(|plan| values.iter().map(|value| set(plan.clone(), value))).collect())
}

fn few_enough(runs: usize) -> Result<(), Error> {
    let message = format!("the lists combine to more than {} runs", Choices::RUNS);
    Error::unless(runs <= Choices::RUNS, "method", message)
}

fn once<T: PartialEq>(
    name: &'static str,
    values: &[T],
    show: fn(&T) -> String,
) -> Result<(), Error> {
    match (1..values.len()).find(|&i| values[..i].contains(&values[i])) {
        Some(i) => Err(Error::of(name, format!("--{name} names {} twice", show(&values[i])))),
        None => Ok(()),
    }
}

fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for value in values {
        if !kept.contains(&value) {
            kept.push(value);
        }
    }
    kept
}

pub(crate) fn joined(values: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    Vec::from_iter(values.into_iter().map(|value| value.to_string())).join(separator)
}

/// A number that reads back as it is.
pub(crate) fn exact(value: f64) -> Rounded {
    Rounded(value, 17)
}

pub(crate) fn list(values: &[f64]) -> String {
    joined(values.iter().copied().map(exact), ",")
}
