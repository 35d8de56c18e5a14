//! The file that `view` writes. `tests/viewer` runs it in a browser.

use bvhcook_tests::folder::Folder;

use crate::levels::*;

#[test]
fn the_page_replaces_only_its_own_kind() {
    let folder = Folder::with_level(&yard(4));
    folder.write("notes.html", "<!doctype html>\n<p>Mine").run("view level.bvh -o notes.html", 2);
    folder.run("view level.bvh -o page.txt", 2);
    folder.run("view missing.bvh -o page.html", 3);
    let pages = [0, 1].map(|_| (folder.run("view level.bvh -o page.html", 0), folder.read("page.html")).1);
    assert_eq!(pages[0], pages[1]);
}

#[test]
fn instances_stay_instances() {
    let folder = Folder::new();
    let bytes = cook(&forest(), "soa");
    folder.write("forest.bvh", &bytes).run("view forest.bvh -o page.html", 0);
    assert!(folder.read("page.html").len() < bytes.len() + 40_000);
}

#[cfg(unix)]
#[test]
fn without_an_output_it_opens_the_page() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::with_level(&yard(4));
    let browser = folder.write("browser", "#!/bin/sh\necho \"$1\" > opened\n").path("browser");
    std::fs::set_permissions(&browser, std::fs::Permissions::from_mode(0o755)).unwrap();
    bvhcook_tests::folder::exits(folder.program("mkfifo", "opened"), 0);
    bvhcook_tests::folder::exits(folder.command("view level.bvh").env("BROWSER", &browser), 0);
    let opened = String::from_utf8(folder.read("opened")).unwrap();
    assert_eq!(std::fs::read(opened.trim_end()).unwrap(), folder.read("level.html"));
}
