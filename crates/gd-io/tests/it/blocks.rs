//! However rows are spread over files, blocks and ranks, they read as one file in memory does.

use std::path::Path;
use std::sync::{Arc, Mutex};

use flate2::{Compression, write::GzEncoder};
use gd_io::ndarray::{Array1, Array2, ShapeBuilder};
use gd_io::{Blocks, Files, Progress, TargetKind};
use gd_ranks::on_threads;

use crate::npy::npy;
use crate::*;

pub const LEAST: usize = 1_000_000;
const AMPLE: usize = 1 << 30;

/// Each row's features that are not 0, with its target and weight.
pub type Contents = Vec<(Vec<(usize, f64)>, f64, Option<f64>)>;

fn entries(view: gd_io::View) -> Vec<Vec<(usize, f64)>> {
    let nonzero = |row: &mut dyn Iterator<Item = (usize, &f64)>| {
        row.map(|(at, &x)| (at, x)).filter(|it| it.1 != 0.0).collect()
    };
    match view {
        gd_io::View::Sparse(x) => {
            x.check_compressed_structure().unwrap();
            x.outer_iterator().map(|row| nonzero(&mut row.iter())).collect()
        }
        _ => view.to_dense().outer_iter().map(|row| nonzero(&mut row.iter().enumerate())).collect(),
    }
}

pub fn contents(blocks: &Blocks) -> Contents {
    let mut rows = Vec::new();
    for at in 0..blocks.len() {
        let block = blocks.get(at).unwrap();
        assert_eq!(block.target().len(), blocks.rows_in(at));
        for (row, features) in entries(block.features()).into_iter().enumerate() {
            rows.push((features, block.target()[row], block.weights().map(|all| all[row])));
        }
    }
    rows
}

/// What each of this many ranks makes of the files.
pub fn shared<T: Send>(
    paths: &[impl AsRef<Path> + Sync],
    (ranks, memory): (usize, usize),
    read: impl Fn(Files) -> T + Sync,
) -> Vec<T> {
    on_threads(ranks, |ranks| read(Files::new(paths).memory(memory).ranks(ranks)))
}

const WAYS: [(usize, usize); 4] = [(1, AMPLE), (1, LEAST), (2, AMPLE), (5, LEAST)];

#[track_caller]
fn assert_same(shares: &[Blocks], expected: &Blocks) {
    let mut rows = Vec::new();
    for share in shares {
        assert_eq!((share.schema(), share.notes()), (expected.schema(), expected.notes()));
        assert_eq!((share.rows(), share.left_out()), (expected.rows(), expected.left_out()));
        assert_eq!(share.first_row(), rows.len());
        rows.extend(contents(share));
    }
    assert!(rows == contents(expected), "the rows differ on {} ranks", shares.len());
}

/// Reads the files in each way, and gives what that is the same as.
#[track_caller]
pub fn assert_reads_as(
    paths: &[impl AsRef<Path> + Sync],
    one: impl AsRef<Path>,
    options: &Options,
) -> Blocks {
    let expected = Blocks::from(gd_io::read(one, options).unwrap());
    for way in WAYS {
        assert_same(
            &shared(paths, way, |files| files.open(options)?.blocks(options))
                .into_iter()
                .map(Result::unwrap)
                .collect::<Vec<_>>(),
            &expected,
        );
    }
    expected
}

#[track_caller]
pub fn assert_all_fail(paths: &[impl AsRef<Path> + Sync], options: &Options, words: &str) {
    for way in WAYS {
        for result in shared(paths, way, |files| files.open(options)?.blocks(options)) {
            assert_fails(result, words);
        }
    }
}

const ROWS: usize = 30_000;
const HEADER: &str = "id,code,when,price,kind,shop,x,w,y";

/// A table that is sorted by class, with gaps, unique texts, and levels that occur late or only in
/// incomplete rows.
fn row(row: usize) -> String {
    let when =
        format!("2024-01-{:02} {:02}:{:02}:{:02}", 1 + row % 28, row % 23, row % 59, row % 53);
    let price = format!("\"${},{:03}.5\"", 1 + row % 9, row % 997);
    let kind = match row {
        7_000 => "lost",
        29_990.. => "late",
        _ => ["a", "A", "b", "", "\"c,\nd\""][row % 5],
    };
    let x = if row.is_multiple_of(1_000) { "NA".into() } else { (row as f64 / 7.0).to_string() };
    let (id, shop, y) = (row * 7_919 % ROWS, row * row % 1_999, row / 20_000);
    format!("{id},k{row},{when},{price},{kind},s{shop},{x},{},{y}", 0.1 * (row % 4) as f64)
}

