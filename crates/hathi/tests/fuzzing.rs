//! Short, seeded rounds of the fuzzer, the sweep and the trial of limits, on a build that also checks for overflow.

use std::process::Command;

const HATHI: &str = env!("CARGO_BIN_EXE_hathi");

/// Runs a tool on the command, and gives its report if it found nothing.
fn report(tool: &str, options: &[&str]) -> String {
    let script = format!("{}/../../tools/{tool}.php", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new(HATHI).args(["-n", &script]).args(options).arg(HATHI).output().unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{report}");
    report
}

#[test]
fn no_parser_crashes() {
    let report = report("fuzz", &["--inputs=100"]);
    assert!(!report.is_empty());
    for line in report.lines() {
        let kinds = line.split_once(": 100 inputs, ").and_then(|(_, rest)| rest.split(' ').next()?.parse::<u32>().ok());
        assert!(kinds > Some(5), "the inputs do not reach the parser: {line}");
    }
}

#[test]
fn no_array_function_or_structure_crashes() {
    let report = report(
        "sweep",
        &["--extreme", "--calls=10", "--only=sort$|^array_(walk|map|udiff$)|^Spl\\w*(Heap|List|Array)$"],
    );
    assert!(report.ends_with(" targets, 0 crashed, 0 differed\n") && !report.starts_with("0 "), "{report}");
}

#[test]
fn deep_and_long_inputs_end_well() {
    let report = report("limits", &["--sizes=600"]);
    assert!(report.ends_with(" cases, 0 failed\n") && !report.starts_with("0 "), "{report}");
}

#[test]
fn what_passes_a_limit_is_refused() {
    for (case, refusal) in [
        ("source: sum", "ParseError: memory exhausted"),
        ("source: nullsafe chain", "ParseError: memory exhausted"),
        ("calls: fibers", "Cannot allocate a native stack"),
        ("calls: destructors", "Maximum call stack size"),
    ] {
        let report = report("limits", &["--sizes=1000000", &format!("--only={case}")]);
        assert!(report.contains(refusal), "{report}");
    }
}

#[test]
fn a_crash_is_reported_with_its_input_shrunk() {
    let directory = tempfile::tempdir().unwrap();
    // It stands in for a runtime whose compiler crashes on any dollar sign.
    let crasher = r#"for file; do case $file in /*) grep -qF '$' "$file" && kill -SEGV $$; echo "Errors parsing $file";; esac; done"#;
    std::fs::write(directory.path().join("crasher"), crasher).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tools/fuzz.php");
    let mut command = Command::new(HATHI);
    command.args(["-n", script, "--inputs=5", "--only=^source$", "sh crasher"]);
    let output = command.current_dir(&directory).env("TMPDIR", directory.path()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("source-crash-0: status 11\n  \"$\"\n") && output.status.code() == Some(1), "{report}");
}
