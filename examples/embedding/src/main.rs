//! Runs a PHP file that returns a pricing rule, and applies the rule to two orders.

use hathi::prelude::*;
use hathi::{Failure, Runtime};

/// The price of a product, in cents.
#[php_function(name = "Shop\\price")]
fn price(product: &Str) -> Result<i64> {
    match &**product {
        b"tea" => Ok(450),
        b"cup" => Ok(1200),
        _ => Err(Error::argument(1, "must be a known product")),
    }
}

php_exports! { functions: price; }

static SHOP: Extension = Extension { name: "shop", parts: &[EXPORTS] };

fn main() -> Result<(), Failure> {
    let mut php = Runtime::with(&[&SHOP], &[("memory_limit", "32M")]);
    php.set("discount", 0.1)?;
    let rule = php.require(concat!(env!("CARGO_MANIFEST_DIR"), "/rule.php"))?;

    for order in [[("tea", 2), ("cup", 1)], [("tea", 1), ("cake", 1)]] {
        match php.call(&rule, [Array::from_iter(order).into()]) {
            Ok(total) => println!("{} cents", total.as_int().unwrap_or_default()),
            Err(Failure::Exception { class, message, .. }) => println!("{class}: {message}"),
            Err(ending) => return Err(ending),
        }
    }
    Ok(())
}
