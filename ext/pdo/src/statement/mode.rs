//! Fetch modes, and their arguments.

use hathi_vm::prelude::*;

use crate::Pdo;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Style {
    Lazy,
    Assoc,
    Num,
    #[default]
    Both,
    Obj,
    Bound,
    Column,
    Class,
    Into,
    Func,
    Named,
    KeyPair,
}

/// By the value of `PDO::FETCH_*`, from one.
const STYLES: [Style; 12] = {
    use Style::*;
    [Lazy, Assoc, Num, Both, Obj, Bound, Column, Class, Into, Func, Named, KeyPair]
};
const CLASS_FLAGS: i64 = Pdo::FETCH_CLASSTYPE | Pdo::FETCH_PROPS_LATE | Pdo::FETCH_SERIALIZE;
const FLAGS: i64 = CLASS_FLAGS | Pdo::FETCH_GROUP | Pdo::FETCH_UNIQUE;

#[derive(Default, Trace)]
pub(super) struct Mode {
    #[trace(skip)]
    pub style: Style,
    pub flags: i64,
    pub column: Option<usize>,
    #[trace(skip)]
    pub class: Option<ClassRef>,
    pub arguments: Array,
    /// The object to fill, or the function to call.
    pub target: Slot,
}

impl Clone for Mode {
    fn clone(&self) -> Mode {
        Mode { arguments: self.arguments.clone(), target: Slot::new(self.target.get()), ..*self }
    }
}

/// The extra arguments of a method that takes a mode.
struct Extras<'a> {
    values: &'a [Value],
    /// The position of the mode itself.
    position: usize,
}

impl Extras<'_> {
    fn expect(&self, vm: &Vm, bound: &str, count: usize, what: &str) -> Result<()> {
        let fits = match bound {
            "exactly" => self.values.len() == count,
            "at least" => self.values.len() >= count,
            _ => self.values.len() <= count,
        };
        let (name, wanted, given) = (vm.running_name(), self.position + count, self.position + self.values.len());
        if fits {
            Ok(())
        } else {
            Err(Error::exception(
                "ArgumentCountError",
                format!("{name}() expects {bound} {wanted} {what}, {given} given"),
            ))
        }
    }

    fn wrong_type(&self, vm: &Vm, index: usize, wanted: &str) -> Error {
        Error::argument_type(
            self.position + 1 + index,
            format!("must be of type {wanted}, {} given", vm.value_name(&self.values[index])),
        )
    }

    fn column(&self, vm: &Vm) -> Result<usize> {
        let column = self.values[0].as_int().ok_or_else(|| self.wrong_type(vm, 0, "int"))?;
        column.try_into().map_err(|_| Error::argument(self.position + 1, "must be greater than or equal to 0"))
    }

    fn class(&self, vm: &mut Vm, mode: Mode) -> Result<Mode> {
        let name = self.values[0].as_str().ok_or_else(|| self.wrong_type(vm, 0, "string"))?;
        let class =
            vm.load_class(name)?.ok_or_else(|| Error::argument_type(self.position + 1, "must be a valid class"))?;
        let arguments = self
            .values
            .get(1)
            .filter(|given| !given.is_null())
            .map(|given| given.as_array().cloned().ok_or_else(|| self.wrong_type(vm, 1, "?array")));
        mode.with_class(class, arguments.transpose()?.unwrap_or_default(), self.position + 1)
    }
}

impl Mode {
    pub fn of_attribute(bits: i64) -> Mode {
        let style = STYLES.get(((bits & !FLAGS) as usize).wrapping_sub(1)).copied().unwrap_or_default();
        Mode { style, flags: bits & FLAGS, ..Mode::default() }
    }

    /// `position` is that of the argument which named the class.
    pub fn with_class(self, class: ClassRef, arguments: Array, position: usize) -> Result<Mode> {
        if class.magic.construct.is_none() && !arguments.is_empty() {
            let message = format!(
                "must be empty when class provided in argument #{position} ($class) does not have a constructor"
            );
            return Err(Error::argument(position + 1, message));
        }
        Ok(Mode { class: Some(class), arguments, ..self })
    }

