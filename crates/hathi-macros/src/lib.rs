//! Declares built-in functions and classes as typed Rust.
//!
//! One declaration yields the static table entry that the VM and Reflection read, and a wrapper
//! that unpacks the arguments. A file ends with [`php_exports!`], and its crate's `Extension`
//! lists that file's `EXPORTS`:
//!
//! ```text
//! const STR_PAD_RIGHT: i64 = 1;
//!
//! #[php_function(pure)]
//! fn str_pad(string: &Str, length: i64, #[default(" ")] pad_string: &[u8]) -> Result<Str> { … }
//!
//! php_exports! {
//!     functions: str_pad;
//!     constants: STR_PAD_RIGHT;
//! }
//!
//! // lib.rs
//! pub static EXTENSION: Extension = Extension { name: "standard", parts: &[pad::EXPORTS] };
//! ```
//!
//! The generated code names `hathi_vm`, which the prelude brings into scope.

mod class;
mod exports;
mod function;
mod options;
mod parameter;
mod types;

use proc_macro::TokenStream;

/// Declares a function.
///
/// # Parameters
///
/// These are not PHP parameters, and may stand anywhere: `vm: &mut Vm`, `call: &Call`,
/// `this: &Object`, and one of type `ClassRef`, which is the called class.
///
/// | Rust | PHP |
/// |---|---|
/// | `i64`, `f64`, `bool`, `Number` | `int`, `float`, `bool`, `int\|float` |
/// | `&Str`, `&[u8]` | `string`; the second makes a default free |
/// | `&Array`, `&Object`, `&Value` | `array`, `object`, `mixed` |
/// | `&Resource` | untyped, but checked |
/// | `Callable` | `callable` |
/// | `Option<T>` | `?T` |
/// | `&Ref`, `Option<&Ref>` | by reference; `None` if not passed |
/// | `&[Value]` | variadic |
///
/// | Attribute | Meaning |
/// |---|---|
/// | `#[default(1)]` | Also `null`, `[]`, `"text"`, `A \| B`. `#[default(Self::A, "Foo::A")]` gives the PHP source apart |
/// | `#[optional]` | On `Option<T>`: not nullable and with no default; `None` if not passed |
/// | `#[ty("array\|string")]` | The declared type of a `&Value`, `&Object`, `&Ref` or variadic, checked and coerced |
/// | `#[ty("object\|string", unchecked)]` | Declared for Reflection only. `#[ty("")]` is untyped |
/// | `#[by_ref]`, `#[prefer_ref]` | On `&Value` or `&[Value]`: the values are, or may be, references |
/// | `#[name("x")]` | The PHP name, if not the Rust one less `r#` and outer underscores |
/// | `#[sensitive]` | `#[\SensitiveParameter]` |
///
/// # Results
///
/// `()`, `usize`, anything `Into<Value>`, and `Option` and `Result` of those. The PHP type is
/// inferred from the Rust one.
///
/// # Options
///
/// | Option | Meaning |
/// |---|---|
/// | `pure` | Has no effect before it fails, warns or calls PHP code, so it is first tried without a frame. Implied where there is no `vm` and no `Result` |
/// | `or_false` | `None` is `false`, and the type is `T\|false` |
/// | `returns = "static"` | The declared result; `""` for none |
/// | `name = "x"` | The PHP name |
/// | `named` | The variadic takes unknown named arguments, in `call.named` |
/// | `no_discard = "as …"` | `#[\NoDiscard]`, with its message |
/// | `deprecated(since = "8.1", note = "use x() instead")` | Either part may be left out |
#[proc_macro_attribute]
pub fn php_function(options: TokenStream, item: TokenStream) -> TokenStream {
    function::expand(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Declares a class, an interface or an enum, on an `impl` block or, if it has no members but
/// properties, on a unit struct.
///
/// ```text
/// #[php_class(name = "SplQueue", extends = "SplDoublyLinkedList", implements = "Countable, ArrayAccess")]
/// #[property("flags", protected, ty = "int", default = 0)]
/// #[attribute("Attribute", 1)]
/// impl Queue {
///     const IT_MODE_FIFO: i64 = 0;
///
///     #[php(tentative)]
///     fn is_empty(this: &Object) -> bool { … }
/// }
/// ```
///
/// # Options
///
/// | Option | Meaning |
/// |---|---|
/// | `name`, `extends`, `implements` | The name defaults to the Rust one. An interface lists its parents in `implements` |
/// | `interface`, `enum` | `cases(A, B)` or `cases(A = "a")` lists an enum's cases |
/// | `abstract`, `final`, `readonly` | As in PHP |
/// | `stateless`, `state = Type` | Objects hold a `Self` (`Default + Trace`) unless this says otherwise. Subclasses inherit it |
/// | `uncloneable`, `not_serializable`, `strict_properties` | The last forbids dynamic properties |
/// | `tentative` | Every method's result type is tentative, but for `#[php(firm)]` ones |
///
/// `#[property("name", …)]` takes `protected`, `private`, `readonly`, `static`, `ty` and `default`, and
/// `virtual` for one that the `access` hook provides.
/// Slots follow the parent's, in this order. `#[attribute("Name", arguments…)]` attaches an attribute.
///
/// # Members
///
/// A `const` is a class constant. A function is a method, declared as with [`macro@php_function`];
/// its name and its parameters' names become camelCase, it is static unless it takes `this`, and
/// abstract if it has no body. `#[php(…)]` takes a function's options, and also `protected`,
/// `private`, `final`, `tentative`, `firm` and `alias = "other, another"`. On a constant it takes
/// `name` and `deprecated`.
///
/// Functions that take `self`, and members marked `#[php(skip)]`, stay plain Rust. A function
/// marked `#[php(hook)]` fills the field of `Hooks` that has its name.
#[proc_macro_attribute]
pub fn php_class(options: TokenStream, item: TokenStream) -> TokenStream {
    class::expand(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lists what a file declares, as `pub(crate) const EXPORTS: Exports`. Every section is optional.
///
/// ```text
/// php_exports! {
///     functions: implode, join = implode;
///     classes: Queue;
///     constants: STR_PAD_LEFT, M_PI = std::f64::consts::PI, #[deprecated(since = "8.4")] E_STRICT = 2048;
///     settings: "precision" = "14", "error_log", #[system] "disable_functions" = "";
/// }
/// ```
///
/// `a = b` among functions is an alias. A constant is an `i64`, `f64`, `bool`, `&str` or `Literal`;
/// a bare name exports the Rust constant. A `#[system]` setting is closed to `ini_set`, a
/// `#[deprecated]` one warns when it is given another value than its default, and a `#[non_empty]`
/// one refuses the empty string. `#[check(function)]` names one that complains of a bad value, and
/// `#[then(function)]` one that is called after each change.
#[proc_macro]
pub fn php_exports(input: TokenStream) -> TokenStream {
    syn::parse_macro_input!(input as exports::Exports).expand().into()
}
