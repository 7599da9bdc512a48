//! The fixtures hold one table of four rows, as pyarrow (zstd, version 2 pages), polars (zstd) and
//! DuckDB (snappy) write it. Its last row has a null.

use std::sync::Arc;

use ::parquet::basic::Compression;
use ::parquet::data_type::DoubleType;
use ::parquet::file::properties::WriterProperties;
use ::parquet::file::writer::SerializedFileWriter;
use ::parquet::schema::parser::parse_message_type;
use gd_io::ndarray::array;

use crate::blocks::{assert_all_fail, assert_reads_as};
use crate::*;

const FIXTURES: [&[u8]; 3] = [
    include_bytes!("fixtures/pyarrow.parquet"),
    include_bytes!("fixtures/polars.parquet"),
    include_bytes!("fixtures/duckdb.parquet"),
];

#[test]
fn types_are_taken_at_their_word() {
    for bytes in FIXTURES {
        let data = table(bytes);
        assert_eq!(
            data.schema.feature_names(),
            ["count", "price", "day", "at", "flag=true", "code=NA"]
        );
        let expected = array![
            [4_294_967_295., -1.25, -1., 1.25, 1., 0.],
            [1., 0.1, 2., 1.5, 0., 1.],
            [2., 3., 19_753., 1.75, 1., 0.]
        ];
        assert_eq!((data.rows.features.to_dense(), &data.rows.left_out[..]), (expected, &[3][..]));
        assert_noted(&data.rows, "Left out `tags` (lists");
        assert_fails(
            read(bytes, &with_features(&["tags"], target("y"))),
            "column `tags`: it holds lists",
        );
        assert_fails(
            read(bytes, &with_features(&["cost"], target("y"))),
            "the columns are `y`, `count`",
        );
        assert_fails(
            read(&bytes[..bytes.len() - 1], &target("y")),
            "the Parquet file cannot be read",
        );
    }
}

#[test]
fn a_model_of_text_reads_parquet_and_keeps_its_cells() {
    let schema = table(
        "at,code,flag,y\n2024-01-31,007,TRUE,1\n2024-02-01,7,FALSE,2\n2024-02-03,7,FALSE,3\n",
    )
    .schema;
    let rows = schema.reader().keep(["day", "at"]).read(file(FIXTURES[1])).unwrap();
    assert_eq!(rows.features.to_dense(), array![[1.25, 0., 1.], [1.75, 0., 1.], [1., 1., 0.]]);
    assert_eq!([&rows.kept[0].1[0], &rows.kept[1].1[0]], ["1969-12-31", "1970-01-02T06:00:00"]);
    let dated = table("count,y\n2024-01-31,1\n2024-02-01,2\n2024-02-03,3\n").schema;
    assert_fails(
        dated.read(file(FIXTURES[1])),
        "row 1, column `count`: `4294967295` is not a date",
    );
    let numeric = Options { numeric: strings(&["code"]), ..with_features(&["code"], target("y")) };
    assert_eq!(
        read(FIXTURES[2], &numeric).unwrap().rows.features.to_dense(),
        array![[7.], [7.], [7.]]
    );
}

/// Row groups with these rows, of columns in which the cell of a row is a function of the name.
fn written(names: &[&str], groups: &[std::ops::Range<usize>], codec: Compression) -> NamedTempFile {
    let fields = String::from_iter(names.iter().map(|name| format!("required double {name};")));
    let schema = Arc::new(parse_message_type(&format!("message m {{ {fields} }}")).unwrap());
    let properties = WriterProperties::builder().set_compression(codec).build();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    for rows in groups {
        let mut group = writer.next_row_group().unwrap();
        for name in names {
            let values = Vec::from_iter(rows.clone().map(|row| cell(name, row)));
            let mut column = group.next_column().unwrap().unwrap();
            column.typed::<DoubleType>().write_batch(&values, None, None).unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file(writer.into_inner().unwrap())
}

fn cell(name: &str, row: usize) -> f64 {
    match (name, row) {
        ("x", 777) => f64::NAN,
        ("z", 40_000) => f64::INFINITY,
        _ => (row * usize::from(name.as_bytes()[0])) as f64 / 4.0,
    }
}

#[test]
fn row_groups_and_files_read_as_the_same_text_does() {
    let files = [
        written(
            &["x", "z", "y"],
            &[0..20_000, 20_000..20_001, 20_001..30_000],
            Compression::LZ4_RAW,
        ),
        written(
            &["y", "x", "z"],
            &[30_000..31_000, 31_000..40_000],
            Compression::GZIP(Default::default()),
        ),
    ];
    let text = lines("x,z,y", 40_000, |row| {
        ["x", "z", "y"].map(|name| cell(name, row).to_string()).join(",")
    });
    let expected = read(text, &target("y")).unwrap();
    let whole = written(&["x", "z", "y"], std::slice::from_ref(&(0..40_000)), Compression::SNAPPY);
    let data = assert_reads_as(&files, whole, &target("y")).into_dataset().unwrap();
    assert_eq!(
        (data.rows.features.to_dense(), data.target),
        (expected.rows.features.to_dense(), expected.target)
    );

    let infinite = written(&["z", "y"], &[0..25_000, 25_000..50_000], Compression::UNCOMPRESSED);
    assert_all_fail(&[infinite], &target("y"), "row 40001, column `z`: `inf` is infinite");
    let files =
        [file(FIXTURES[0]), written(&["day", "y"], &[0..2, 2..3], Compression::UNCOMPRESSED)];
    assert_all_fail(&files, &with_features(&["day"], target("y")), "`day` holds numbers, unlike");
}
