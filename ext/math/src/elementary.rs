//! Arithmetic, powers, logarithms and trigonometry.

use std::f64::consts;

use hathi_vm::prelude::*;

macro_rules! functions_of_a_float {
    ($($name:ident = $method:ident),*) => {$(
        #[php_function(pure)]
        fn $name(num: f64) -> f64 {
            num.$method()
        }
    )*};
}

functions_of_a_float! {
    sin = sin, cos = cos, tan = tan, asin = asin, acos = acos, atan = atan, sinh = sinh, cosh = cosh, tanh = tanh,
    exp = exp, expm1 = exp_m1, log1p = ln_1p, log10 = log10, sqrt = sqrt
}

// The standard library's inverse hyperbolic functions overflow early and lose digits.
#[php_function(pure)]
fn asinh(num: f64) -> f64 {
    libm::asinh(num)
}

#[php_function(pure)]
fn acosh(num: f64) -> f64 {
    libm::acosh(num)
}

#[php_function(pure)]
fn atanh(num: f64) -> f64 {
    libm::atanh(num)
}

#[php_function(pure)]
fn abs(num: Number) -> Number {
    match num {
        Number::Int(..0) => -num,
        Number::Int(_) => num,
        Number::Float(float) => Number::Float(float.abs()),
    }
}

#[php_function(pure)]
fn atan2(y: f64, x: f64) -> f64 {
    y.atan2(x)
}

#[php_function(pure)]
fn hypot(x: f64, y: f64) -> f64 {
    x.hypot(y)
}

#[php_function(pure)]
fn pi() -> f64 {
    consts::PI
}

#[php_function(pure)]
fn deg2rad(num: f64) -> f64 {
    num / 180.0 * consts::PI
}

#[php_function(pure)]
fn rad2deg(num: f64) -> f64 {
    num / consts::PI * 180.0
}

#[php_function(pure)]
fn is_finite(num: f64) -> bool {
    num.is_finite()
}

#[php_function(pure)]
fn is_infinite(num: f64) -> bool {
    num.is_infinite()
}

#[php_function(pure)]
fn is_nan(num: f64) -> bool {
    num.is_nan()
}

#[php_function(pure)]
fn log(num: f64, #[default(consts::E, "M_E")] base: f64) -> Result<f64> {
    Ok(match base {
        consts::E => num.ln(),
        2.0 => num.log2(),
        10.0 => num.log10(),
        1.0 => f64::NAN,
        ..=0.0 => return Err(Error::argument(2, "must be greater than 0")),
        _ => num.ln() / base.ln(),
    })
}

#[php_function(pure, returns = "object|int|float")]
fn pow(vm: &mut Vm, num: &Value, exponent: &Value) -> Result<Value> {
    vm.binary(BinaryOp::Pow, num, exponent)
}

#[php_function(pure)]
fn fpow(num: f64, exponent: f64) -> f64 {
    num.powf(exponent)
}

#[php_function(pure)]
fn intdiv(num1: i64, num2: i64) -> Result<i64> {
    num1.checked_div(num2).ok_or_else(|| match num2 {
        0 => Error::exception("DivisionByZeroError", "Division by zero"),
        _ => Error::exception("ArithmeticError", "Division of PHP_INT_MIN by -1 is not an integer"),
    })
}

#[php_function(pure)]
fn fdiv(num1: f64, num2: f64) -> f64 {
    num1 / num2
}

#[php_function(pure)]
fn fmod(num1: f64, num2: f64) -> f64 {
    num1 % num2
}

php_exports! {
    functions: abs, sin, cos, tan, asin, acos, atan, atanh, atan2, sinh, cosh, tanh, asinh, acosh, expm1, log1p, pi,
        is_finite, is_nan, intdiv, is_infinite, pow, exp, log, log10, sqrt, hypot, deg2rad, rad2deg, fmod, fdiv, fpow;
    constants: M_E = consts::E, M_LOG2E = consts::LOG2_E, M_LOG10E = consts::LOG10_E, M_LN2 = consts::LN_2,
        M_LN10 = consts::LN_10, M_PI = consts::PI, M_PI_2 = consts::FRAC_PI_2, M_PI_4 = consts::FRAC_PI_4,
        M_1_PI = consts::FRAC_1_PI, M_2_PI = consts::FRAC_2_PI, M_SQRTPI = 1.772_453_850_905_516,
        M_2_SQRTPI = consts::FRAC_2_SQRT_PI, M_SQRT2 = consts::SQRT_2, M_SQRT1_2 = consts::FRAC_1_SQRT_2,
        M_SQRT3 = 1.732_050_807_568_877_2, M_EULER = consts::EULER_GAMMA, M_LNPI = 1.144_729_885_849_400_2,
        INF = f64::INFINITY, NAN = f64::NAN;
}
