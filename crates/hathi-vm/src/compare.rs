//! Loose and strict comparison of any values. Values with no order compare as `Greater` both ways round.

use std::cmp::Ordering;

use hathi_bytecode::{ClassKind, Comparison};
use hathi_heap::{Array, Object, Value, View};

use crate::{Error, Level, Result, Vm};

/// Finds a cycle on the way down by Brent's method: it remembers the container at each depth that is a power of two.
#[derive(Clone, Copy, Default)]
struct Descent {
    depth: usize,
    remembered: usize,
}

impl Descent {
    fn enter(self, container: usize) -> Result<Descent> {
        if container == self.remembered {
            return Err(Error::error("Nesting level too deep - recursive dependency?"));
        }
        let depth = self.depth + 1;
        Ok(Descent { depth, remembered: if depth.is_power_of_two() { container } else { self.remembered } })
    }
}

impl Vm {
    /// `left <=> right`
    #[inline]
    pub fn compare(&mut self, left: &Value, right: &Value) -> Result<Ordering> {
        self.compare_within(left, right, Descent::default())
    }

    #[inline(always)]
    fn compare_within(&mut self, left: &Value, right: &Value, descent: Descent) -> Result<Ordering> {
        match (left.as_int(), right.as_int()) {
            (Some(left), Some(right)) => Ok(left.cmp(&right)),
            _ => self.compare_at(left, right, descent),
        }
    }

    /// `left == right`
    #[inline]
    pub fn loose_equals(&mut self, left: &Value, right: &Value) -> Result<bool> {
        match (left.as_str(), right.as_str()) {
            (Some(left), Some(right)) => Ok(hathi_ops::strings_loosely_equal(left, right)),
            _ => Ok(self.compare(left, right)?.is_eq()),
        }
    }

    /// `left === right`
    #[inline]
    pub fn strict_equals(&mut self, left: &Value, right: &Value) -> Result<bool> {
        match hathi_ops::identical(left, right) {
            Some(answer) => Ok(answer),
            None => self.identical_at(left, right, Descent::default()),
        }
    }

    pub(crate) fn test(&mut self, test: Comparison, left: &Value, right: &Value) -> Result<bool> {
        Ok(match test {
            Comparison::Equal => self.loose_equals(left, right)?,
            Comparison::NotEqual => !self.loose_equals(left, right)?,
            Comparison::Identical => self.strict_equals(left, right)?,
            Comparison::NotIdentical => !self.strict_equals(left, right)?,
            Comparison::Less => self.compare(left, right)?.is_lt(),
            Comparison::LessOrEqual => self.compare(left, right)?.is_le(),
        })
    }

    fn identical_at(&mut self, left: &Value, right: &Value, descent: Descent) -> Result<bool> {
        if let Some(answer) = hathi_ops::identical(left, right) {
            return Ok(answer);
        }
        let (Some(left), Some(right)) = (left.as_array(), right.as_array()) else {
            return self.identical_at(&left.deref_value(), &right.deref_value(), descent);
        };
        let descent = descent.enter(left.identity())?;
        self.deeper(|vm| hathi_ops::same_entries(left, right, |left, right| vm.identical_at(left, right, descent)))
    }

    fn compare_at(&mut self, left: &Value, right: &Value, descent: Descent) -> Result<Ordering> {
        Ok(match (left.view(), right.view()) {
            (View::Ref(_), _) | (_, View::Ref(_)) => {
                self.compare_at(&left.deref_value(), &right.deref_value(), descent)?
            }
            _ if let Some(order) = hathi_ops::compare_shallow(left, right, self.settings.precision) => order,
            (View::Array(left), View::Array(right)) => self.compare_arrays(left, right, descent)?,
            (View::Object(_), _) | (_, View::Object(_))
                if let Some(hook) = self.operand_hook(left, right, |hooks| hooks.order) =>
            {
                hook(self, left, right)?
            }
            (View::Object(left), View::Object(right)) => self.compare_objects(left, right, descent)?,
            (View::Object(object), _) => match self.object_like(object, right)? {
                Some(left) => self.compare_at(&left, right, descent)?,
                None => Ordering::Greater,
            },
            (_, View::Object(object)) => match self.object_like(object, left)? {
                Some(right) => self.compare_at(left, &right, descent)?,
                None if self.class_of(object).kind() == ClassKind::Enum => Ordering::Greater,
                None => Ordering::Less,
            },
            _ => Ordering::Greater,
        })
    }

    /// The object converted to the type of what it is compared with, if it can be.
    fn object_like(&mut self, object: &Object, other: &Value) -> Result<Option<Value>> {
        Ok(match other.view() {
            View::Bool(_) => Some(hathi_ops::to_bool(&object.as_value()).into()),
            _ if self.class_of(object).kind() == ClassKind::Enum => None,
            View::Int(_) => Some(self.object_to_number(object, Level::NOTICE, "int")?.into()),
            View::Float(_) => Some(self.object_to_number(object, Level::NOTICE, "float")?.into()),
            View::Str(_) => self.object_to_str(object)?.map(Value::from),
            _ => None,
        })
    }

    fn compare_arrays(&mut self, left: &Array, right: &Array, descent: Descent) -> Result<Ordering> {
        if left.identity() == right.identity() || left.len() != right.len() {
            return Ok(left.len().cmp(&right.len()));
        }
        self.compare_entries(left, right, descent.enter(left.identity())?)
    }

    /// For arrays of one length.
    fn compare_entries(&mut self, left: &Array, right: &Array, descent: Descent) -> Result<Ordering> {
        self.deeper(|vm| {
            for (key, left) in left.iter() {
                let order = match right.get(&key) {
                    Some(right) => vm.compare_within(&left, &right, descent)?,
                    None => Ordering::Greater,
                };
                if order.is_ne() {
                    return Ok(order);
                }
            }
            Ok(Ordering::Equal)
        })
    }

    fn compare_objects(&mut self, left: &Object, right: &Object, descent: Descent) -> Result<Ordering> {
        let class = self.class_of(left);
        if left.id() == right.id() {
            return Ok(Ordering::Equal);
        }
        if let Some(hook) = class.hooks.compare
            && let Some(order) = self.deeper(|vm| hook(vm, left, right))?
        {
            return Ok(order);
        }
        if class != self.class_of(right) || class.kind() == ClassKind::Enum {
            return Ok(Ordering::Greater);
        }
        let (left, right) = (&self.realize(left)?, &self.realize(right)?);
        // Odd numbers are not the address of any array.
        let descent = descent.enter(left.id() as usize * 2 + 1)?;
        if left.dynamic_properties().is_some() || right.dynamic_properties().is_some() {
            let (left, right) = (self.stored_properties(left), self.stored_properties(right));
            return match left.len().cmp(&right.len()) {
                Ordering::Equal => self.compare_entries(&left, &right, descent),
                unequal => Ok(unequal),
            };
        }
        self.deeper(|vm| {
            for slot in 0..class.slots.len() as u32 {
                let (left, right) = (left.get(slot), right.get(slot));
                let order = match (left.is_undef(), right.is_undef()) {
                    (true, true) => Ordering::Equal,
                    (false, false) => vm.compare_within(&left, &right, descent)?,
                    _ => Ordering::Greater,
                };
                if order.is_ne() {
                    return Ok(order);
                }
            }
            Ok(Ordering::Equal)
        })
    }
}
