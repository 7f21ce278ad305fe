//! `mail`, which hands a message to the program that `sendmail_path` names.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use hathi_vm::prelude::*;

/// The exit status of a mailer that will try again later.
const QUEUED: i32 = 75;

fn is_fold(text: &[u8]) -> bool {
    matches!(text, [b'\r', b'\n', b' ' | b'\t', ..])
}

/// A header's value, in which control characters other than folds cannot start another header.
fn flattened(text: &[u8]) -> Vec<u8> {
    let text = text.trim_ascii_end();
    let is_in_fold = |at: usize| (at.saturating_sub(2)..=at).any(|start| is_fold(&text[start..]));
    text.iter()
        .enumerate()
        .map(|(at, &byte)| if byte.is_ascii_control() && !is_in_fold(at) { b' ' } else { byte })
        .collect()
}

fn header_lines(vm: &Vm, headers: &Array) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for (name, given) in headers {
        let (Key::Str(name), given) = (name.clone(), given.deref_value()) else {
            return Err(Error::type_error(format!("Header name cannot be numeric, {} given", name.into_str())));
        };
        if name.iter().any(|&byte| !byte.is_ascii_graphic() || byte == b':') {
            return Err(Error::value_error(format!("Header name \"{name}\" contains invalid characters")));
        } else if let Some(own) = ["To", "Subject"].iter().find(|own| name.eq_ignore_ascii_case(own.as_bytes())) {
            return Err(Error::value_error(format!("The additional headers cannot contain the \"{own}\" header")));
        }
        for value in given
            .as_array()
            .map_or_else(|| vec![given.clone()], |all| all.values().map(|value| value.deref_value()).collect())
        {
            let wrong = || {
                Error::type_error(format!(
                    "Header \"{name}\" must be of type array|string, {} given",
                    vm.value_name(&value)
                ))
            };
            let value = value.as_str().ok_or_else(wrong)?;
            if (0..value.len()).any(|at| {
                matches!(value[at], 0 | b'\r' | b'\n')
                    && !is_fold(&value[at..])
                    && !is_fold(&value[at.saturating_sub(1)..])
            }) {
                return Err(Error::value_error(format!(
                    "Header \"{name}\" has invalid format, or contains invalid characters"
                )));
            }
            lines.push([&name[..], b": ", value].concat());
        }
    }
    Ok(lines.join(&b"\r\n"[..]))
}

#[php_function]
fn mail(
    vm: &mut Vm,
    to: &[u8],
    subject: &[u8],
    message: &[u8],
    #[ty("array|string")]
    #[default([])]
    additional_headers: &Value,
    #[default("")] additional_params: &[u8],
) -> Result<bool> {
    let headers = additional_headers.as_array().map_or_else(
        || Ok(additional_headers.as_str().map_or(&[][..], |text| text.trim_ascii_end()).into()),
        |all| header_lines(vm, all),
    )?;
    (1..)
        .zip([to, subject, message, &headers, additional_params])
        .try_for_each(|(position, text)| hathi_ext_files::path_argument(position, text).map(drop))?;
    if !headers.is_empty()
        && headers.split(|&byte| byte == b'\n').any(|line| line.is_empty() || line.starts_with(b"\r"))
    {
        return vm.warning("Multiple or malformed newlines found in additional_header").map(|()| false);
    }
    let parameters = vm.ini("mail.force_extra_parameters").unwrap_or_else(|| additional_params.into());
    let parameters = vm.call_function("escapeshellcmd", [parameters.into()])?.into_str().unwrap_or_default();
    let command = Str::concat(&[&vm.ini("sendmail_path").unwrap_or_default(), b" ", &parameters])?;
    let head = [
        &b"To: "[..],
        &flattened(to),
        b"\r\nSubject: ",
        &flattened(subject),
        if headers.is_empty() { b"" } else { b"\r\n" },
        &headers,
    ]
    .concat();
    vm.flush_output()?;
    let sent = hathi_ext_files::program(vm, b"/bin/sh")
        .arg("-c")
        .arg(OsStr::from_bytes(&command))
        .stdin(Stdio::piped())
        .spawn()
        .and_then(|mut mailer| {
            // A mailer that does not read says so by its status.
            mailer.stdin.take().map(|mut input| input.write_all(&[&head, &b"\r\n\r\n"[..], message, b"\r\n"].concat()));
            mailer.wait()
        });
    Ok(sent.is_ok_and(|status| matches!(status.code(), Some(0 | QUEUED))))
}

php_exports! {
    functions: mail;
    settings: #[system] "sendmail_path" = "/usr/sbin/sendmail -t -i", #[system] "mail.force_extra_parameters";
}
