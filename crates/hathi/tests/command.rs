//! The command's flags.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// Runs the command in a directory, and gives all that it prints and its status.
fn hathi(directory: &Path, arguments: &[&str], input: &str) -> (String, i32) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hathi"));
    command.current_dir(directory).args(arguments).env_remove("PHPRC").env("PHP_INI_SCAN_DIR", "conf.d");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), output.status.code().unwrap())
}

fn directory(files: &[(&str, &str)]) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    directory
}

#[track_caller]
fn check(files: &[(&str, &str)], arguments: &[&str], input: &str, expected: &str, status: i32) {
    assert_eq!(hathi(directory(files).path(), arguments, input), (expected.to_owned(), status));
}

#[test]
fn arguments_after_the_script_are_its_own() {
    let script = [("a.php", "#!/usr/bin/env php\n<?php echo implode(' ', $argv); exit(3);")];
    check(&script, &["a.php", "-v", "--", "x"], "", "a.php -v -- x", 3);
    check(&script, &["-f", "a.php", "--", "-v"], "", "a.php -v", 3);
    check(&[], &["-r", "echo $argv[1];", "--", "-x"], "", "-x", 0);
    check(&[], &["--", "y"], "<?php echo $argv[1];", "y", 0);
}

#[test]
fn a_missing_file_or_an_unknown_flag_fails() {
    check(&[], &["none.php"], "", "Could not open input file: none.php\n", 1);
    let (message, status) = hathi(directory(&[]).path(), &["--none"], "");
    assert_eq!((message.lines().next(), status), (Some("hathi: invalid option '--none'"), 1));
}

#[test]
fn later_settings_win() {
    let files = [
        (
            "php.ini",
            "[PHP]\nextension=none\nopcache.enable=1\nprecision=3\nserialize_precision=3\nerror_reporting=E_ALL & ~E_NOTICE",
        ),
        ("conf.d/a.ini", "serialize_precision=4"),
    ];
    let code = "echo ini_get('precision'), ini_get('serialize_precision'), ' ', error_reporting();";
    check(&files, &["-c", ".", "-r", code], "", "34 30711", 0);
    check(&files, &["-n", "-c", "php.ini", "-d", "precision=5", "-r", code], "", "53 30711", 0);
}

#[test]
fn files_run_around_the_script() {
    let files = [("a.php", "<?php $x = 'a';"), ("b.php", "<?php $x .= 'b';"), ("c.php", "<?php echo $x, 'c';")];
    check(&files, &["-dauto_prepend_file=a.php", "-dauto_append_file=c.php", "b.php"], "", "abc", 0);
}

#[test]
fn lint_reports_each_file() {
    let files = [("bad.php", "<?php\nf(;)"), ("good.php", "<?php exit(9);")];
    let expected = "\nParse error: syntax error, unexpected token \";\" in bad.php on line 2\n\
                    Errors parsing bad.php\nNo syntax errors detected in good.php\n";
    check(&files, &["-l", "bad.php", "good.php"], "", expected, 255);
}

#[test]
fn code_runs_for_each_line() {
    check(&[], &["-B", "$n = 0;", "-R", "$n += $argi * $argn;", "-E", "echo $n;"], "10\n20\n", "50", 0);
}

#[test]
fn an_interactive_session_outlives_an_exception() {
    let (output, status) =
        hathi(directory(&[]).path(), &["-a"], "$a = [\n6];\nthrow new Error('no');\necho $a[0] * 7;\n");
    assert!(output.contains("Uncaught Error: no") && output.ends_with("42") && status == 0, "{output}");
}

#[test]
fn reports() {
    check(&[], &["-w"], "<?php\n// note\necho  1;", "<?php\n echo 1;", 0);
    check(&[], &["--rf", "none"], "", "Exception: Function none() does not exist\n", 1);
    check(&[], &["-dprecision=3", "--ini=diff"], "", "Non-default INI settings:\nprecision: \"14\" -> \"3\"\n", 0);
    assert!(hathi(directory(&[]).path(), &["--rc", "Countable"], "").0.contains("abstract public method count"));
}

#[test]
fn check_lists_what_is_lacking() {
    let files = [
        ("app/composer.json", "{\"require\": {\n\"ext-json\": \"*\",\n\"ext-snmp\": \"*\"}}"),
        (
            "app/a.php",
            "<?php namespace A;\nown(strlen(OWN)); new \\Other\\Package;\nnew \\SNMP;\nif (function_exists('snmpget')) snmpget();",
        ),
        ("app/vendor/b.php", "<?php function own() {} define('OWN', 1);"),
    ];
    let expected = "app/composer.json:3: extension snmp\napp/a.php:3: class SNMP\n\
                    app/a.php:4: function snmpget (the file tests for it)\n2 files read; 2 uses of what Hathi lacks\n";
    check(&files, &["check", "app"], "", expected, 1);
}

#[test]
fn the_stubs_declare_hathis_own_functions() {
    let (stubs, status) = hathi(Path::new("../.."), &["-n", "tools/stubs.php"], "");
    assert_eq!(status, 0, "{stubs}");
    assert!(stubs.contains(" */\nfunction snapshot(string $path, bool $strings = false): void {}\n"), "{stubs}");
    check(&[], &["-l"], &stubs, "No syntax errors detected in Standard input code\n", 0);
}
