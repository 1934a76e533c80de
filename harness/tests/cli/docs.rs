//! Every `stress` command in an `sh` block of the manual works as shown.

use std::path::Path;

use crate::support::Scratch;

/// The page's commands, with continued lines joined.
fn commands(page: &str) -> Vec<String> {
    let blocks = page
        .split("```sh\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().replace("\\\n", ""));
    let lines = blocks.flat_map(|block| block.lines().map(str::to_owned).collect::<Vec<_>>());
    lines.filter_map(|line| Some(line.strip_prefix("stress ")?.to_owned())).collect()
}

#[test]
fn the_commands_in_the_docs_run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let files: Vec<_> =
        root.join("docs").read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    let (pages, samples): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|path| path.extension() == Some("md".as_ref()));
    let mut ran = 0;
    for page in pages.into_iter().chain([root.join("README.md")]) {
        let scratch = Scratch::new();
        std::fs::create_dir(scratch.path("docs")).unwrap();
        for sample in samples.iter().filter(|path| path.is_file()) {
            std::fs::copy(sample, scratch.path("docs").join(sample.file_name().unwrap())).unwrap();
        }
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_stress"), scratch.path("stress")).unwrap();
        for command in commands(&std::fs::read_to_string(&page).unwrap()) {
            let result = scratch.stress(&command);
            // The verdict may depend on the machine; that the command is understood and answers may not.
            let answered = matches!(result.status, 0 | 1 | 3) && !result.stdout.is_empty();
            assert!(
                answered && !result.stderr.contains("error:"),
                "{}: stress {command}: {result:#?}",
                page.display()
            );
            ran += 1;
        }
    }
    assert!(ran >= 10, "only {ran} commands were found");
}
