//! `hathi heap`, `hathi stacks`, `hathi explain` and the profiles.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

struct Directory(tempfile::TempDir);

impl Directory {
    fn new() -> Directory {
        Directory(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hathi"));
        command.current_dir(self.0.path()).args(arguments).env_remove("PHPRC").env_remove("PHP_INI_SCAN_DIR");
        command
    }

    /// All that the command prints.
    fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    /// The paths in one list of a subcommand's JSON.
    fn paths(&self, arguments: &[&str], list: &str) -> Vec<String> {
        let answer: Value = serde_json::from_str(&self.run(&[&["heap"], arguments, &["--json"]].concat())).unwrap();
        answer
            .pointer(list)
            .unwrap()
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["path"].as_str().unwrap().into())
            .collect()
    }

    fn explain(&self, arguments: &[&str]) -> Value {
        self.run(&[&["explain", "-o", "page"], arguments].concat());
        let page = std::fs::read_to_string(self.path("page")).unwrap();
        serde_json::from_str(page.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0).unwrap()
    }
}

fn example(name: &str) -> String {
    format!("{}/../../examples/memory/{name}.php", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn the_first_suspect_of_the_leaking_example_is_its_holder() {
    let here = Directory::new();
    here.run(&[&example("leak"), "2000", "a"]);
    let (holder, before, after) = (r"Shop\Events::$listeners['paid']", "a-1000.heapsnapshot", "a-2000.heapsnapshot");
    assert_eq!(here.paths(&["diff", before, after], "/suspects"), [holder]);
    assert_eq!(here.paths(&["summary", after], "/holders")[..2], [holder, "$prices"]);
    assert_eq!(here.paths(&["why", "order", after], "/0/paths"), [&format!("{holder}[0]{{$this}}"), "$order"]);
    assert!(here.run(&["heap", "why", "Absent", after]).contains("has no cell of the class or type Absent"));
}

#[test]
fn a_cache_that_only_turns_over_is_no_suspect() {
    let here = Directory::new();
    let program = r#"
        $app = new stdClass; $app->cache = []; $app->log = [];
        function fill($app, $from) {
            $app->cache = [];
            for ($i = $from; $i < $from + 500; $i++) { $app->cache["k$i"] = range(0, 100); $app->log[] = "line $i"; }
        }
        fill($app, 1000); Hathi\snapshot('a'); fill($app, 2000); Hathi\snapshot('b');"#;
    here.run(&["-r", program]);
    assert_eq!(here.paths(&["diff", "a", "b"], "/suspects"), ["$app->log"]);
}

#[test]
fn every_kind_of_holder_is_named() {
    let here = Directory::new();
    let program = r#"
        class Blob { static $all; public $next; function handle() {} }
        function wait() { $inFiber = new Blob; Fiber::suspend(); }
        function produce() { $inGenerator = new Blob; yield; }
        function stash() { static $kept = new Blob; }
        function fail($argument) { return new Exception; }
        function take($local) { Hathi\snapshot('s'); }
        Blob::$all['k'] = new Blob;
        const ONE = new Blob;
        stash();
        $fiber = new Fiber('wait'); $fiber->start();
        $generator = produce(); $generator->current();
        $closure = (fn ($captured) => fn () => $captured)(new Blob);
        $error = fail(new Blob);
        $map = new WeakMap; $map[$error] = new Blob;
        set_error_handler([new Blob, 'handle']);
        $cycle = new Blob; $cycle->next = $cycle; unset($cycle);
        take(new Blob);"#;
    assert_eq!(here.run(&["-r", program]), "");
    let mut paths = here.paths(&["why", "Blob", "s"], "/0/paths");
    paths.sort();
    let expected = [
        "$closure{use $captured}",
        "$error->trace[0]['args'][0]",
        "$fiber{wait(): $inFiber}",
        "$generator{produce(): $inGenerator}",
        "$map{value for Exception}",
        "(error handler)",
        "(uncollected cycles)",
        "Blob::$all['k']",
        "ONE",
        "stash(): static $kept",
        "take(): $local",
    ];
    assert_eq!(paths, expected);
}

#[test]
fn snapshots_are_taken_at_exit_and_at_the_limit() {
    let here = Directory::new();
    here.run(&["-d", "hathi.snapshot_at_exit=exit", "-r", "chdir('/'); $big = range(1, 99999);"]);
    assert_eq!(here.paths(&["summary", "exit"], "/holders")[0], "$big");
    let program = "function fill() { while (true) $rows[] = [rand()]; } fill();";
    let printed = here.run(&["-d", "memory_limit=4M", "-d", "hathi.snapshot_at_limit=limit", "-r", program]);
    assert!(printed.contains("Allowed memory size") && !printed.contains("Top holders"), "{printed}");
    assert_eq!(here.paths(&["summary", "limit"], "/holders")[0], "fill(): $rows");
    assert!(
        here.run(&["-d", "hathi.snapshot_at_exit=absent/file", "-r", "echo 1;"]).starts_with("hathi: cannot write")
    );
}

#[test]
fn a_running_process_answers_whether_it_sleeps_selects_or_spins() {
    let select = "$read = [STDIN]; $none = null; stream_select($read, $none, $none, null);";
    for wait in ["sleep(600);", select, "while (true);"] {
        let here = Directory::new();
        let program = format!(
            "function idle() {{ Fiber::suspend(); }} $rows = range(1, 99999);
             for ($i = 0; $i < 3; $i++) ($fibers[] = new Fiber('idle'))->start();
             echo \"ready\\n\"; flush(); {wait} echo 'woken';"
        );
        let mut child = here.command(&["-r", &program]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, mut printed) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        output.read_line(&mut printed).unwrap();
        let pid = child.id().to_string();
        let stacks = here.run(&["stacks", "--pid", &pid]);
        let written = here.run(&["heap", "snapshot", "--pid", &pid, "-o", "s"]);
        child.kill().unwrap();
        child.wait().unwrap();
        output.read_to_string(&mut printed).unwrap();
        assert!(
            stacks.contains("3 fibers, waiting:\n  #0 Fiber::suspend()\n  #1 idle() at Command line code:1\n"),
            "{stacks}"
        );
        assert_eq!((&*written, &*printed), ("Wrote s\n", "ready\n"));
        assert_eq!(here.paths(&["summary", "s"], "/holders")[0], "$rows");
    }
}

#[test]
fn a_process_that_cannot_answer_leaves_no_file() {
    let here = Directory::new();
    assert!(here.run(&["heap", "snapshot", "--pid", &std::process::id().to_string()]).contains("not a running Hathi"));
    assert!(here.run(&["stacks", "--pid", "0"]).contains("no such process"));
    assert_eq!(here.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn a_script_wins_over_a_subcommand() {
    let here = Directory::new();
    std::fs::write(here.path("heap"), "<?php echo 'mine ', $argv[1];").unwrap();
    assert_eq!(here.run(&["heap", "summary"]), "mine summary");
}

#[test]
fn profiles_name_the_functions_at_work() {
    let here = Directory::new();
    let program = "function hoard() { for ($i = 0; $i < 50000; $i++) $all[] = str_repeat('x', 200); }
                   function spin() { while (getrusage()['ru_utime.tv_sec'] < 1) for ($i = 0; $i < 9999; $i++); }
                   hoard(); spin();";
    assert_eq!(here.run(&["--profile-heap", "heap.pb.gz", "--profile-cpu", "cpu.pb.gz", "-r", program]), "");
    for (file, name) in [("heap.pb.gz", "hoard"), ("cpu.pb.gz", "spin")] {
        let code = format!("var_dump(str_contains(gzdecode(file_get_contents('{file}')), '{name}'));");
        assert_eq!(here.run(&["-r", &code]), "bool(true)\n", "{file}");
    }
}

#[test]
fn each_example_shows_its_event() {
    let here = Directory::new();
    let expected = [
        ("frames", "grew", "due: 120\n"),
        ("objects", "grew", "1\n"),
        ("counts", "zero: Ticket #2", "2 holders\n"),
        ("passing", "a copy of its own", "3 2 2\n"),
        ("passing", "reference cell", "3 2 2\n"),
        ("cycle", "cycle held: 2", "2 freed\n"),
        ("fiber", "Fiber #1 was full", "found 7\n"),
        ("fiber", "shrank", "found 7\n"),
    ];
    for (name, event, ending) in expected {
        let recording = here.explain(&[&example(name)]);
        let steps = recording["steps"].as_array().unwrap();
        assert!(steps.iter().any(|step| step["events"].to_string().contains(event)), "{name}");
        assert!(
            steps.iter().map(|step| step["output"].as_str().unwrap()).collect::<String>().ends_with(ending),
            "{name}"
        );
    }
}

#[test]
fn an_array_that_grows_is_not_freed_and_a_long_run_is_cut() {
    let here = Directory::new();
    std::fs::write(here.path("a.php"), "<?php\n$list = range(1, 2);\nwhile (true) $list[] = 0;\n").unwrap();
    let recording = here.explain(&["--steps", "50", "a.php"]);
    let steps = recording["steps"].as_array().unwrap();
    assert_eq!((&recording["is_cut"], steps.len()), (&Value::Bool(true), 51));
    assert!(steps[1..].iter().all(|step| step["cells"][0]["id"] == 1 && !step["events"].to_string().contains("free")));
}

#[test]
#[cfg(feature = "sqlite")]
fn the_example_worker_finishes_its_queue_after_being_killed() {
    let (here, worker) = (Directory::new(), format!("{}/../../examples/worker/worker.php", env!("CARGO_MANIFEST_DIR")));
    here.run(&[&worker, "queue.db", "add", "6000"]);
    let mut first = here.command(&[&worker, "queue.db", "work"]).stdout(Stdio::null()).spawn().unwrap();
    let has_begun =
        "exit((new PDO('sqlite:queue.db'))->query('SELECT COUNT(*) FROM invoices')->fetchColumn() ? 0 : 1);";
    while first.try_wait().unwrap().is_none() && !here.command(&["-r", has_begun]).status().unwrap().success() {}
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(here.run(&[&worker, "queue.db", "work"]).ends_with("; 6000 invoices for 1494000 cents in all\n"));
    assert!(!here.path("queue.db-wal").exists());
}
