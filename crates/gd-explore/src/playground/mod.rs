//! The playground: one function from a request to its numbers and pictures.

mod command;
mod map;
mod presets;
mod query;
mod ranges;
mod runs;
mod scene;
mod settings;
mod stability;
mod update;

use std::hash::{DefaultHasher, Hash, Hasher};

use gd_core::AnyMethod;
use gd_plot::{Color, Figure, Format, Frame};
use serde_json::{Value, json};

use self::query::Query;
pub use self::settings::Settings;
use crate::{Error, legend, names};

/// Answers a request of the page: its address, with `ask=` one of the following.
///
/// | `ask` | Reply |
/// |---|---|
/// | `scene`, the default | JSON: the completed address, the runs, the update, the pictures and the command |
/// | `diagnosis` | JSON: the selected run's diagnosis, and the address that takes its advice |
/// | `map` | JSON: the map over η and μ |
/// | `menu` | JSON: the problems and the methods |
/// | `png`, `svg`, `gif`, `csv` | The figure or the steps, as a file |
///
/// A request that cannot be met gets JSON with the keys `error` and `setting`. The work is bounded
/// whatever the request.
pub fn answer(request: &str) -> Vec<u8> {
    reply(request).unwrap_or_else(|error| {
        let setting = match &error {
            Error::Formula(_) => "formula",
            Error::Setting { name, .. } => name,
            _ => "",
        };
        json!({ "error": error.to_string(), "setting": setting }).to_string().into()
    })
}

fn reply(request: &str) -> Result<Vec<u8>, Error> {
    let query = Query::new(request);
    let json = match query.text("ask").unwrap_or("scene") {
        "menu" => {
            json!({ "problems": presets::PRESETS, "methods": AnyMethod::NAMES, "runs": query::RUNS })
        }
        "scene" => scene::of(&request.parse()?, &query)?,
        "diagnosis" => diagnosis(&request.parse()?)?,
        "map" => map::of(&request.parse()?, &query)?,
        extension => return file(&request.parse()?, extension),
    };
    Ok(json.to_string().into())
}

fn diagnosis(settings: &Settings) -> Result<Value, Error> {
    let plan = &settings.plans()[settings.selected];
    let diagnosis = plan.solve(&settings.problem, settings.stop)?.diagnosis;
    let Some(mut diagnosis) = diagnosis else { return Ok(json!({ "lines": [], "advised": null })) };
    // The slider shows what the curvature means for the rate, and the page is short of room.
    diagnosis.curvature.take_if(|_| !diagnosis.troubles.is_empty());
    Ok(json!({
        "lines": Vec::from_iter(diagnosis.to_string().lines()),
        "advised": diagnosis.trial.map(|_| settings.address_with(&plan.advised(&diagnosis.advice))),
    }))
}

fn file(settings: &Settings, extension: &str) -> Result<Vec<u8>, Error> {
    let (plans, problem) = (settings.plans(), &settings.problem);
    let outcomes = settings.outcomes()?;
    let names = names(&plans);
    if extension == "csv" {
        let runs = names.iter().zip(&outcomes).map(|(name, end)| (name.as_str(), &end.trace));
        return Ok(gd_plot::traces_as_csv(&problem.variables, &Vec::from_iter(runs))?);
    }
    let format = Format::of(format!("figure.{extension}"))?;
    let legends: Vec<_> =
        names.iter().zip(&outcomes).map(|(name, end)| legend(name, end)).collect();
    let comparison = settings.comparison(legends.iter().map(String::as_str), &outcomes)?;
    Ok(comparison.figure(&settings.views())?.title(problem.title()).render(format)?)
}

/// Gives a figure the size of its place on the page, which the request names as `WIDTHxHEIGHT`.
fn sized<'a>(figure: Figure<'a>, query: &Query, place: &'static str) -> Result<Figure<'a>, Error> {
    const SIDES: std::ops::RangeInclusive<u32> = 64..=4096;
    let (width, height) =
        query.text(place).and_then(|size| size.split_once('x')).unwrap_or(("640", "480"));
    let [width, height] = [width, height].map(|side| query::parse::<u32>(place, side));
    let [width, height] = [width?, height?].map(|side| side.clamp(*SIDES.start(), *SIDES.end()));
    Ok(figure.size(width, height).lettering(query.value("lettering")?.unwrap_or(14)))
}

fn frame(Frame { corners, values }: Frame) -> Value {
    json!({ "corners": corners, "values": values })
}

fn css(Color(red, green, blue): Color) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// A short name for all that something depends on, by which the page knows when to ask anew.
fn key(inputs: &impl std::fmt::Debug) -> String {
    let mut hasher = DefaultHasher::new();
    format!("{inputs:?}").hash(&mut hasher);
    format!("{:x}", hasher.finish())
}
