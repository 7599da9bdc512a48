//! The text files that jobs start from.

use anyhow::Result;
use compare::{job::Job, store};
use gd_benches::{Data, Features, Recipe};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::io::{self, Write};
use std::path::Path;

pub const FLIGHTS: &str = "flights.csv";

/// Writes those that `job` needs, unless they are there.
pub fn provide(job: Job, data: Option<(Recipe, &Data)>) -> Result<()> {
    let write = |path: &str, text: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
        if Path::new(path).exists() { Ok(()) } else { gd_plot::write_whole(path, |out| text(out)) }
    };
    match (job, data) {
        (Job::ReadFlights, _) => write(FLIGHTS, &flights)?,
        (_, Some((recipe, data))) if job.reads_a_file() => {
            let folder = store::folder(recipe);
            write(&format!("{folder}/table.csv"), &|out| csv(recipe, data, out))?;
            if matches!(job, Job::FitCapped { .. }) {
                write(&format!("{folder}/table.vw"), &|out| vowpal_wabbit(data, out))?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Column j is called `xj`, and the level whose indicator it is `xjx`. The first level is `a`.
fn csv(recipe: Recipe, data: &Data, out: &mut dyn Write) -> io::Result<()> {
    let (factors, x) = (recipe.factors(), data.matrix());
    let numbers = factors.first().map_or(recipe.1, |factor| factor.start);
    (0..numbers).try_for_each(|column| write!(out, "x{column},"))?;
    (0..factors.len()).try_for_each(|factor| write!(out, "text{factor},"))?;
    writeln!(out, "y")?;
    for (row, y) in data.y.iter().enumerate() {
        (0..numbers).try_for_each(|column| write!(out, "{:.6},", x.value(row, column)))?;
        for factor in &factors {
            match entries(data, row).find(|(column, _)| factor.contains(column)) {
                Some((column, _)) => write!(out, "x{column}x,")?,
                None => write!(out, "a,")?,
            }
        }
        writeln!(out, "{y}")?;
    }
    Ok(())
}

/// Features are named by their columns' numbers, which need no hashing and cannot collide.
fn vowpal_wabbit(data: &Data, out: &mut dyn Write) -> io::Result<()> {
    for (row, y) in data.y.iter().enumerate() {
        write!(out, "{} |", 2.0 * y - 1.0)?;
        for (column, value) in entries(data, row) {
            if value == 1.0 {
                write!(out, " {column}")
            } else {
                write!(out, " {column}:{value:.6}")
            }?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn entries(data: &Data, row: usize) -> impl Iterator<Item = (usize, f64)> {
    let Features::Sparse(x) = &data.x else { unreachable!("text columns are sparse") };
    x.indptr().outer_inds_sz(row).map(|at| (x.indices()[at] as usize, x.data()[at]))
}

/// Random cells in the shape of a year's flights from New York, of which 3% were cancelled.
fn flights(out: &mut dyn Write) -> io::Result<()> {
    const ROWS: u32 = 336_776;
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    writeln!(
        out,
        "year,month,day,dep_time,sched_dep_time,dep_delay,arr_time,sched_arr_time,arr_delay,\
         carrier,flight,tailnum,origin,dest,air_time,distance,hour,minute,time_hour"
    )?;
    for row in 0..ROWS {
        let (month, day) = (1 + row * 12 / ROWS, 1 + row * 12 * 28 / ROWS % 28);
        let [hour, minute, arrival, flight, distance] =
            [5..24, 0..60, 1..2400, 1..6000, 80..5000].map(|range| random.random_range(range));
        let [departed, late, arrived, delay, airborne] = match row % 37 {
            0 => Default::default(),
            _ => [1..2400, -20..120, 1..2400, -50..120, 20..700]
                .map(|range| format!("{}.0", random.random_range(range))),
        };
        let mut level = |levels: f64| (random.random::<f64>().powi(2) * levels) as u32;
        let code = |level: u32, length: u32| {
            String::from_iter(
                (0..length).map(|i| char::from(b'B' + (level / 20u32.pow(i) % 20) as u8)),
            )
        };
        let (carrier, origin) = (code(level(16.0), 2), code(level(3.0), 3));
        let (destination, aircraft) = (code(level(104.0), 3), level(4037.0));
        let (scheduled, owner) = (100 * hour + minute, code(aircraft / 900, 2));
        writeln!(
            out,
            "2013,{month},{day},{departed},{scheduled},{late},{arrived},{arrival},{delay},{carrier},\
             {flight},N{}{owner},{origin},{destination},{airborne},{distance},{hour},{minute},\
             2013-{month:02}-{day:02}T{hour:02}:00:00Z",
            100 + aircraft % 900
        )?;
    }
    Ok(())
}