    /// Takes another style and other flags, unless `bits` asks for the default ones.
    fn with_bits(self, vm: &mut Vm, bits: i64, position: usize) -> Result<Mode> {
        let (style, flags) = match bits & !FLAGS {
            0 => (self.style, self.flags | bits),
            style @ 1..=12 => (STYLES[style as usize - 1], bits & FLAGS),
            _ => return Err(Error::argument(position, "must be a bitmask of PDO::FETCH_* constants")),
        };
        if style != Style::Class && flags & CLASS_FLAGS != 0 {
            let flags = "PDO::FETCH_CLASSTYPE, PDO::FETCH_PROPS_LATE, or PDO::FETCH_SERIALIZE";
            return Err(Error::argument(
                position,
                format!("cannot use {flags} fetch flags with a fetch mode other than PDO::FETCH_CLASS"),
            ));
        }
        if bits & Pdo::FETCH_SERIALIZE != 0 {
            vm.deprecated("The PDO::FETCH_SERIALIZE mode is deprecated")?;
        }
        Ok(Mode { style, flags, ..self })
    }

    pub fn for_one_row(self, vm: &mut Vm, bits: i64, position: usize) -> Result<Mode> {
        match self.with_bits(vm, bits, position)? {
            Mode { style: Style::Func, .. } => {
                Err(Error::argument(position, "PDO::FETCH_FUNC can only be used with PDOStatement::fetchAll()"))
            }
            mode => Ok(mode),
        }
    }

    /// The mode of `setFetchMode` and `query`.
    pub fn to_keep(&self, vm: &mut Vm, bits: i64, values: &[Value], position: usize) -> Result<Mode> {
        let (mode, extras) = (self.clone().for_one_row(vm, bits, position)?, Extras { values, position });
        let what = "arguments for the fetch mode provided";
        match mode.style {
            _ if bits & !FLAGS == Pdo::FETCH_DEFAULT => extras.expect(vm, "exactly", 0, what).map(|()| mode),
            Style::Column => {
                extras.expect(vm, "exactly", 1, what)?;
                Ok(Mode { column: Some(extras.column(vm)?), ..mode })
            }
            Style::Class if mode.flags & Pdo::FETCH_CLASSTYPE == 0 => {
                extras.expect(vm, "at least", 1, what).and(extras.expect(vm, "at most", 2, what))?;
                extras.class(vm, mode)
            }
            Style::Into => {
                extras.expect(vm, "exactly", 1, what)?;
                Ok(Mode {
                    target: Slot::new(values[0].as_object().ok_or_else(|| extras.wrong_type(vm, 0, "object"))?),
                    ..mode
                })
            }
            _ => extras.expect(vm, "exactly", 0, what).map(|()| mode),
        }
    }

    pub fn for_all_rows(self, vm: &mut Vm, bits: i64, values: &[Value]) -> Result<Mode> {
        let (mode, extras) = (self.with_bits(vm, bits, 1)?, Extras { values, position: 1 });
        let refuse =
            |name: &str| Err(Error::argument(1, format!("PDO::{name} cannot be used with PDOStatement::fetchAll()")));
        match mode.style {
            Style::Lazy => refuse("FETCH_LAZY"),
            Style::Into => refuse("FETCH_INTO"),
            _ if bits & !FLAGS == Pdo::FETCH_DEFAULT && values.is_empty() => Ok(mode),
            Style::Class if values.first().is_none_or(Value::is_null) => {
                mode.with_class(vm.builtin_class("stdClass"), Array::new(), 2)
            }
            Style::Class => extras.expect(vm, "at most", 2, "arguments").and_then(|()| extras.class(vm, mode)),
            Style::Func => {
                extras.expect(vm, "exactly", 1, "argument for PDO::FETCH_FUNC")?;
                if values[0].is_null() {
                    return Err(Error::argument_type(2, "must be a callable, null given"));
                }
                Ok(Mode { target: Slot::new(values[0].clone()), ..mode })
            }
            Style::Column => {
                extras.expect(vm, "at most", 1, "arguments for the fetch mode provided")?;
                Ok(Mode { column: values.first().map(|_| extras.column(vm)).transpose()?, ..mode })
            }
            _ => extras.expect(vm, "exactly", 0, "argument for the fetch mode provided").map(|()| mode),
        }
    }
}
