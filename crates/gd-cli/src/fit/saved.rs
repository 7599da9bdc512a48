//! A model's file: the model, and beside it the schema by which other files are read.

use anyhow::{Context, ensure};
use gd_fit::Model;
use gd_io::Schema;
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Serialize)]
struct Saved<'a> {
    #[serde(flatten)]
    model: &'a Model,
    schema: &'a Schema,
}

#[derive(Deserialize)]
struct Beside {
    schema: Option<Schema>,
}

/// Writes as every other output is written: through a link, and into a pipe or a device.
pub fn save(path: &Path, model: &Model, schema: &Schema) -> anyhow::Result<()> {
    let json = crate::output::json(&Saved { model, schema })?;
    Ok(gd_plot::write_whole(path, |file| file.write_all(json.as_bytes()))?)
}

/// Opens a model whose classes are indices into the schema's labels.
pub fn load(path: &Path) -> anyhow::Result<(Model, Schema)> {
    let (model, Beside { schema }) = Model::load_with(path)?;
    let refusal = format!("{} cannot be opened as a model", path.display());
    let schema = schema.with_context(|| {
        format!("{refusal}: it does not say how to read its columns; save it with `descend fit`")
    })?;
    let (features, coefficients) = (schema.feature_count(), model.coefficients.ncols());
    ensure!(
        features == coefficients,
        "{refusal}: it has {coefficients} coefficients for {features} features"
    );
    let labels = schema.labels().unwrap_or_default().len();
    ensure!(
        model.classes.iter().copied().eq((0..labels).map(|class| class as f64)),
        "{refusal}: its classes do not match its {labels} labels"
    );
    Ok((model, schema))
}
