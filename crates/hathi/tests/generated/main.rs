//! Generates PHP programs from seeds, and checks that each prints the same compiled as interpreted.
//!
//! `HATHI_SEEDS=100..200` chooses other seeds, and `HATHI_COMMAND` another build, such as an optimised one.

mod expressions;
mod program;

use std::process::Command;

/// Enough for the program's functions to get hot by themselves, or few where all is compiled at once.
const MANY_ROUNDS: &str = "2600";
const FEW_ROUNDS: &str = "120";

fn run(script: &std::path::Path, rounds: &str, settings: &[&str]) -> String {
    let command = std::env::var("HATHI_COMMAND").unwrap_or_else(|_| env!("CARGO_BIN_EXE_hathi").into());
    let settings = settings.iter().flat_map(|setting| ["-d", setting]);
    let output = Command::new(command)
        .args(["-n", "-dhathi.jit_threshold=600"])
        .args(settings)
        .arg(script)
        .arg(rounds)
        .output()
        .expect("hathi runs");
    format!("{}{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr), output.status)
}

/// The ways in which the program differs.
fn check(seed: u64) -> Vec<String> {
    let script = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("generated-{seed}.php"));
    std::fs::write(&script, program::generate(seed)).expect("the program is saved");
    let collector = if program::collects_cycles(seed) { "hathi.stress=gc" } else { "hathi.stress=" };
    let mut faults = Vec::new();
    for (rounds, modes) in [(FEW_ROUNDS, &["hathi.stress=jit", "hathi.stress=deopt"][..]), (MANY_ROUNDS, &[collector])]
    {
        let expected = run(&script, rounds, &["hathi.jit=0"]);
        if !expected.ends_with("done\nexit status: 0") {
            faults.push(format!("{} {rounds} fails in the interpreter", script.display()));
        }
        let differing = modes.iter().filter(|mode| run(&script, rounds, &[mode]) != expected);
        faults.extend(differing.map(|mode| format!("{} {rounds} differs with {mode}", script.display())));
    }
    if faults.is_empty() {
        std::fs::remove_file(&script).expect("the program is removed");
    }
    faults
}

#[test]
fn compiled_programs_print_what_interpreted_ones_do() {
    let seeds = std::env::var("HATHI_SEEDS").unwrap_or_else(|_| "0..2".into());
    let (first, end) = seeds.split_once("..").expect("seeds are a range");
    let seeds = first.parse().expect("a seed is a number")..end.parse().expect("a seed is a number");
    let faults: Vec<_> = seeds.flat_map(check).inspect(|fault| eprintln!("{fault}")).collect();
    assert_eq!(faults, Vec::<String>::new());
}
