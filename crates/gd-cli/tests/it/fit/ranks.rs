//! Fits under `mpiexec`, with its ranks on this machine.

use super::large::{FITS, assert_same_fit, csv, sales};
use super::*;
use std::sync::Mutex;

/// A rank spins while it waits, so jobs that share a few cores are slow.
static ONE_JOB: Mutex<()> = Mutex::new(());

impl Folder {
    fn on_ranks(&self, count: usize, line: &str) -> Ran {
        let _only = ONE_JOB.lock();
        let output =
            self.shell(&format!("set -f; timeout 200 mpiexec -hosts 127.0.0.1 -n {count} {line}"));
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Ran { code: output.status.code().unwrap(), stdout, stderr }
    }

    fn fit_on_ranks(&self, count: usize, arguments: &str) -> Value {
        let quoted = arguments.replace(' ', "' '");
        self.on_ranks(count, &format!("$0 fit '{quoted}' --json")).json()
    }
}

#[test]
fn any_number_of_ranks_fit_one_sorted_file_as_one_process_does() {
    let folder = Folder::with(&[("all.csv", &csv(&sales(60_000)))]);
    for (options, ranks) in FITS.iter().zip([3, 4, 2, 2, 1, 2]) {
        let expected = folder.json(&format!("fit all.csv {options}"));
        assert_same_fit(&folder.fit_on_ranks(ranks, &format!("all.csv {options}")), &expected);
    }
    let expected = folder.json("fit all.csv --target y");
    let found =
        folder.fit_on_ranks(2, "all.csv --target y --memory 1MB --plot fit.svg --save model.json");
    assert_same_fit(&found, &expected);
    assert_eq!(found["ranks"]["count"], 2);
    assert_has(&folder.read("model.json"), "shop=s9");
    assert_has(&folder.read("fit.svg"), "AUC");
}

#[test]
fn shares_may_be_uneven_or_empty_and_have_levels_of_their_own() {
    // Files this short are never split, so two of four ranks have no rows.
    let rows = sales(150);
    let folder = Folder::with(&[("1.csv", &csv(&rows[..30])), ("2.csv", &csv(&rows[30..]))]);
    let arguments = "1.csv 2.csv --target y --l2 0.01";
    let expected = folder.json(&format!("fit {arguments}"));
    assert_eq!(expected["reference_levels"]["shop"], "last");
    (1..=4).for_each(|ranks| assert_same_fit(&folder.fit_on_ranks(ranks, arguments), &expected));
}

#[test]
fn bad_input_on_one_rank_is_one_message() {
    let mut rows = sales(20_000);
    let folder = Folder::with(&[("good.csv", &csv(&rows)), ("model.json", "earlier")]);
    rows[17_000] += ",7";
    folder.write("bad.csv", csv(&rows));
    let line = "fit good.csv bad.csv --target y --save model.json";
    let (ran, alone) = (folder.on_ranks(3, &format!("$0 {line}")), folder.run(line));
    ran.assert_refused("bad.csv");
    ran.assert_refused("line 17002");
    assert_eq!((ran.stderr, &*folder.read("model.json")), (alone.stderr, "earlier"));

    for arguments in ["good.csv --target z", "good.csv --save no/folder", "--wrong"] {
        let ran = folder.on_ranks(2, &format!("$0 fit {arguments}"));
        assert_eq!((ran.code, ran.stderr.matches("error:").count()), (2, 1), "{ran:?}");
    }
}

#[test]
fn a_killed_rank_ends_the_job_and_leaves_the_earlier_model() {
    let folder = Folder::with(&[("all.csv", &csv(&sales(5000))), ("model.json", "earlier")]);
    let fit = "$0 fit all.csv --target y --batch 8 --epochs 1000000 --save model.json";
    let ran = folder.on_ranks(1, &format!("{fit} : -n 1 timeout -s KILL 2 {fit}"));
    // 124 would be the time limit of the whole job.
    assert!(![0, 124].contains(&ran.code), "{ran:?}");
    assert_eq!(folder.read("model.json"), "earlier");
}
