//! Damaged files and schemas give an error or a consistent result, never a panic.

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use crate::*;

const PIECES: [&str; 20] = [
    ",", ";", "\t", " ", "\n", "\r", "\"", "'", "#", "# ", ":", "-", ".", "0", "9", "NA", "é",
    "1e999", "\0", "Total",
];

fn mutated(text: &str, rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..rng.random_range(1..4) {
        let start = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(start + rng.random_range(0..5));
        bytes.splice(start..end, PIECES.choose(rng).unwrap().bytes().take(rng.random_range(0..9)));
    }
    bytes
}

fn assert_consistent(rows: &Rows, schema: &Schema) {
    let (count, width) = rows.features.dim();
    let imputed = schema.factors().filter(|factor| factor.shares.is_some()).count();
    assert!([0, imputed].contains(&(width - schema.feature_count())));
    assert_eq!(rows.aligned().flatten().count(), count);
    assert!(count > 0 && (width > 1000 || rows.features.to_dense().iter().all(|x| x.is_finite())));
}

#[test]
fn mutated_files_and_schemas() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for (text, options) in [
        (
            "Title\nx,c,d,y\n1.5,a,2024-01-31,p\n2,\"b\",2024-02-01 10:30,q\n3,a,,p\n4,b,1 Mar 24,q\n",
            target("y"),
        ),
        (
            "\"x\" \"c\" \"y\"\n\"1\" 01 \"NA\" 1\n\"2\" NA \"b\" 2\n\"3\" 02 NA 4\n\nSource: me\n",
            Options { impute: true, categorical: strings(&["c=b"]), ..target("y") },
        ),
        ("1,5;$2;3\n4;$5,25;6\n7;$1.000;9\n", target("3")),
        ("# note\n1 qid:1 1:0.5 3:1\n-1 2:1e3\n", Options::default()),
    ] {
        let clean = read(text, &options).unwrap();
        let json = serde_json::to_string(&clean.schema).unwrap();
        let mut accepted = 0;
        for _ in 0..500 {
            let damaged = file(mutated(text, &mut rng));
            let results = [
                gd_io::read(&damaged, &options),
                clean.schema.reader().read_with_target(&damaged, None),
            ];
            for data in results.into_iter().flatten() {
                assert_consistent(&data.rows, &data.schema);
                assert_eq!(data.target.len(), data.rows.features.dim().0);
                accepted += 1;
            }
            if let Ok(schema) = serde_json::from_slice::<Schema>(&mutated(&json, &mut rng))
                && let Ok(rows) = schema.read(file(text))
            {
                assert_consistent(&rows, &schema);
            }
        }
        assert!(accepted > 50, "only {accepted} mutations got past the parser");
    }
}
