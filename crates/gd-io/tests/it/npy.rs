use gd_io::ndarray::{Array2, Array3, ArrayBase, Data, Dimension, ShapeBuilder, array};
use gd_io::{Features, View};
use ndarray_npy::{WritableElement, WriteNpyExt};

use crate::*;

fn npy<T: WritableElement>(array: &ArrayBase<impl Data<Elem = T>, impl Dimension>) -> Vec<u8> {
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
