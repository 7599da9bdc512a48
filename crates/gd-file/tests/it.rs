//! Writing over files, through links and into folders that are not there.

use std::{fs, io};

use gd_file::{Destination, write_whole};

#[test]
fn a_failed_write_names_the_file_and_keeps_the_earlier_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    fs::write(&path, "earlier").unwrap();
    let error = write_whole(&path, |file| {
        file.write_all(b"half")?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert!(error.unwrap_err().to_string().contains("model.json"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_folder_or_a_path_in_none_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let cause = |path| Destination::of(path).unwrap_err().to_string();
    assert!(cause(folder.path().join("absent/file")).contains("there is no folder"));
    assert_eq!(cause(folder.path().into()), "it is a folder");
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_permissions_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [file, link, circle] = ["file", "link", "circle"].map(|name| folder.path().join(name));
    symlink("file", &link).unwrap();
    write_whole(&link, |file| file.write_all(b"first")).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    write_whole(&link, |file| file.write_all(b"later")).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&file).unwrap(), "later");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    symlink("circle", &circle).unwrap();
    assert!(write_whole(&circle, |_| Ok(())).unwrap_err().to_string().contains("loop of links"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_open_descriptor_is_appended_to() {
    use std::os::fd::AsRawFd;
    let log = tempfile::NamedTempFile::new().unwrap();
    fs::write(&log, "earlier, ").unwrap();
    write_whole(format!("/dev/fd/{}", log.as_raw_fd()), |file| file.write_all(b"later")).unwrap();
    assert_eq!(fs::read_to_string(&log).unwrap(), "earlier, later");
    for name in ["-", "/dev/stdout", "/dev/fd/1"] {
        assert_eq!(Destination::of(name).unwrap(), Destination::StandardOutput);
    }
}
