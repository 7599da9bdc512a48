use gd_io::ndarray::{Array2, Array3, ArrayBase, Data, Dimension, ShapeBuilder, array};
use gd_io::{Features, View};
use ndarray_npy::{WritableElement, WriteNpyExt};

use crate::*;

pub fn npy<T: WritableElement>(array: &ArrayBase<impl Data<Elem = T>, impl Dimension>) -> Vec<u8> {
    let mut bytes = Vec::new();
    array.write_npy(&mut bytes).unwrap();
    bytes
}

fn with_target(x: Vec<u8>, y: Vec<u8>) -> Result<Dataset, Error> {
    let y = file(y);
    read(x, &target(y.path().to_str().unwrap()))
}

#[test]
fn floats_are_mapped_and_other_types_converted() {
    let x = array![[1., 2.], [3., 4.], [5., 6.]];
    let mut fortran = Array2::zeros((3, 2).f());
    fortran.assign(&x);
    let mut swapped = npy(&x.mapv(|v: f64| f64::from_bits(v.to_bits().swap_bytes())));
    let order = swapped.iter().position(|byte| b"<>".contains(byte)).unwrap();
    swapped[order] ^= b'<' ^ b'>';
    for (bytes, mapped) in [
        (npy(&x), true),
        (npy(&fortran), true),
        (npy(&x.mapv(|v| v as f32)), true),
        (npy(&x.mapv(|v| v as u8)), false),
        (npy(&fortran.mapv(|v| v as i64)), false),
        (swapped, false),
    ] {
        let data = with_target(bytes.clone(), npy(&array![true, false, true])).unwrap();
        assert_eq!(data.schema.feature_names(), ["1", "2"]);
        assert_eq!(data.target, array![1., 0., 1.]);
        for features in [&data.rows.features, &reread(&data, bytes).unwrap().features] {
            assert_eq!(features.to_dense(), x);
            assert_eq!(matches!(features, Features::Mapped(_)), mapped);
            assert!(mapped || matches!(features.view(), View::F64(x) if x.is_standard_layout()));
        }
    }
}

#[test]
fn nan_is_missing_and_infinity_an_error() {
    let y = || npy(&array![1., 2., f64::NAN, 4., 5.]);
    let data = with_target(npy(&array![f64::NAN, 20., 30., 40., 50.]), y()).unwrap();
    assert_eq!(data.rows.features.to_dense(), array![[20.], [40.], [50.]]);
    assert_eq!(data.rows.left_out, [0, 2]);
    let infinite = npy(&array![1., f32::INFINITY, 3., 4., 5.]);
    assert_fails(with_target(infinite, y()), "row 2, column `1`: `inf` is infinite");
}

#[test]
fn a_column_can_be_the_target() {
    let x = npy(&array![[1., 2., 3.], [4., 5., 6.], [7., 8., 9.]]);
    let data = read(&x, &target("2")).unwrap();
    assert_eq!(data.schema.feature_names(), ["1", "3"]);
    let test = data.schema.reader().read_with_target(file(&x), None).unwrap();
    assert_eq!(test.target, array![2., 5., 8.]);
    assert_eq!(test.rows.features.to_dense(), array![[1., 3.], [4., 6.], [7., 9.]]);
    assert_eq!(
        reread(&data, npy(&array![[1., 3.]])).unwrap().features.to_dense(),
        array![[1., 3.]]
    );
}

#[test]
fn wrong_and_damaged_arrays_are_refused() {
    let (x, y) = (npy(&array![[1., 2.], [3., 4.]]), || npy(&array![0, 1]));
    assert_fails(read(&x, &Options::default()), "needs a target");
    assert_fails(with_target(x.clone(), npy(&array![0, 1, 1])), "each of 2 rows");
    assert_fails(with_target(x[..x.len() - 1].to_vec(), y()), "damaged");
    assert_fails(
        with_target(npy(&Array3::<f64>::zeros((2, 2, 2))), y()),
        "[2, 2, 2] is not a matrix",
    );
    let with_header = |header: &str| {
        [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat()
    };
    let vast = "{'descr': '<f8', 'fortran_order': False, 'shape': (9000000000000000000, 9)}\n";
    assert_fails(with_target(with_header(vast), y()), "damaged");
    assert_fails(with_target(with_header(&vast.replace("<f8", "|O")), y()), "type `|O`");
    assert_fails(with_target(with_header(&"[".repeat(3000)), y()), "plain matrix");
    assert_fails(with_target(b"\x93NUMPY\x02\0\xff\xff\xff\xff{".to_vec(), y()), "damaged");
}

fn of_type(descriptor: &str, rows: usize, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descriptor}', 'fortran_order': False, 'shape': ({rows},), }}");
    [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), data].concat()
}

#[test]
fn half_floats_and_labels_of_text() {
    // IEEE 754's half precision for 1, −2.5 and 2⁻²⁴.
    let x = of_type("<f2", 3, &[0x00, 0x3c, 0x00, 0xc1, 0x01, 0x00]);
    let letters = "noé\0sì\0\0noé\0".chars().map(u32::from);
    for (y, labels) in [
        (
            of_type("<U4", 3, &Vec::from_iter(letters.clone().flat_map(u32::to_le_bytes))),
            ["noé", "sì"],
        ),
        (of_type(">U4", 3, &Vec::from_iter(letters.flat_map(u32::to_be_bytes))), ["noé", "sì"]),
        (of_type("|S3", 3, b"no\0yesno\0"), ["no", "yes"]),
        (
            npy(&array![1 << 60, (1 << 60) + 1, 1i64 << 60]),
            ["1152921504606846976", "1152921504606846977"],
        ),
    ] {
        let data = with_target(x.clone(), y).unwrap();
        assert_eq!(data.rows.features.to_dense(), array![[1.], [-2.5], [2f64.powi(-24)]]);
        assert_eq!(data.schema.labels().unwrap(), labels);
        assert_eq!(data.target, array![0., 1., 0.]);
    }
}

#[test]
fn the_options_apply_to_a_matrix() {
    let (x, y) = (npy(&array![[1., 5.], [-9., 6.], [3., 5.]]), file("1\n2\n4\n"));
    let dialect = Dialect { missing: Some(strings(&["-9"])), ..Dialect::default() };
    let options = Options {
        impute: true,
        categorical: strings(&["2"]),
        dialect,
        ..target(y.path().to_str().unwrap())
    };
    let data = read(&x, &options).unwrap();
    assert_eq!(data.rows.features.to_dense(), array![[1., 0., 0.], [2., 1., 1.], [3., 0., 0.]]);
    assert_eq!(reread(&data, x).unwrap().features.to_dense().row(1), array![2., 1., 1., 0.]);
}
