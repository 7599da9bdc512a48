//! Files of many blocks, which are parsed in parallel.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::*;

#[test]
fn numbers_are_rounded_as_the_standard_library_rounds_them() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut digits = |count: std::ops::Range<usize>| -> String {
        (0..rng.random_range(count)).map(|_| char::from(rng.random_range(b'0'..=b'9'))).collect()
    };
    let spell = |row: usize| match row % 5 {
        0 => format!("{}.{}", digits(1..10), digits(1..12)),
        1 => format!("-{}.{}", digits(1..3), digits(12..27)),
        2 => format!("0.00000{}", digits(1..22)),
        3 => format!(
            "{}.{}e{}{}",
            digits(1..2),
            digits(1..19),
            ["+0", "-0", "-"][row % 3],
            digits(1..3)
        ),
        _ => digits(1..21),
    };
    let cells: Vec<_> = (0..100_000).map(spell).collect();
    let text = lines("x;y", cells.len(), |row| format!("{};{row}", cells[row]));
    for text in [text.replace(';', ","), text.replace('.', ",")] {
        for (cell, value) in cells.iter().zip(table(text).rows.features.to_dense()) {
            assert_eq!(value.to_bits(), cell.parse::<f64>().unwrap().to_bits(), "{cell}");
        }
    }
}

#[test]
fn quoted_line_ends_cross_blocks() {
    let levels = ["\"a\r\n\"\"b\"\",\r\n\"", "c\"", " \"d\""];
    let text = lines("c,y\r", 120_000, |row| format!("{},{row}\r", levels[row % 3]));
    let data = table(&text);
    for (row, cells) in data.rows.features.to_dense().outer_iter().enumerate() {
        assert_eq!((cells[0] + 2. * cells[1], data.target[row]), ((row % 3) as f64, row as f64));
    }
    assert_fails(read(text + "c,x\n", &target("y")), "line 200002, column `y`");
}

#[test]
fn late_rows_count_as_much_as_early_ones() {
    let data = table(lines("c;x;y", 150_000, |row| match row {
        ..60_000 => format!(";1;{row}"),
        _ => format!("{};2,5;{row}", ["a", "b"][row % 2]),
    }));
    assert_eq!(data.schema.feature_names(), ["x", "c=b"]);
    assert_eq!(data.rows.features.to_dense().sum(), 90_000. * 2.5 + 45_000.);
}

#[test]
fn libsvm_rows_keep_their_order_and_lines() {
    let text = lines("# note", 100_000, |row| format!("{row} {}:{row} 9:1", row % 7));
    let data = read(&text, &Options::default()).unwrap();
    for (row, cells) in data.rows.features.to_dense().outer_iter().enumerate() {
        assert_eq!([data.target[row], cells[row % 7], cells.sum() - 1.], [row as f64; 3]);
    }
    assert_fails(read(text + "1 x\n", &Options::default()), "line 100002");
}

#[test]
fn a_row_reads_the_same_with_and_without_a_quote_in_it() {
    let cells =
        ["0", "-0", "7", "-12345678", "123456789", " 5", "6 ", "+3", "1e3", "2.5", "", "NA", "-"];
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let rows = Vec::from_iter((0..3_000).map(|row| {
        let mut cell = || if row < 300 { "1" } else { cells[rng.random_range(0..cells.len())] };
        let code = if row < 300 { "1" } else { ["007", "7", "70"][row % 3] };
        format!("{},{},{code},{row}{}", cell(), cell(), ["", "\r"][row % 2])
    }));
    let [bare, quoted] = ["", "\""].map(|quote| {
        let word = |row: usize| "abcdefghijk"[..1 + row % 11].to_owned();
        let text = lines("c,u,v,k,y", rows.len(), |row| {
            format!("{quote}{}{quote},{}", word(row), rows[row])
        });
        read(text, &Options { impute: true, ..target("y") }).unwrap()
    });
    assert_eq!((&bare.schema, &bare.rows.notes), (&quoted.schema, &quoted.rows.notes));
    assert_eq!(bare.rows.features.to_dense(), quoted.rows.features.to_dense());
    assert_eq!(bare.schema.factors().map(|it| it.features.len()).collect::<Vec<_>>(), [10, 3]);
}
