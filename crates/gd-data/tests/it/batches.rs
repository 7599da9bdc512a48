use gd_data::gd_core::Sampler;
use gd_data::{InOrder, Shuffled};

fn epoch(sampler: &mut impl Sampler, epoch: u64, rows: usize) -> Vec<Vec<usize>> {
    let steps = sampler.steps_per_epoch(rows);
    let batch = |step| {
        let batch = sampler.batch(step, rows);
        (0..batch.count(rows)).map(|i| batch.row(i)).collect()
    };
    (epoch * steps..(epoch + 1) * steps).map(batch).collect()
}

#[test]
fn an_epoch_has_each_row_once_in_full_batches_and_a_rest() {
    for rows in 1..=20 {
        for size in (1..=21).chain([usize::MAX]) {
            let all = Vec::from_iter(0..rows);
            let stored = Vec::from_iter(all.chunks(size).map(<[_]>::to_vec));
            let mut shuffled = Shuffled::new(size, 3);
            for number in 0..3 {
                assert_eq!(epoch(&mut InOrder(size), number, rows), stored);
                let batches = epoch(&mut shuffled, number, rows);
                assert!(batches.iter().map(Vec::len).eq(stored.iter().map(Vec::len)));
                let mut seen = batches.concat();
                seen.sort_unstable();
                assert_eq!(seen, all);
            }
        }
    }
}

#[test]
fn the_order_follows_from_seed_and_epoch_alone() {
    let order = |size, seed, number| epoch(&mut Shuffled::new(size, seed), number, 50).concat();
    assert_eq!(order(1, 3, 4), order(7, 3, 4));
    for (seed, number) in [(3, 5), (4, 4), (4, 3)] {
        assert_ne!(order(1, 3, 4), order(1, seed, number));
    }

    let mut used = Shuffled::new(7, 3);
    for (number, rows) in [(4, 50), (0, 50), (9, 50), (9, 20), (4, 50)] {
        let mut saved: Shuffled =
            serde_json::from_str(&serde_json::to_string(&used).unwrap()).unwrap();
        let fresh = epoch(&mut Shuffled::new(7, 3), number, rows);
        assert_eq!(epoch(&mut used, number, rows), fresh);
        assert_eq!(epoch(&mut saved, number, rows), fresh);
    }
}

#[test]
fn every_order_is_equally_likely() {
    let (mut sampler, mut counts) = (Shuffled::new(1, 0), std::collections::BTreeMap::new());
    (0..24_000).for_each(|number| *counts.entry(epoch(&mut sampler, number, 4)).or_insert(0) += 1);
    assert_eq!(counts.len(), 24);
    // Five standard deviations of 31.
    assert!(counts.values().all(|count| (845..=1155).contains(count)), "{counts:?}");
}

/// Saved checkpoints rely on the order, so a new release of `rand` must not change it unnoticed.
#[test]
fn the_order_is_that_of_the_first_release() {
    assert_eq!(epoch(&mut Shuffled::new(10, 1), 2, 10).concat(), [7, 1, 6, 4, 3, 5, 8, 0, 9, 2]);
}
