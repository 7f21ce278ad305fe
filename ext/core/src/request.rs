//! The settings that say how a request is read and answered.

use hathi_vm::prelude::*;

use crate::output::{PHP_OUTPUT_HANDLER_STDFLAGS, ob_start};

/// Starts the output buffer that the settings ask for.
pub fn start_request(vm: &mut Vm) -> Result<()> {
    let handler = vm.ini("output_handler").filter(|name| !name.is_empty());
    let size = vm.ini_int("output_buffering");
    if handler.is_some() || size != 0 {
        let chunk_size = if handler.is_none() && size > 1 { size } else { 0 };
        ob_start(vm, &handler.into(), chunk_size, PHP_OUTPUT_HANDLER_STDFLAGS)?;
    }
    Ok(())
}

// A command reads no request body and sends no headers, so most of these only inform libraries.
php_exports! {
    settings: #[system] "output_buffering" = "0", #[system] "output_handler", "implicit_flush" = "1",
        #[system] "expose_php" = "1", "default_mimetype" = "text/html", #[system] "register_argc_argv" = "0",
        #[system] "auto_globals_jit" = "1", #[system] "request_order", #[system] "max_input_time" = "-1",
        #[system] "enable_post_data_reading" = "1", #[system] "post_max_size" = "8M", #[system] "file_uploads" = "1",
        #[system] "upload_max_filesize" = "2M", #[system] "upload_tmp_dir", #[system] "max_file_uploads" = "20",
        #[system] "max_multipart_body_parts" = "-1", #[system] "doc_root", #[system] "user_dir",
        "display_startup_errors" = "1", "docref_root" = "", "docref_ext" = "", #[system] "enable_dl" = "0";
}
