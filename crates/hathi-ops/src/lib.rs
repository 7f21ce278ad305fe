//! PHP's rules that need no running program: numeric strings, conversions, arithmetic and comparison.
//!
//! The interpreter, constant folding and built-ins all call these. Nothing here warns or throws:
//! where PHP would, a function returns `None` or says what it met, and the caller reports it.

mod bitwise;
mod collation;
mod compare;
mod increment;
mod nul;
mod number;
mod number_text;
mod numeric;
mod operator;
mod scan;
mod value;

pub use bitwise::{bitwise_not, bitwise_strings, shift_left, shift_right};
pub use collation::{Case, compare_ignoring_case, compare_natural};
pub use compare::{compare_floats, compare_number_with_string, compare_strings, strings_loosely_equal};
pub use increment::{decrement_string, increment_string};
pub use nul::{c_string, up_to_nul};
pub use number::{Number, exact_int, float_fits_int, float_to_int, modulo};
pub use number_text::{Digits, FloatText, SHORTEST, format_fixed, format_float, format_radix, push_float};
pub use numeric::{Numeric, is_space, numeric, parse_numeric, str_to_bool, str_to_float, str_to_int};
pub use operator::BinaryOp;
pub use scan::{AnyOf, ByteTest, Ranges, each_where, first_where, matches_nearby};
pub use value::{FALSY_OBJECT, compare_shallow, identical, identical_plainly, same_entries, to_bool};
