//! Gradient descent by comparison: this rate against that, with momentum and without.
//!
//! ```
//! let reply = gd_explore::answer("problem=quartic&method=momentum&momentum=0.7");
//! assert!(String::from_utf8(reply)?.contains("2.042137"));
//! # Ok::<(), std::string::FromUtf8Error>(())
//! ```
//!
//! [`answer`] is the whole playground: every number and picture of the [page](PAGE) comes from it,
//! through [`serve`] or as WebAssembly. [`Choices`] turns lists of settings into [`Plan`]s to run on
//! a [`Problem`], for the playground and the command line alike.

mod choices;
mod error;
mod plan;
mod playground;
mod problem;
#[cfg(not(target_family = "wasm"))]
mod server;
mod solution;
mod values;
#[cfg(target_family = "wasm")]
mod wasm;

pub use choices::{Choices, Rate};
pub use error::Error;
pub use plan::{Decay, Plan, Stop, legend, names, status_name};
pub use playground::{Settings, answer};
pub use problem::{DataSet, Order, Problem, count};
#[cfg(not(target_family = "wasm"))]
pub use server::serve;
pub use solution::Solution;
pub use values::{interval, number, range};

/// The page's files, by name. They also need an `engine.js`, which passes requests to [`answer`].
pub const PAGE: [(&str, &str); 3] = [
    ("index.html", include_str!("../page/index.html")),
    ("style.css", include_str!("../page/style.css")),
    ("script.js", include_str!("../page/script.js")),
];

/// The `engine.js` that runs this crate's WebAssembly module, given in base64, with no server.
pub fn webassembly_engine(module: &str) -> String {
    include_str!("../page/engine-wasm.js").replace("MODULE_IN_BASE64", module)
}
