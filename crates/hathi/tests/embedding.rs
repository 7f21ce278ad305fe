//! The library's API. Each test has a thread, and so a runtime, of its own.

use std::io::Read;

use hathi::prelude::*;
use hathi::{Failure, Runtime};

fn exception(outcome: Result<Value, Failure>) -> String {
    match outcome.err() {
        Some(Failure::Exception { class, message, code, .. }) => format!("{class} {code}: {message}"),
        other => panic!("{other:?} is no exception"),
    }
}

#[test]
fn values_pass_both_ways() -> Result<(), Failure> {
    let mut php = Runtime::new();
    php.set("list", Array::from_iter([("a", 1), ("b", 2)]))?;
    php.eval("$sum = array_sum($list); $alias = &$sum; $object = new ArrayObject($list);")?;
    assert_eq!(php.get("sum").and_then(|sum| sum.as_int()), Some(3));
    assert!(php.get("missing").is_none());
    assert_eq!(php.call("strrev", [b"\xffa"[..].into()])?.as_str().map(|text| &**text), Some(&b"a\xff"[..]));
    let object = php.get("object").and_then(Value::into_object).unwrap();
    assert_eq!(php.enter(|vm| vm.call_method(&object, "count", []))?.as_int(), Some(2));
    assert_eq!(php.eval("return $_SERVER === [];")?.as_bool(), Some(true));
    Ok(())
}

#[test]
fn the_program_goes_on_after_an_exception() {
    let mut php = Runtime::with(&[], &[("display_errors", "0")]);
    assert_eq!(exception(php.eval("$kept = 1; throw new LogicException('no', 7);")), "LogicException 7: no");
    assert!(exception(php.eval("if (")).starts_with("ParseError"));
    assert!(exception(php.require("no/such/file.php")).starts_with("Error 0: Failed opening required"));
    assert!(exception(php.call("nothing", [])).starts_with("TypeError"));
    php.eval("$doomed = new class { function __destruct() { throw new Exception('late'); } };").unwrap();
    assert_eq!(exception(php.set("doomed", 0).map(Value::from)), "Exception 0: late");
    assert_eq!(php.eval("return $kept;").unwrap().as_int(), Some(1));
}

#[test]
fn a_fatal_error_ends_the_program() {
    let mut php = Runtime::with(&[], &[("memory_limit", "8M"), ("display_errors", "0")]);
    let failure = php.eval("\nfunction down() { down(); } down();").err();
    let Some(Failure::Fatal { message, location }) = &failure else { panic!("{failure:?}") };
    assert!(message.starts_with("Allowed memory size of 8388608 bytes") && location.line == 2);
    assert_eq!(php.eval("return 1;").err(), failure);
    assert_eq!(php.finish(), 255);
}

#[test]
fn exit_ends_the_program_and_not_the_process() {
    let (mut php, (mut printed, sink)) = (Runtime::new(), std::io::pipe().unwrap());
    php.set_output(sink);
    let outcome = php.eval("register_shutdown_function(fn () => print 'last'); ob_start(); echo 'first '; exit(3);");
    assert_eq!(outcome.err(), Some(Failure::Exit(3)));
    assert_eq!(php.finish(), 3);
    let mut text = String::new();
    printed.read_to_string(&mut text).unwrap();
    assert_eq!(text, "first last");
}

#[test]
fn values_outlive_their_runtime() {
    let mut php = Runtime::new();
    let kept = php.eval(
        "$fiber = new Fiber(fn () => array_map(Fiber::suspend(...), [1])); $fiber->start();
        $generator = (fn () => yield 1)(); $generator->current();
        return [$fiber, $generator, fn () => 1, fopen('php://memory', 'r'), 'text'];",
    );
    drop(php);
    assert_eq!(kept.unwrap().as_array().map(Array::len), Some(5));
}

#[test]
fn threads_share_nothing() {
    let run = |step: i64| {
        std::thread::spawn(move || {
            let mut php = Runtime::new();
            php.eval(format!("class Counter {{ public $n = 0; function add() {{ $this->n += {step}; }} }}")).unwrap();
            let sum = php.eval("$c = new Counter; for ($i = 0; $i < 100000; $i++) $c->add(); return $c->n;");
            sum.unwrap().as_int()
        })
    };
    assert_eq!([1, 2].map(run).map(|thread| thread.join().unwrap()), [Some(100_000), Some(200_000)]);
}

#[test]
fn a_thread_that_may_end_cannot_take_signals() {
    let refusal = std::thread::spawn(|| exception(Runtime::new().eval("pcntl_signal(SIGUSR1, fn () => 1);")));
    assert_eq!(refusal.join().unwrap(), "Error 0: Signals can be handled only on the main thread");
}

#[test]
#[should_panic = "only one"]
fn a_thread_has_one_runtime() {
    let _both = (Runtime::new(), Runtime::new());
}
