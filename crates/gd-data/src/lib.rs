//! Data for gradient descent: generators, shuffled batches and splits. A seed gives the same data and
//! the same order on every run.
//!
//! ```
//! use gd_data::{Generator, Shuffled, gd_core::Sampler, train_test};
//!
//! let data = Generator::new(100, 3).correlation(0.9).seed(7).regression()?;
//! let (x_train, _y_train) = train_test(100, 0.2, 7)?.train_rows(&data.x, &data.y)?;
//! assert_eq!(x_train.dim(), (80, 3));
//!
//! let mut batches = Shuffled::new(32, 7);
//! assert_eq!(batches.batch(2, 80).count(80), 16);
//! # Ok::<(), gd_data::Error>(())
//! ```

mod generator;
pub mod lecture;
mod shuffled;
mod split;

pub use gd_core::{self, Error, InOrder};
pub use generator::{Generated, Generator};
pub use ndarray;
pub use shuffled::Shuffled;
pub use split::{Split, k_fold, train_test};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// One of a seed's independent streams. Unlike `StdRng`, ChaCha is the same in every release of `rand`.
fn random(seed: u64, stream: u64) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(stream);
    random
}