#[test]
fn one_file_reads_the_same_in_blocks_and_on_ranks() {
    let one = file(
        lines(&format!("A title\n{HEADER}"), ROWS, row) + "Total,,,,,,1,1,1\n\nSource: none\n",
    );
    let weighted = Options { weights: Some("w".into()), ..target("y") };
    let data = assert_reads_as(&[&one], &one, &weighted);
    let names = data.schema().feature_names();
    assert_eq!(names[..6], ["when", "price", "x", "kind=b", "kind=c, d", "kind=late"]);
    assert_eq!((data.left_out(), data.is_sparse()), (ROWS / 5 - 2 + ROWS / 1_000, true));
    for words in [
        "`id` (row numbers",
        "`code` (identifiers",
        "line 36001, a row of totals",
        "from line 36003",
    ] {
        assert_noted(&data.whole().unwrap().rows, words);
    }
    let imputed = Options { impute: true, exclude: strings(&["shop"]), ..weighted };
    assert!(!assert_reads_as(&[&one], &one, &imputed).is_sparse());
    let blocks = Files::new([&one]).memory(LEAST).open(&imputed).unwrap().blocks(&imputed).unwrap();
    assert!(blocks.whole().is_none() && blocks.len() > 10);
}

#[test]
fn several_files_are_one_table() {
    let swapped = |row: usize| format!("{};{}", row % 3, format!("{}.25", row).replace('.', ","));
    let plain = |row: usize| format!("{row}.25,{}", row % 3);
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    std::io::Write::write_all(&mut gzip, lines("x,y", 9_000, |row| plain(5_003 + row)).as_bytes())
        .unwrap();
    let files = [
        file(""),
        file(lines("x,y", 3, plain)),
        file("x,y\n"),
        file(lines("\u{feff}Y;X", 5_000, |row| swapped(3 + row))),
        file(gzip.finish().unwrap()),
    ];
    assert_reads_as(&files, file(lines("x,y", 14_003, plain)), &target("y"));
}

#[test]
fn files_that_disagree_are_named() {
    let first = file("x,z,y\n1,2,3\n");
    for (text, words) in [
        ("x,y\n1,2\n", ": the file has no column `z`, unlike /"),
        ("x,z,y,v\n1,2,3,4\n", ": the file also has `v`, unlike /"),
        ("1 1:2\n", ": the file is libsvm, unlike /"),
        ("y,z,x\n\n1,2,3\n1,2,oops\n", ", line 4, column `x`: `oops` is not a number"),
    ] {
        let second = file(text);
        assert_all_fail(
            &[&first, &second],
            &target("y"),
            &format!("{}{words}", second.path().display()),
        );
    }
    assert_all_fail(&[first.path(), Path::new("nowhere.csv")], &target("y"), "nowhere.csv: ");
    let footed = file("x,z,y\n1,2,3\n4,5,6\nTotal,7,9\n");
    let data =
        Files::new([&first, &footed]).open(&target("y")).unwrap().read(&target("y")).unwrap();
    assert_noted(&data.rows, &format!("{}: Skipped line 4", footed.path().display()));
}

#[test]
fn a_bad_row_has_its_true_line_on_every_rank() {
    for (bad, words) in [
        ("1,k", "line 30002: the row has 2 cells"),
        ("see below", "line 30002: the row has 1 cell"),
        ("1,k,2024-01-01,$1,a,s1,1,1,7%", "line 30002, column `y`"),
        ("1,k,today,$1,a,s1,1,1,1", "line 30002, column `when`: `today` is not a date"),
        ("1,k,2024-01-01,$1,a,s1,1,-1,1", "line 30002, column `w`: `-1` is a negative weight"),
        ("1,k,2024-01-01,$1,a,s1,1,1,-1", "line 30002, column `y`: `-1` is out of"),
    ] {
        let text = lines(HEADER, ROWS, |at| if at == 25_000 { bad.into() } else { row(at) });
        let options = Options {
            weights: Some("w".into()),
            target_kind: TargetKind::NotNegative,
            ..target("y")
        };
        assert_all_fail(&[file(text)], &options, words);
    }
}

#[test]
fn shares_start_at_rows_whatever_the_quotes() {
    for cell in ["\"1,2\n3,4,4\n5,\"\"6\"\"\n\"", "\"\n\"", "5\"", "\"\"", "\"a\r\n\r\nb\" "] {
        let one =
            file(lines("c,y", 4_000, |row| format!("{},{row}", [cell, cell, "a", "b"][row % 4])));
        assert_reads_as(&[&one], &one, &target("y"));
    }
}

