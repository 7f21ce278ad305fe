//! The example prints what the docs say.

#[test]
fn it_prices_one_order_and_refuses_the_other() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_embedding")).output().unwrap();
    let expected = "1890 cents\nValueError: Shop\\price(): Argument #1 ($product) must be a known product\n";
    assert_eq!((str::from_utf8(&output.stdout), output.status.code()), (Ok(expected), Some(0)));
}
