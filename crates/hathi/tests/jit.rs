//! The compiler's settings and reports. What compiled code computes is tested in `tests/jit` and `generated/`.

use std::process::{Command, Stdio};

/// It sleeps now and then, so that the compiler's thread finishes before the loop does.
const PAIRS: &str = r#"
    final class Pair { function __construct(public int $a, public int $b) {} }
    function sum(Pair $pair) { return $pair->a + $pair->b; }
    function run() { for ($i = $sum = 0; $i < 20000; $i++) { $sum += sum(new Pair($i, 1)); if ($i % 100 == 0) usleep(5000); } return $sum; }
    echo run();"#;

struct Run {
    output: String,
    report: String,
    process: u32,
}

fn run(settings: &[&str], code: &str) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hathi"));
    command.args(["-n", "--explain-jit"]).args(settings.iter().flat_map(|setting| ["-d", setting])).args(["-r", code]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (process, output) = (child.id(), child.wait_with_output().unwrap());
    let [output, report] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { output, report, process }
}

#[test]
fn the_report_tells_what_was_inlined_and_removed() {
    let Run { output, report, .. } = run(&[], PAIRS);
    assert_eq!(output, "200010000");
    for remark in ["compiled run() from line 4", "sum() is inlined at line 4", "the Pair of line 4 stays off the heap"]
    {
        assert!(report.contains(remark), "{remark} is not in {report}");
    }
}

#[test]
fn it_can_be_turned_off() {
    let Run { output, report, .. } = run(&["hathi.jit=0", "hathi.stress=jit"], "function f() { return 7; } echo f();");
    assert_eq!((&*output, &*report), ("7", ""));
}

#[test]
fn code_is_discarded_at_the_cap_even_while_it_runs() {
    let code = r#"for ($i = $sum = 0; $i < 100; $i++) $sum += (eval("return fn(\$n) => \$n + $i;"))(1); echo $sum;"#;
    let Run { output, report, .. } = run(&["hathi.jit_memory=16K", "hathi.stress=jit"], code);
    assert_eq!(output, "5050");
    assert!(report.matches("all code is discarded").count() > 1, "{report}");
}

#[test]
fn perf_gets_the_names_of_compiled_functions() {
    let Run { process, .. } = run(
        &["hathi.perf_map=1", "hathi.stress=jit"],
        "function named($n) { return $n + 1; } array_map(named(...), [1]);",
    );
    let path = format!("/tmp/perf-{process}.map");
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    assert!(map.lines().any(|line| line.splitn(3, ' ').nth(2) == Some("named()")), "{map}");
}
