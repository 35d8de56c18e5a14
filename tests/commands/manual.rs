//! Shell completions and man pages.

use std::fs;

use bvhcook_tests::folder::Folder;

#[test]
fn each_shell_learns_the_subcommands_and_their_options() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = Folder::new().run(&["completions", shell], 0).stdout;
        assert!(["validate", "max-leaf", "budget"].iter().all(|word| script.contains(word)), "{shell}");
    }
    Folder::new().run(&["completions", "csh"], 2).mentions(&["csh", "bash"]);
}

#[test]
fn every_page_that_the_manual_names_is_written() {
    let folder = Folder::new();
    let page = folder.run(&["man"], 0).stdout;
    assert!(page.contains(".TH bvhcook 1") && page.contains(r"\-\-targets") && page.contains("Exit status"), "{page}");

    folder.run(&["man", "--out-dir", "man/man1"], 0);
    assert_eq!(fs::read_to_string(folder.path("man/man1/bvhcook.1")).unwrap(), page);
    let named = Vec::from_iter(page.lines().filter_map(|line| line.strip_prefix(r"bvhcook\-")?.strip_suffix("(1)")));
    assert!(named.contains(&"validate"), "{named:?}");
    for name in named {
        assert!(folder.path(&format!("man/man1/bvhcook-{name}.1")).is_file(), "{name}");
    }
    folder.run(&["man", "--out-dir", "man/man1/bvhcook.1"], 3).mentions(&["bvhcook.1"]);
}
