//! Reading each file format for a fit, and scoring and predicting files, small and large.

use std::io::Write;

mod brief;

use criterion::{BenchmarkId, Throughput, criterion_main};
use flate2::{Compression, write::GzEncoder};
use gd_fit::Fit;
use gd_io::Options;
use gd_io::ndarray::{Array2, ArrayView1};
use ndarray_npy::WriteNpyExt;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const COLUMNS: usize = 20;

/// A line for each row of the matrix, with a cell for each of its numbers.
fn text(matrix: &Array2<f64>, separator: &str, cell: impl Fn(usize, f64) -> String) -> String {
    let line = |row: ArrayView1<f64>| {
        let cells: Vec<_> = row.iter().enumerate().map(|(column, &x)| cell(column, x)).collect();
        cells.join(separator) + "\n"
    };
    matrix.outer_iter().map(line).collect()
}

/// The matrix in each format. Its first column is the target.
fn formats(matrix: &Array2<f64>) -> [(&'static str, Vec<u8>); 7] {
    let short = text(matrix, ",", |_, x| format!("{x:.6}"));
    let mixed = text(matrix, ",", |column, x| match column % 4 {
        1 => format!("level {}x", (5.0 * x) as i32),
        2 => format!("2024-05-{:02}", (15.0 + 13.0 * x) as i32),
        _ if x > 0.998 => "NA".into(),
        _ => format!("{x:.6}"),
    });
    let libsvm = text(matrix, " ", |column, x| match column {
        0 => u8::from(x > 0.0).to_string(),
        _ => format!("{}:{x:.6}", 100 * column + (99.0 * x.abs()) as usize),
    });
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(short.as_bytes()).unwrap();
    let mut npy = Vec::new();
    matrix.write_npy(&mut npy).unwrap();
    [
        ("csv_full_precision", text(matrix, ",", |_, x| x.to_string()).into()),
        ("csv_decimal_comma", short.replace(',', ";").replace('.', ",").into()),
        ("csv", short.into()),
        ("csv_gzip", gzip.finish().unwrap()),
        ("csv_mixed", mixed.into()),
        ("libsvm", libsvm.into()),
        ("npy", npy),
    ]
}

fn read() {
    let mut c = brief::criterion();
    let folder = tempfile::tempdir().unwrap();
    let (path, target_path) = (folder.path().join("data"), folder.path().join("y.npy"));
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut group = c.benchmark_group("read");
    group.sample_size(10);
    for rows in [100, 20_000, 200_000] {
        let matrix = Array2::from_shape_simple_fn((rows, COLUMNS), || rng.random_range(-1.0..1.0));
        ndarray_npy::write_npy(&target_path, &matrix.column(0)).unwrap();
        for (format, bytes) in formats(&matrix) {
            let target = match format {
                "libsvm" => None,
                "npy" => Some(target_path.display().to_string()),
                _ => Some("1".into()),
            };
            let options = Options { target, ..Options::default() };
            std::fs::write(&path, &bytes).unwrap();
            group.throughput(Throughput::Bytes(bytes.len() as u64));
            group.bench_function(BenchmarkId::new(format, rows), |b| {
                b.iter(|| gd_io::read(&path, &options).unwrap());
            });
        }
    }
    group.finish();
}

/// Holding rows out, scoring a classifier, and predicting its file.
fn score() {
    let mut c = brief::criterion();
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut group = c.benchmark_group("score");
    group.sample_size(10);
    for rows in [100, 200_000] {
        let matrix = Array2::from_shape_simple_fn((rows, COLUMNS), || rng.random_range(-1.0..1.0));
        let cell =
            |column, x: f64| if column == 0 { (x > 0.0).to_string() } else { format!("{x:.6}") };
        std::fs::write(&file, text(&matrix, ",", cell)).unwrap();
        let options = Options::target("1");
        let data = gd_io::read(&file, &options).unwrap();
        let model = Fit::suited_to(&data.schema).l2(0.01).run_on(&data).unwrap();
        group.bench_function(BenchmarkId::new("holdout", rows), |b| {
            b.iter(|| {
                gd_fit::hold_out(gd_io::open(&file, &options).unwrap(), &options, 0.2, 0).unwrap()
            });
        });
        group.bench_function(BenchmarkId::new("scores", rows), |b| {
            b.iter(|| model.scores(&data, &data).unwrap());
        });
        group.bench_function(BenchmarkId::new("predict_file", rows), |b| {
            b.iter(|| model.predict_file(&file).unwrap());
        });
    }
    group.finish();
}

criterion_main!(read, score);
