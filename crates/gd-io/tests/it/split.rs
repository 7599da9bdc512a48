//! Rows that are held out of a fit.

use gd_io::ndarray::array;

use crate::*;

fn split(text: &str, options: &Options, held: &[usize]) -> Result<(Dataset, Dataset), Error> {
    let file = file(text);
    let (fitted, test) =
        gd_io::open(&file, options)?.hold_out(options, |row, _| held.contains(&row))?;
    Ok((fitted.into_dataset().unwrap(), test.into_dataset().unwrap()))
}

#[test]
fn the_schema_is_that_of_a_file_without_the_held_out_rows() {
    let rows = ["1,a,1,1", "900,new,2,2", ",b,1,3", "3,a,1,4", ",b,5,5", "5,b,,6"];
    let text =
        |chosen: &[usize]| lines("Title\nx,c,w,y", chosen.len(), |at| rows[chosen[at]].into());
    let options = Options { impute: true, weights: Some("w".into()), ..target("y") };
    let (training, test) = split(&text(&[0, 1, 2, 3, 4, 5]), &options, &[1, 4, 5]).unwrap();
    let alone = read(text(&[0, 2, 3]), &options).unwrap();
    assert_eq!((&training.schema, &training.rows.notes), (&alone.schema, &alone.rows.notes));
    assert_eq!(training.rows.features.to_dense(), alone.rows.features.to_dense());
    assert_eq!(test.rows.features.to_dense(), array![[900., 0., 0., 1.], [2., 1., 1., 0.]]);
    assert_eq!((test.target, test.weights), (array![2., 5.], Some(array![2., 5.])));
}

#[test]
fn a_bad_cell_keeps_its_line_on_either_side() {
    let text = "x,y\n1,1\n\n2,2\n3,3\n4o,4\n5,5\n";
    for held in [[0, 1], [1, 3]] {
        assert_fails(split(text, &target("y"), &held), "line 6, column `x`");
    }
    assert_fails(split(text, &target("y"), &[]), "none for the test");
}

#[test]
fn libsvm_takes_its_width_from_the_fitted_rows() {
    let text = "1 1:1\n2 0:2 5:1\n3 2:3\n4 1:4\n";
    let (training, test) = split(text, &Options::default(), &[1]).unwrap();
    assert_eq!(training.rows.features.to_dense(), array![[0., 1., 0.], [0., 0., 3.], [0., 4., 0.]]);
    assert_eq!((test.rows.features.to_dense(), test.target), (array![[2., 0., 0.]], array![2.]));
}
