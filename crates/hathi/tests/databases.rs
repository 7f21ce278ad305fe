//! Runs the scripts in `tests/databases` on each database. `name.driver.out` is what PHP prints.
//!
//! PostgreSQL and MariaDB need servers, which `.ci/with-databases` provides.

use std::path::Path;
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};

fn run(script: &Path, dsn: &str, stress: &str, expected: &Path) -> Result<(), Failed> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hathi"));
    let output = command.args(["-n", "-d", &format!("hathi.stress={stress}")]).arg(script).arg(dsn).output()?;
    let (printed, expected) =
        (String::from_utf8([output.stdout, output.stderr].concat())?, std::fs::read_to_string(expected)?);
    if printed == expected { Ok(()) } else { Err(format!("--- expected\n{expected}\n--- actual\n{printed}").into()) }
}

fn main() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/databases");
    let databases = [
        ("sqlite", cfg!(feature = "sqlite"), Some("sqlite::memory:".to_owned())),
        ("pgsql", cfg!(feature = "pgsql"), std::env::var("HATHI_TEST_PGSQL").ok()),
        ("mysql", cfg!(feature = "mysql"), std::env::var("HATHI_TEST_MYSQL").ok()),
    ];
    let mut trials = Vec::new();
    for (driver, is_built, dsn) in databases {
        let Some(dsn) = dsn.filter(|_| is_built) else {
            let cause = if is_built {
                "it needs a server, as `.ci/with-databases cargo test` starts"
            } else {
                "its feature is off"
            };
            eprintln!("Left out the tests of the {driver} driver: {cause}.");
            continue;
        };
        for (name, stress) in
            ["fetching", "types", "errors", driver].into_iter().flat_map(|name| [(name, ""), (name, "gc")])
        {
            let (script, expected, dsn) =
                (directory.join(format!("{name}.php")), directory.join(format!("{name}.{driver}.out")), dsn.clone());
            trials
                .push(Trial::test(format!("{driver} {name} {stress}"), move || run(&script, &dsn, stress, &expected)));
        }
    }
    // Some scripts change what their server's other sessions see.
    libtest_mimic::run(&Arguments { test_threads: Some(1), ..Arguments::from_args() }, trials).exit()
}
