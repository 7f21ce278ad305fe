//! Query strings, with PHP's brackets for nested arrays.

use hathi_vm::prelude::*;
use smallvec::{SmallVec, smallvec};

use crate::url::{cut, rawurlencode, urldecode, urlencode};

const PHP_QUERY_RFC1738: i64 = 1;
const PHP_QUERY_RFC3986: i64 = 2;

struct Builder<'a> {
    out: StrBuf,
    separator: &'a [u8],
    numeric_prefix: &'a [u8],
    encode: fn(&Str) -> Result<Str>,
    /// The objects and references being written, which are left out where they recur.
    open: std::collections::HashSet<u64>,
    /// The name of the member being written, unless that is the data itself.
    name: StrBuf,
    is_named: bool,
}

impl Builder<'_> {
    fn members(&mut self, vm: &mut Vm, members: &Array, is_array: bool) -> Result<()> {
        for (key, value) in members.iter() {
            let (outer, is_nested) = (self.name.len(), std::mem::replace(&mut self.is_named, true));
            if is_nested {
                self.name.extend_from_slice(b"%5B");
            } else if is_array && key.as_int().is_some() {
                self.name.extend_from_slice(self.numeric_prefix);
            }
            self.name.extend_from_slice(&(self.encode)(&key.into_str())?);
            self.name.extend_from_slice(if is_nested { b"%5D" } else { b"" });
            vm.deeper(|vm| self.member(vm, value.into()))?;
            self.name.truncate(outer);
            self.is_named = is_nested;
        }
        Ok(())
    }

    fn member(&mut self, vm: &mut Vm, value: Value) -> Result<()> {
        let identity = matches!(value.view(), View::Object(_) | View::Ref(_)).then(|| value.payload());
        if identity.is_some_and(|identity| !self.open.insert(identity)) {
            return Ok(());
        }
        match value.view() {
            View::Undef | View::Null | View::Resource(_) => {}
            View::Ref(reference) => self.member(vm, reference.get())?,
            View::Array(members) => self.members(vm, members, true)?,
            View::Object(object) if is_instance(vm, &value, "UnitEnum") => {
                let class = vm.type_name(&value);
                match self.is_named {
                    false => return Err(Error::argument_type(1, format!("must not be an enum, {class} given"))),
                    true if is_instance(vm, &value, "BackedEnum") => self.member(vm, object.get(1))?,
                    true => {
                        return Err(Error::value_error(format!(
                            "Unbacked enum {class} cannot be converted to a string"
                        )));
                    }
                }
            }
            View::Object(object) => {
                let members = vm.visible_stored_properties(object)?;
                self.members(vm, &members, false)?;
            }
            scalar => {
                let text = if let View::Bool(false) = scalar { Str::byte(b'0') } else { vm.to_str(&value)? };
                let separator = if self.out.is_empty() { b"" } else { self.separator };
                self.out.append(separator)?;
                self.out.append(&self.name)?;
                self.out.push(b'=');
                self.out.append(&(self.encode)(&text)?)?;
            }
        }
        identity.inspect(|identity| _ = self.open.remove(identity));
        Ok(())
    }
}

#[php_function]
fn http_build_query(
    vm: &mut Vm,
    #[ty("object|array")] data: &Value,
    #[default("")] numeric_prefix: &[u8],
    #[default(null)] arg_separator: Option<&Str>,
    #[default(PHP_QUERY_RFC1738)] encoding_type: i64,
) -> Result<Str> {
    let separator =
        arg_separator.cloned().or_else(|| vm.ini("arg_separator.output")).unwrap_or_else(|| Str::byte(b'&'));
    let encode = if encoding_type == PHP_QUERY_RFC3986 { rawurlencode } else { urlencode };
    let mut builder = Builder {
        out: StrBuf::with_capacity(96),
        separator: &separator,
        numeric_prefix,
        encode,
        open: Default::default(),
        name: StrBuf::new(),
        is_named: false,
    };
    builder.member(vm, data.clone())?;
    Ok(builder.out.finish())
}

/// The keys that a name such as `a[b][]` leads through; `None` appends.
fn path(name: &[u8]) -> SmallVec<[Option<Key>; 4]> {
    let name = cut(&name[name.iter().take_while(|&&byte| byte == b' ').count()..], 0).0;
    let (base, mut rest) = match cut(name, b'[') {
        ([], _) => return SmallVec::new(),
        (base, Some(rest)) if rest.contains(&b']') => (base, Some(rest)),
        _ => (name, None),
    };
    let base = base.iter().map(|&byte| if matches!(byte, b' ' | b'.' | b'[') { b'_' } else { byte }).collect();
    let mut keys: SmallVec<_> = smallvec![Some(Key::normalized(base))];
    while let Some((index, Some(after))) = rest.map(|rest| cut(rest, b']')) {
        keys.push((!matches!(index, [] | [b' '])).then(|| Key::normalized(Str::new(index))));
        rest = after.strip_prefix(b"[");
    }
    keys
}

fn insert(vm: &mut Vm, array: &mut Array, path: &[Option<Key>], mut value: Value) -> Result<()> {
    let Some((key, deeper)) = path.split_first() else { return Ok(()) };
    if !deeper.is_empty() {
        // Taken out, the inner array is not shared, and so is not copied for each element.
        let existing = key.as_ref().and_then(|key| array.update(key, std::mem::take).into_array());
        let mut inner = existing.unwrap_or_default();
        vm.deeper(|vm| insert(vm, &mut inner, deeper, value))?;
        value = inner.into();
    }
    match key {
        Some(key) => array.set(key, value),
        None => _ = array.push(value),
    }
    Ok(())
}

/// Stores a request's variable under a name that may have brackets, unless they are nested too deeply.
pub fn set_input_variable(vm: &mut Vm, variables: &mut Array, name: &[u8], value: Value) -> Result<()> {
    let path = path(name);
    let is_too_deep = path.len() > 1 && path.len() as i64 - 1 > vm.ini_int("max_input_nesting_level");
    if is_too_deep { Ok(()) } else { insert(vm, variables, &path, value) }
}

#[php_function]
pub fn parse_str(vm: &mut Vm, string: &[u8], result: &Ref) -> Result<()> {
    let separators = vm.ini("arg_separator.input").unwrap_or_else(|| Str::byte(b'&'));
    let most_pairs = vm.ini_int("max_input_vars") as usize;
    let mut variables = Array::new();
    let pairs = cut(string, 0)
        .0
        .split(|byte| separators.iter().any(|separator| separator == byte))
        .filter(|pair| !pair.is_empty());
    for (count, pair) in pairs.enumerate() {
        if count == most_pairs {
            vm.warning(format!(
                "Input variables exceeded {most_pairs}. To increase the limit change max_input_vars in php.ini."
            ))?;
            break;
        }
        let (name, value) = cut(pair, b'=');
        set_input_variable(vm, &mut variables, &urldecode(name)?, urldecode(value.unwrap_or_default())?.into())?;
    }
    vm.assign(result, variables)
}

php_exports! {
    functions: parse_str, http_build_query;
    constants: PHP_QUERY_RFC1738, PHP_QUERY_RFC3986;
    settings: #[non_empty] "arg_separator.output" = "&", #[system] "arg_separator.input" = "&", #[system] "max_input_vars" = "1000",
        #[system] "max_input_nesting_level" = "64";
}
