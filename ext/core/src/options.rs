//! `getopt`.

use hathi_bytecode::Scope;
use hathi_vm::prelude::*;

/// An option's name, and how many colons follow it: one if it needs a value, two if it may have one.
type Declared = (Vec<u8>, usize);

fn declare(text: &[u8]) -> Declared {
    let colons = text.iter().rev().take(2).take_while(|&&byte| byte == b':').count();
    (text[..text.len() - colons].to_vec(), colons)
}

/// An option that is given several times has a list of its values.
fn record(options: &mut Array, name: &[u8], value: Value) {
    let key = KeyRef::normalized_bytes(name);
    let earlier = options
        .get(key)
        .map(|earlier| earlier.as_array().cloned().unwrap_or_else(|| Array::from_iter([earlier.to_value()])));
    options.set(
        key,
        earlier.map_or(value.clone(), |earlier| {
            earlier.values().map(Value::from).chain([value]).collect::<Array>().into()
        }),
    );
}

#[php_function(or_false)]
fn getopt(
    vm: &mut Vm,
    short_options: &[u8],
    #[default([])] long_options: &Array,
    #[default(null)] rest_index: Option<&Ref>,
) -> Result<Option<Array>> {
    let server = vm.variable(Scope::Global, &Str::intern(b"_SERVER")).and_then(Value::into_array).unwrap_or_default();
    let given =
        server.get("argv").map(|argv| argv.deref_value()).or_else(|| vm.variable(Scope::Global, &Str::intern(b"argv")));
    let Some(given) = given.and_then(Value::into_array) else { return Ok(None) };
    let mut texts =
        |array: &Array| array.values().map(|text| vm.to_str(&text.deref_value())).collect::<Result<Vec<Str>>>();
    let (arguments, long) = (texts(&given)?, texts(long_options)?.iter().map(|text| declare(text)).collect::<Vec<_>>());
    let short: Vec<Declared> = short_options.chunk_by(|_, &next| next == b':').map(declare).collect();
    let colons = |known: &[Declared], name: &[u8]| known.iter().find(|known| known.0 == name).map(|known| known.1);

    let (mut options, mut next) = (Array::new(), 1);
    while let Some([b'-', letters @ ..]) = arguments.get(next).map(Str::as_bytes).filter(|argument| argument.len() > 1)
    {
        next += 1;
        let mut take = |name: &[u8], colons: usize, attached: Option<&[u8]>| {
            let value = match (colons, attached) {
                (1.., Some(attached)) => Some(attached.into()),
                (1, None) => arguments.get(next).inspect(|_| next += 1).map(Value::from),
                _ => Some(Value::FALSE),
            };
            value.into_iter().for_each(|value| record(&mut options, name, value));
        };
        match letters {
            [b'-'] => break,
            [b'-', option @ ..] => {
                let mut parts = option.splitn(2, |&byte| byte == b'=');
                let name = parts.next().unwrap_or_default();
                colons(&long, name).into_iter().for_each(|colons| take(name, colons, parts.next()));
            }
            _ => {
                for (index, letter) in letters.chunks(1).enumerate() {
                    let (rest, Some(colons)) = (&letters[index + 1..], colons(&short, letter)) else { continue };
                    take(letter, colons, (!rest.is_empty()).then(|| rest.strip_prefix(b"=").unwrap_or(rest)));
                    if colons > 0 {
                        break;
                    }
                }
            }
        }
    }
    rest_index.map_or(Ok(()), |rest_index| vm.assign(rest_index, next))?;
    Ok(Some(options))
}

php_exports! {
    functions: getopt;
}
