//! The functions that list the headers of the request and of the response.

use hathi_ext_core::Response;
use hathi_vm::prelude::*;

use crate::exchange::Exchange;
use crate::variables::split_at_first;

#[php_function]
fn apache_request_headers(vm: &mut Vm) -> Array {
    let (request, mut headers) = (&vm.state::<Exchange>().request, Array::new());
    for (name, _) in &request.headers {
        headers.set(KeyRef::normalized_bytes(name.as_bytes()), request.header(name).unwrap_or_default());
    }
    headers
}

#[php_function]
fn apache_response_headers(vm: &mut Vm) -> Array {
    let mut headers = Array::new();
    for (name, value) in vm.state::<Response>().headers.iter().map(|header| split_at_first(header, b':')) {
        headers.set(KeyRef::normalized_bytes(name.trim_ascii_end()), value.trim_ascii_start());
    }
    headers
}

php_exports! {
    functions: apache_request_headers, getallheaders = apache_request_headers, apache_response_headers;
}
