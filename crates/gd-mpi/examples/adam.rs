//! Mini-batch Adam on a logistic regression whose rows are spread over the ranks.
//!
//! ```text
//! cargo build --release -p gd-mpi --features mpi --example adam
//! mpiexec -n 4 target/release/examples/adam
//! ```

use gd_data::{Generator, Shuffled, ndarray::s};
use gd_mpi::gd_core::{Adam, Descent};
use gd_mpi::{Ranks, Spread, World};
use gd_problems::Linear;

const ROWS: usize = 20_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let world = World::join()?;

    // A real program would read only its share.
    let data = Generator::new(ROWS, 10).seed(1).classification()?;
    let own = ROWS * world.rank() / world.count()..ROWS * (world.rank() + 1) / world.count();
    let share = Linear::logistic(data.x.slice(s![own.clone(), ..]), data.y.slice(s![own]))?;
    let start = share.zeros();

    let all = Spread::new::<f64>(Some(share), &world)?;
    let descent = Descent::new(&all, Adam::default()).rate(0.02).batches(Shuffled::new(500, 7));
    let found = descent.max_steps(200).minimize(start)?;
    if world.rank() == 0 {
        println!("loss {:.9}", found.loss);
    }
    world.leave();
    Ok(())
}
