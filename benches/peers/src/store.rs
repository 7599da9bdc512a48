//! The data sets as files, written once so that every contender reads the same numbers.

use anyhow::Result;
use gd_benches::{Data, Features, Recipe};
use gd_problems::SparseMatrix;
use ndarray::{Array1, aview1};
use ndarray_npy::{ReadableElement, read_npy, write_npy};
use std::{fs, path::Path};

/// The folder of a data set's files.
pub fn folder(Recipe(rows, columns, kind, loss): Recipe) -> String {
    format!("data/{rows}x{columns}-{kind:?}-{loss:?}").replace(['(', ')', ' '], "").to_lowercase()
}

/// Writes a data set's arrays, unless they are there.
fn provide(recipe: Recipe) -> Result<()> {
    let file = |name: &str| Path::new(&folder(recipe)).join(name);
    if !file("y.npy").exists() {
        fs::create_dir_all(folder(recipe))?;
        let Data { x, y } = recipe.generate();
        match x {
            Features::Dense(x) => write_npy(file("x.npy"), &x)?,
            Features::Sparse(x) => {
                let (starts, indices, values) = x.into_raw_storage();
                write_npy(file("starts.npy"), &aview1(&starts).mapv(|start| start as u32))?;
                write_npy(file("indices.npy"), &aview1(&indices))?;
                write_npy(file("values.npy"), &aview1(&values))?;
            }
        }
        // The targets come last and whole, as the sign that the rest is complete.
        write_npy(file("unfinished"), &y)?;
        fs::rename(file("unfinished"), file("y.npy"))?;
    }
    Ok(())
}

fn load(recipe @ Recipe(rows, columns, ..): Recipe) -> Result<Data> {
    fn list<T: ReadableElement>(path: String) -> Result<Vec<T>> {
        Ok(read_npy::<_, Array1<T>>(path)?.into_raw_vec_and_offset().0)
    }
    let file = |name: &str| format!("{}/{name}.npy", folder(recipe));
    provide(recipe)?;
    let x = if Path::new(&file("starts")).exists() {
        let starts = list::<u32>(file("starts"))?.into_iter().map(|start| start as usize).collect();
        let (indices, values) = (list(file("indices"))?, list(file("values"))?);
        Features::Sparse(SparseMatrix::new((rows, columns), starts, indices, values))
    } else {
        Features::Dense(read_npy(file("x"))?)
    };
    Ok(Data { x, y: read_npy(file("y"))? })
}

/// Keeps the data set that was last asked for, which is generated if it is new.
#[derive(Default)]
pub struct Loaded(Option<(Recipe, Data)>);

impl Loaded {
    pub fn get(&mut self, recipe: Recipe) -> Result<&Data> {
        let kept = self.0.take().filter(|(kept, _)| *kept == recipe);
        Ok(&self.0.insert(kept.map_or_else(|| load(recipe).map(|data| (recipe, data)), Ok)?).1)
    }
}