#[test]
fn libsvm_and_its_weights_read_the_same() {
    let one = file(lines("# note", 60_000, |row| {
        format!("{} {}:{row} 900:1", row / 50_000, 59_999 / (1 + row) % 800)
    }));
    let weights =
        file(lines("w", 60_000, |row| if row % 9 == 0 { "NA".into() } else { row.to_string() }));
    let options =
        Options { weights: Some(weights.path().display().to_string()), ..Options::default() };
    assert_eq!(assert_reads_as(&[&one], &one, &options).width(), 901);
}

#[test]
fn arrays_read_the_same() {
    let cell = |(row, column): (usize, usize)| (row * (column + 1) % 1_001) as f64;
    let x = Array2::from_shape_fn((40_000, 5), cell);
    let y = file(npy(&Array1::from_shape_fn(40_000, |row| row as i32)));
    let (options, one) = (target(y.path().to_str().unwrap()), file(npy(&x)));
    let halves = x.axis_chunks_iter(gd_io::ndarray::Axis(0), 25_000).map(|half| file(npy(&half)));
    assert_reads_as(&Vec::from_iter(halves), &one, &options);
    let fortran = Array2::from_shape_fn((40_000, 5).f(), cell);
    for bytes in
        [npy(&x), npy(&x.mapv(|x| x as f32)), npy(&fortran), npy(&fortran.mapv(|x| x as u16))]
    {
        assert_reads_as(&[file(bytes)], &one, &options);
    }
    let mut patchy = x;
    patchy[[39_000, 2]] = f64::NAN;
    let one = file(npy(&patchy));
    assert_eq!(assert_reads_as(&[&one], &one, &target("1")).left_out(), 1);
    patchy[[39_001, 2]] = f64::INFINITY;
    assert_all_fail(&[file(npy(&patchy))], &options, "row 39002, column `3`");
}

#[test]
fn the_same_rows_are_held_out() {
    let (one, options) = (file(lines(HEADER, ROWS, row)), Options { impute: true, ..target("y") });
    let is_held = |row: usize, rows: usize| row.is_multiple_of(7) || row + 10 >= rows;
    let some = |held| {
        let rows = Vec::from_iter((0..ROWS).filter(|&row| is_held(row, ROWS) == held));
        file(lines(HEADER, rows.len(), |at| row(rows[at])))
    };
    let fitted = gd_io::read(some(false), &options).unwrap();
    let test = fitted.schema.reader().read_with_target(some(true), None).unwrap();
    let expected = [fitted.into(), test.into()];
    for way in WAYS {
        let split =
            |files: Files| files.open(&options).unwrap().hold_out(&options, is_held).unwrap();
        let (fitted, test): (Vec<_>, Vec<_>) = shared(&[&one], way, split).into_iter().unzip();
        assert_same(&fitted, &expected[0]);
        assert_same(&test, &expected[1]);
    }
}

#[test]
fn batches_line_up_with_the_file() {
    let schema = table(lines(HEADER, 21_000, row)).schema;
    let (one, reader) = (file(lines(HEADER, ROWS, row)), schema.reader().keep(["code"]));
    let aligned = |rows: &Rows| {
        let features = entries(rows.features.view());
        let features = rows.aligned().map(|row| row.map(|row| features[row].clone()));
        Vec::from_iter(rows.kept[0].1.iter().cloned().zip(features))
    };
    let whole = reader.read(&one).unwrap();
    assert_noted(&whole, "has not seen `lost`, `late`");
    let batches = reader.batches(&Files::new([&one]).memory(LEAST)).unwrap();
    assert_eq!((batches.notes(), batches.left_out()), (&whole.notes[..], whole.left_out.len()));
    let rows = Vec::from_iter(batches.flat_map(|rows| aligned(&rows.unwrap())));
    assert!(rows == aligned(&whole) && rows[ROWS - 1] == (format!("k{}", ROWS - 1), None));
}

#[test]
fn progress_counts_all_ranks() {
    let text = lines(HEADER, ROWS, row);
    let (bytes, options) = (text.len() as u64, target("y"));
    for reports in shared(&[file(text)], (3, LEAST), |files| {
        let reports = Arc::new(Mutex::new(Vec::new()));
        let seen = reports.clone();
        let files = files.progress(move |it| seen.lock().unwrap().push(it));
        files.open(&options).unwrap().blocks(&options).unwrap();
        reports.lock().unwrap().clone()
    }) {
        assert!(reports.len() > 2 && reports.is_sorted_by_key(|it| (it.rows, it.bytes)));
        assert_eq!(reports.last(), Some(&Progress { rows: ROWS, bytes, total_bytes: Some(bytes) }));
    }
}

#[test]
fn a_budget_can_be_too_small() {
    let one = file("x,y\n1,2\n");
    assert_fails(
        Files::new([&one]).memory(LEAST - 1).open(&target("y")),
        "budget of 999999 bytes is too small",
    );
}
