//! Data files into matrices: delimited text as people write it, libsvm, `.npy` and, with the
//! feature `parquet`, Parquet. Each may be gzipped.
//!
//! [`read`] gives the features and target for a fit, and a [`Schema`] to save with the model. The
//! schema then reads other files into the same columns, and guesses nothing about their values.
//!
//! ```
//! use gd_io::{Options, ndarray::array};
//!
//! # let folder = std::env::temp_dir().join("gd-io-example");
//! # std::fs::create_dir_all(&folder)?;
//! # std::env::set_current_dir(folder)?;
//! std::fs::write("cars.csv", "mpg;weight;origin\n18,5;3504;usa\n24;2372;japan\n27;2130;japan\n")?;
//! let data = gd_io::read("cars.csv", &Options::target("mpg"))?;
//! assert_eq!(data.schema.feature_names(), ["weight", "origin=usa"]);
//! assert_eq!(data.target, array![18.5, 24.0, 27.0]);
//!
//! std::fs::write("new.csv", "Origin,Weight\nUSA,3000\nJapan,NA\n")?;
//! let new = data.schema.read("new.csv")?;
//! assert_eq!(new.features.to_dense(), array![[3000.0, 1.0]]);
//! assert_eq!(new.left_out, [1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Files`] reads several files as one table, within a budget of memory and on any number of ranks.
//! Large files are parsed in parallel, on the current rayon pool. Small ones start no threads.

mod cell;
mod encode;
mod error;
mod features;
mod files;
mod formats;
mod infer;
mod job;
pub mod limits;
mod note;
mod opened;
mod options;
mod reader;
mod schema;
mod store;
mod table;

pub use cell::Kind;
pub use encode::{Batches, Block, Blocks, Dataset, Rows};
pub use error::{Cause, Error, Place, Problem};
pub use features::{Features, Mapped, View};
pub use files::Files;
pub use job::Progress;
pub use note::{Note, Unfit};
pub use opened::{Opened, open, read};
pub use options::{DateOrder, Decimal, Dialect, Header, Options, Setting, TargetKind};
pub use reader::Reader;
pub use schema::{Factor, Schema};
pub use {ndarray, sprs};
