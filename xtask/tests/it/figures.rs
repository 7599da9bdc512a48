use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::{Command, Output},
};

const ANIMATED: [&str; 10] = [
    "sine-starts",
    "sine-rates",
    "quadratic-paths",
    "momentum-paths",
    "quartic-mu-0",
    "quartic-mu-70",
    "quartic-mu-65",
    "quartic-mu-90",
    "least-squares-fit",
    "logistic-fit",
];
const WITHOUT_RUNS: [&str; 3] = ["derivative-sign", "quadratic-surfaces", "quartic"];

fn figures(arguments: &[&str], out: &Path) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.arg("figures").args(arguments).arg("--out").arg(out).output().unwrap()
}

/// The files that drawing these figures leaves in a new folder.
fn draw(names: &[&str]) -> BTreeMap<String, Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let output = figures(names, folder.path());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let files = fs::read_dir(&folder).unwrap().map(Result::unwrap);
    files
        .map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap()))
        .collect()
}

#[test]
fn every_figure_gets_its_files_and_they_are_the_same_each_time() {
    let list = String::from_utf8(figures(&["--list"], Path::new("unused")).stdout).unwrap();
    assert_eq!(list.lines().count(), 24);
    let files = draw(&[]);
    let (gallery, mut place) = (str::from_utf8(&files["index.html"]).unwrap(), 0);
    for name in list.lines() {
        let kinds = [
            ("png", true),
            ("svg", true),
            ("gif", ANIMATED.contains(&name)),
            ("csv", !WITHOUT_RUNS.contains(&name)),
        ];
        for (extension, expected) in kinds {
            let file = format!("{name}.{extension}");
            assert_eq!(files.contains_key(&file), expected, "{file}");
            assert_eq!(gallery.contains(&format!("href=\"{file}\"")), expected, "{file}");
        }
        place += gallery[place..].find(&format!("<figure id=\"{name}\">")).expect(name);
    }
    assert!(!gallery.contains("://") && gallery.contains("|f′| &lt; 0.001"));
    for name in ANIMATED {
        let bytes = &files[&format!("{name}.gif")][..];
        let frames = gif::Decoder::new(bytes).unwrap().into_iter().map(Result::unwrap).count();
        assert!(frames >= 10 && bytes.len() < 3_000_000, "{name}");
    }
    assert!(files == draw(&[]));
}

#[test]
fn a_named_figure_is_drawn_alone_with_every_step_in_its_table() {
    let files = draw(&["momentum-loss"]);
    assert_eq!(
        Vec::from_iter(files.keys()),
        ["index.html", "momentum-loss.csv", "momentum-loss.png", "momentum-loss.svg"]
    );
    let rows: Vec<_> = str::from_utf8(&files["momentum-loss.csv"]).unwrap().lines().collect();
    assert_eq!(rows[..2], ["run,step,loss,w0,w1", "plain,0,96.0,-2.0,-4.0"]);
    assert_eq!(rows.len(), 1 + 2 * 101);
}

#[test]
fn an_unknown_name_or_an_unusable_folder_is_explained() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (name, expected) in [("nonsense", "momentum-sweep"), ("quartic", "cannot make the folder")]
    {
        let output = figures(&[name], &file.path().join("figures"));
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains(expected));
    }
}
